/** The stored fixtures can only guard what they have an example of. */
import { assertEquals } from "@std/assert";
import { basename, join } from "@std/path";
import { filesIn, FIXTURES } from "../support/scratch.ts";
import { choicesOf, keysOf, typeNamed, typeOf } from "./exported_types.ts";
import { eventsStoredIn } from "./stored_events.ts";

/** Keys that an event has only when it is read from another tool's log, or is set by a reader. */
const NEVER_STORED = [
  "compaction.keeps_prompts",
  "compaction.keeps_system",
  "compaction.local",
  "details.title",
  "message.compacted_count",
  "message.continues",
  "planning.iterations",
];

/** Each `type` and `type.key` that the source declares. */
function declared(): Set<string> {
  const namesIn = (name: string, type) => keysOf(type).map((key) => `${name}.${key.name}`);
  const events = typeNamed("StoredEvent").types.flatMap((event) =>
    choicesOf(typeOf(event.getProperty("type"))).flatMap((name) => [name, ...namesIn(name, event)])
  );
  const parts = ["Native", "Process", "Usage"].flatMap((name) => namesIn(name, typeNamed(name)));
  return new Set([...events, ...parts]);
}

function storedEvents() {
  return filesIn(FIXTURES)
    .filter((path) => path.startsWith(join(FIXTURES, "store-")))
    .filter((path) => basename(path) === "events.jsonl")
    .flatMap(eventsStoredIn);
}

function examplesIn(event): string[] {
  const keysOf = (name: string, value) => Object.keys(value ?? {}).map((key) => `${name}.${key}`);
  return [
    event.type,
    ...keysOf(event.type, event),
    ...keysOf("Process", event.process),
    ...keysOf("Usage", event.usage),
    ...[event, ...event.content ?? []].flatMap(({ native }) => keysOf("Native", native)),
  ];
}

Deno.test("every type and key of a stored event has an example in a stored fixture", () => {
  const examples = new Set(storedEvents().flatMap(examplesIn));
  assertEquals(
    declared().difference(examples),
    new Set(NEVER_STORED),
    "add a store to tests/fixtures that has the new ones, and a test that opens it",
  );
});
