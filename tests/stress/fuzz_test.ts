import { assert, assertEquals } from "@std/assert";
import { basename, join } from "@std/path";
import { textOf } from "../../lib/base/disk/read.ts";
import { readRecords } from "../../lib/base/disk/records.ts";
import { call, EFFORT, reply, result, seeded, user } from "../support/builders.ts";
import {
  backdate,
  decode,
  encode,
  filesIn,
  FIXTURES,
  SAMPLES,
  type Scratch,
  test,
} from "../support/scratch.ts";
import { trajectoryOf } from "../transcripts/atif_schema.ts";

const ODD = [
  null,
  true,
  0,
  -1,
  1.5,
  1e300,
  "",
  "x",
  "__proto__",
  "constructor",
  "\ud83d",
  [],
  [null],
  [[]],
  {},
  { type: "text" },
];

/** Puts an odd value, or one from elsewhere in the record, somewhere in a record. */
function mutate(record, below) {
  const places = [];
  for (const stack = [record]; stack.length > 0;) {
    const holder = stack.pop();
    for (const [key, value] of Object.entries(holder)) {
      places.push([holder, key]);
      if (typeof value === "object" && value) stack.push(value);
    }
  }
  if (places.length === 0) return;
  const [[holder, key], [other, name]] = [
    places[below(places.length)],
    places[below(places.length)],
  ];
  holder[key] = structuredClone(
    [undefined, other[name], ODD[below(ODD.length)], ODD[below(ODD.length)]][below(4)],
  );
}

function damaged(text: string, isDocument: boolean, below): string {
  const lines = isDocument ? [text] : text.split("\n");
  for (let count = 1 + below(12); count > 0; count--) {
    const [at, other] = [below(lines.length), below(lines.length)];
    const how = isDocument ? 9 : below(10);
    if (how === 0) lines[at] = "";
    else if (how === 1) lines[at] = lines[other];
    else if (how === 2) lines[at] = lines[at].slice(0, below(lines[at].length));
    else if (/^\{[^]*\}\s*$/.test(lines[at])) {
      try {
        const record = JSON.parse(lines[at]);
        mutate(record, below);
        lines[at] = JSON.stringify(record);
      } catch {
        // It was cut already.
      }
    }
  }
  return lines.join("\n");
}

async function ownSample(s: Scratch): Promise<string> {
  const session = await s.logbook.startPlanning("goal", { id: "own" });
  const [first] = await session.record([
    user("one"),
    call("t"),
    result("t"),
    reply("two", { usage: { input: 1 } }),
    user("three"),
  ]);
  await session.record([{ type: "turn", state: "started" }, {
    type: "subagents",
    tasks: [{ task_id: "a" }],
  }, { type: "merge", state: "ready" }]);
  await session.compact(() => "summary");
  await session.fork(first);
  await session.send("queued");
  await session.take();
  await session.ask("Which?");
  await session.answer("That");
  await session.plan.write("plan");
  await session.plan.ready();
  await session.plan.reject({ comment: "no" });
  await session.end();
  return join(s.dir, "sessions");
}

for (const kind of ["logbook", ...Object.keys(SAMPLES)]) {
  test(`${kind}: no damage to a file stops a command or costs another session`, async (s) => {
    const below = seeded(kind.length);
    const files = filesIn(kind === "logbook" ? await ownSample(s) : s.sample(kind)).filter((path) =>
      /\.jsonl?$/.test(path)
    );
    const ids = (await s.logbook.list()).map(({ id }) => id);
    for (let round = 0; round < 15 * EFFORT; round++) {
      const path = files[below(files.length)];
      const text = Deno.readTextFileSync(path);
      backdate(s.write(path, damaged(text, path.endsWith(".json"), below)), 1);
      s.warnings.length = 0;
      const logbook = s.open({ cache: false, sync: false });
      const listed = await logbook.list();
      await Promise.all([
        logbook.status({ all: true }),
        logbook.tail(),
        logbook.inbox(),
        logbook.search("e"),
        logbook.check(),
      ]);
      assert(Number.isFinite((await logbook.usage()).total.input));
      for (const { id } of listed.filter((one) => one.path === path)) {
        const session = await logbook.session(id);
        await Promise.all([session.tree(), session.info(), session.planning()]);
        assert([...await session.export({ format: "html" })].join("").isWellFormed());
        await trajectoryOf(session);
        const clone = await session.clone();
        assertEquals((await clone.messages()).length, (await session.messages()).length);
        await clone.remove({ force: true });
      }
      // A decoder that throws is reported like a file that cannot be read.
      assertEquals(
        s.warnings.filter(({ message }) =>
          /^skipped: (?!it )/.test(message) && !message.includes("format version")
        ),
        [],
      );
      assert(listed.length >= ids.length - 1, basename(path));
      backdate(s.write(path, text), 1);
    }
  });
}

test("the line reader finds every intact record among torn lines and junk, at either depth", async (s) => {
  const [below, shapes] = [seeded(9), [undefined, { mark: true }]];
  const lines = filesIn(join(FIXTURES, "pi")).filter((path) => path.endsWith(".jsonl")).flatMap((
    path,
  ) => Deno.readTextFileSync(path).trim().split("\n"));
  for (let round = 0; round < 40 * EFFORT; round++) {
    const [parts, intact] = [[], []];
    for (let mark = 0; mark < 200; mark++) {
      const line = encode(`{"mark":${mark},${lines[below(lines.length)].slice(1)}`);
      const how = below(12);
      if (how === 0) parts.push(line.subarray(0, below(line.length)), [10]);
      else if (how === 1) {
        parts.push(Array.from({ length: 2 + below(40) }, () => 128 + below(120)), [10]);
      } else {
        parts.push(
          new Uint8Array(how === 2 ? 1 + below(600) : 0),
          line,
          how === 3 ? [13, 10] : [10],
        );
        intact.push(mark);
      }
    }
    const path = s.write("log", Uint8Array.from(parts.flatMap((part) => [...part])));
    for (const shape of shapes) {
      const marks = [];
      const sink = { record: ({ mark }) => mark === undefined || marks.push(mark), damage() {} };
      await readRecords(textOf(path), { offset: 0, line: 1 }, sink, {
        shapeOf: () => shape,
        readLastLine: true,
      });
      assertEquals(marks, intact, decode(Deno.readFileSync(path)).slice(0, 80));
    }
  }
});
