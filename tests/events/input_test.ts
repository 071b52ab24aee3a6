import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { asPlainMessage } from "../../lib/events/input.ts";
import { parseEvent } from "../../lib/events/schemas.ts";
import { EFFORT } from "../support/builders.ts";

Deno.test("a message that is checked without the schema is one that the schema takes, unchanged", async () => {
  const odd = fc.constantFrom(
    null,
    undefined,
    -1,
    1.5,
    NaN,
    Infinity,
    2 ** 53,
    "",
    "7",
    "User",
    [],
    {},
    true,
  );
  const mostly = (good) => fc.oneof({ weight: 9, arbitrary: good }, { weight: 1, arbitrary: odd });
  const [count, text] = [mostly(fc.nat()), mostly(fc.string())];
  const message = fc.record({
    type: mostly(fc.constant("message")),
    role: mostly(fc.constantFrom("user", "assistant")),
    content: fc.oneof(
      text,
      fc.array(fc.record({ type: mostly(fc.constant("text")), text }), { maxLength: 2 }),
    ),
    usage: mostly(
      fc.record({ input: count, output: count, cache_read: count, cost_usd: count }, {
        requiredKeys: [],
      }),
    ),
    duration_ms: count,
    model: text,
    key: text,
    extra: odd,
  }, { requiredKeys: ["type", "role", "content"] });
  const stored = (event: unknown) => JSON.parse(JSON.stringify(event));
  let taken = 0;
  await fc.assert(
    fc.property(message, (event) => {
      const plain = asPlainMessage(event);
      if (!plain) return;
      taken++;
      assertEquals(stored(plain), stored(parseEvent(event, "it")));
    }),
    { seed: 8, numRuns: 3000 * EFFORT },
  );
  assert(taken > 100);
});
