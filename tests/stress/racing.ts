import { assertEquals } from "@std/assert";
import { pathOf } from "../support/builders.ts";
import type { Scratch } from "../support/scratch.ts";

export const times = <T>(length: number, make: (at: number) => T): T[] =>
  Array.from({ length }, (_, at) => make(at));

export async function assertOneChain(s: Scratch, length: number) {
  const session = await s.logbook.session("one");
  assertEquals([new Set(await pathOf(session)).size, (await session.tree()).length], [
    length,
    length,
  ]);
  assertEquals((await s.logbook.check()).problems, []);
}
