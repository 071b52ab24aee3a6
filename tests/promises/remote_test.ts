/** Machines are upgraded one at a time, so what a release asks and answers has to stay. */
import { assert, assertEquals } from "@std/assert";
import { z } from "zod";
import { CALLS } from "../../lib/connect/remote/calls.ts";
import { test } from "../support/scratch.ts";
import { assertKept } from "./pinned.ts";

/** The types of each key, and which keys an object needs: one more would refuse an earlier release. */
function* factsOf(subject: string, schema, key = ""): Generator<string> {
  const { anyOf, oneOf, properties, required = [], items, additionalProperties } = schema;
  for (const member of anyOf ?? oneOf ?? []) yield* factsOf(subject, member, key);
  if (anyOf ?? oneOf) return;
  if (items) yield* factsOf(subject, items, `${key}[]`);
  else if (additionalProperties?.type) yield* factsOf(subject, additionalProperties, `${key}.*`);
  else if (properties) {
    yield `${subject}${key}: needs (${required.toSorted()})`;
    for (const name in properties) yield* factsOf(subject + key, properties[name], `.${name}`);
  } else {
    const choices = "const" in schema ? [schema.const] : schema.enum;
    const types = choices?.map((choice) => JSON.stringify(choice)) ?? [schema.type ?? "unknown"];
    for (const type of types.flat()) yield `${subject}: ${`${key} ${type}`.trim()}`;
  }
}

Deno.test("the calls between machines keep their arguments and their results", () => {
  const schemaOf = (type) => z.toJSONSchema(type, { io: "input", unrepresentable: "any" });
  assertKept("remote", function* () {
    for (const [name, { args, item }] of Object.entries(CALLS)) {
      yield* factsOf(`${name} takes`, schemaOf(args));
      yield* factsOf(`${name} gives`, schemaOf(item));
    }
  });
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
