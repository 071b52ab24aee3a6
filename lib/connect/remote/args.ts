/** Turns a caller's options into arguments that mean the same on another machine. */
import { Zone } from "../../base/zone.ts";
import type { TailOptions } from "../../progress/tail.ts";
import type { Store } from "../../store/store.ts";
import type { ArgsOf } from "./calls.ts";

/** A date or an age travels as a moment, so that it goes by this machine's zone and clock. */
export function sinceArg(store: Store, since: string | Date | undefined): string | undefined {
  if (since === undefined) return undefined;
  return new Date(Math.max(0, new Zone().moment(since, store.now()))).toISOString();
}

/** JSON has no `Infinity`. */
export function countArg(count: number | undefined): number | undefined {
  return count === Infinity ? Number.MAX_SAFE_INTEGER : count;
}

export function tailArgs(store: Store, { count, kinds, since }: TailOptions): ArgsOf<"tail"> {
  return { count: countArg(count), kinds: kinds?.slice(), since: sinceArg(store, since) };
}
