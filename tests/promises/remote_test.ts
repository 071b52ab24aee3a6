/** Machines are upgraded one at a time, so what a release asks and answers has to stay. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { z } from "zod";
import { CALLS } from "../../lib/connect/remote/calls.ts";
import { ROOT } from "../support/program.ts";
import { test } from "../support/scratch.ts";
import { assertFactsPinned } from "./pinned.ts";
import { schemaFacts } from "./schema_facts.ts";

Deno.test("the calls between machines and their arguments are pinned", () => {
  const pinned = Deno.readTextFileSync(join(ROOT, "tests", "promises", "remote.txt"));
  const lines = Object.entries(CALLS).flatMap(([name, { args }]) => [
    name,
    ...Object.keys(args.shape).map((key) => `${name} ${key}`),
  ]);
  assertEquals(lines.sort(), pinned.trimEnd().split(/\r?\n/));
});

Deno.test("what each call between machines gives is pinned", () => {
  const facts = Object.entries(CALLS).flatMap(([name, { item }]) => [
    ...schemaFacts(name, z.toJSONSchema(item, { io: "input", unrepresentable: "any" })),
  ]);
  assertFactsPinned("remote_results", facts);
});

test("the first version's framing is still served", async (s) => {
  await (await s.logbook.create({ id: "cart-fix" })).ask("Which currency?");
  const stdin =
    'logbook/1 {"id":1,"call":"answer","args":{"session":"logbook:cart-fix","text":"Euros"}}\n';
  const [hello, ...rest] = (await s.ok(["remote"], { stdin })).trim().split("\n");
  assert(hello.startsWith('logbook/1 {"hello":"'));
  assertEquals(rest.filter((line) => !line.includes('"beat"')), [
    'logbook/1 {"id":1,"item":"q1"}',
    'logbook/1 {"id":1,"end":true}',
  ]);
});
