import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { mayHold, project, projectInPlace } from "../../lib/base/disk/kernel.ts";
import { kernelModule } from "../../scripts/kernel.ts";
import { EFFORT } from "../support/builders.ts";
import { decode, encode } from "../support/scratch.ts";

const FILTER = { type: "filter" } as const;
const SHAPE = { a: true, type: true, message: { a: true, usage: { a: true } } } as const;

/** What the kernel should make of a value, said plainly. */
function pick(value, shape) {
  if (shape === true || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, shape));
  const wanted = Object.entries(value).filter(([key]) => Object.hasOwn(shape, key));
  return Object.fromEntries(wanted.map(([key, inner]) => [key, pick(inner, shape[key])]));
}

const text = fc.array(
  fc.constantFrom('"', "\\", "\n", "é", "🚀", "\u0001", "{", "x", "0123456789abcde"),
  { maxLength: 12 },
).map((parts) => parts.join(""));
const key = fc.oneof({
  weight: 9,
  arbitrary: fc.constantFrom("a", "type", "message", "usage", "typ", "types"),
}, { weight: 1, arbitrary: text });
const { record } = fc.letrec((tie) => ({
  record: fc.dictionary(key, tie("value"), { maxKeys: 5 }),
  value: fc.oneof(
    { maxDepth: 4 },
    text,
    fc.constantFrom(-0.25, 1e21),
    fc.integer(),
    fc.constantFrom(true, false, null),
    tie("record"),
    fc.array(tie("value"), { maxLength: 3 }),
  ),
}));
const slip = fc.tuple(
  fc.nat(),
  fc.nat(2),
  fc.constantFrom(
    "",
    " ",
    "\t",
    "\r",
    "\0",
    '"',
    "\\",
    "\\u00",
    "\\u0061",
    ",",
    ":",
    "}",
    "]",
    "{",
    "-",
    "0",
    ".",
    "e",
  ),
);

const damagedLines = fc.array(fc.tuple(record, fc.array(slip, { maxLength: 2 })), {
  minLength: 1,
  maxLength: 6,
}).map((made) =>
  made.map(([value, slips]) =>
    slips.reduce(
      (line, [at, cut, put]) => line.slice(0, at %= line.length + 1) + put + line.slice(at + cut),
      JSON.stringify(value),
    ).toWellFormed()
  )
);

Deno.test("the kernel gives what the full parser does, or hands the line back", async () => {
  let projected = 0;
  await fc.assert(
    fc.property(damagedLines, (lines) => {
      const bytes = encode(`${lines.join("\n")}\n`);
      const results = project(bytes, SHAPE);
      assertEquals(results.length, lines.length);
      results.forEach((result, at) => {
        if (Array.isArray(result)) {
          return assertEquals(decode(bytes.subarray(...result)), lines[at]);
        }
        projected++;
        const hasType = project(encode(`${lines[at]}\n`), FILTER)[0] !== 0;
        assertEquals(hasType, Object.hasOwn(JSON.parse(lines[at]), "type"));
        assertEquals(result, pick(JSON.parse(lines[at]), SHAPE));
      });
    }),
    { seed: 6, numRuns: 2000 * EFFORT },
  );
  assert(projected > 1000);
});

/** What `projectInPlace` should make of a value. */
function filled(value, shape) {
  if (typeof shape !== "object") return value ?? null;
  return Object.fromEntries(
    Object.keys(shape).map((key) => [key, filled(value?.[key], shape[key])]),
  );
}

function inPlace(lines: string[], shape) {
  const bytes = encode(`${lines.join("\n")}\n`);
  const results = [];
  projectInPlace(
    bytes,
    shape,
    (line) =>
      results.push(Array.isArray(line) ? decode(bytes.subarray(...line)) : structuredClone(line)),
  );
  return results;
}

Deno.test("in place, the kernel keeps nothing of an earlier line that a later one lacks", () => {
  let projected = 0;
  fc.assert(
    fc.property(damagedLines, (made) => {
      // Each comes again after itself and after the others.
      const lines = [...made.flatMap((line) => [line, line]), ...made];
      const results = inPlace(lines, SHAPE);
      const expected = lines.map((line, at) => {
        if (typeof results[at] === "string") return line;
        projected++;
        return filled(JSON.parse(line), SHAPE);
      });
      assertEquals(results, expected);
    }),
    { seed: 8, numRuns: 500 * EFFORT },
  );
  assert(projected > 1000);
});

Deno.test("in place, a line is wanted for a filter key or for a watched key's new value", () => {
  const long = "x".repeat(40);
  const twice = '{"n":{"a":1},"n":{}}';
  const lines = [
    "{}",
    `{"w":"${long}1"}`,
    `{"w":"${long}1"}`,
    `{"w":"${long}2"}`,
    twice,
    '{"n":{"a":2}}',
  ];
  assertEquals(inPlace(lines, { w: "watch", n: { a: "filter" } }), [
    0,
    { w: `${long}1`, n: { a: null } },
    0,
    { w: `${long}2`, n: { a: null } },
    twice,
    { w: null, n: { a: 2 } },
  ]);
});

Deno.test("in place, the kernel has room for output that is longer than its input", () => {
  const lines = Array.from({ length: 30_000 }, (_, at) => at % 2 ? "{}" : `{"a":${at % 7}}`);
  assertEquals(
    inPlace(lines, { a: true }).map(({ a }) => a),
    lines.map((line) => JSON.parse(line).a ?? null),
  );
});

Deno.test("the kernel finds a needle wherever includes() does", async () => {
  const letters = (maxLength: number) =>
    fc.string({ unit: fc.constantFrom("a", "b", "B"), minLength: 1, maxLength, size: "max" });
  await fc.assert(
    fc.property(letters(100), letters(7), fc.boolean(), (haystack, needle, ignoreAsciiCase) => {
      const fold = (text: string) => ignoreAsciiCase ? text.toLowerCase() : text;
      const found = mayHold(encode(`${haystack}\n`), {
        bytes: encode(needle),
        units: [],
        ignoreAsciiCase,
      });
      assertEquals(found, fold(haystack).includes(fold(needle)));
    }),
    { seed: 7, numRuns: 2000 * EFFORT },
  );
});

Deno.test("the kernel's bytes are what its source builds", async () => {
  assertEquals(
    Deno.readTextFileSync(new URL("../../lib/base/disk/kernel_bytes.ts", import.meta.url)),
    await kernelModule(),
  );
});
