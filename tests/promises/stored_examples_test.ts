/** The stored fixtures can only guard what they have an example of. */
import { assertEquals } from "@std/assert";
import { basename, join } from "@std/path";
import { filesIn, FIXTURES } from "../support/scratch.ts";
import { pinnedFacts } from "./pinned.ts";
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
  "Process.ticks",
];

/** Each `type` and `type.key` in `types.txt`, which another test keeps equal to the source. */
function declared(): Set<string> {
  const names = new Set<string>();
  for (const fact of pinnedFacts("types")) {
    const type = fact.match(/^(?:StoredEvent|Report): \{(\w+)\}/);
    const key = fact.match(/^(?:StoredEvent|Report)\{(\w+)\}\.(\w+)/) ??
      fact.match(/^(Native|Process|Usage)\.(\w+)/);
    if (type) names.add(type[1]);
    if (key) names.add(`${key[1]}.${key[2]}`);
  }
  return names;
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
