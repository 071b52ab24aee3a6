import { assertEquals, assertRejects } from "@std/assert";
import * as fc from "fast-check";
import { InputError } from "../../../lib/mod.ts";
import { call, ClaudeLog, EFFORT, reply, result, user } from "../../support/builders.ts";
import { test } from "../../support/scratch.ts";

const found = (hits) => hits.map(({ snippet, match }) => snippet.slice(...match));
const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

const WRITERS = {
  plain: (json: string) => json,
  python: (json: string) => json.replace(/[^\0-~]/g, escaped),
  go: (json: string) => json.replace(/[<>&]/g, escaped),
  php: (json: string) =>
    json.replaceAll("/", "\\/").replace(
      /[^\0-~]/g,
      (unit) => `\\u${escaped(unit).slice(2).toUpperCase()}`,
    ),
  letters: (json: string) => json.replace(/[qQ]/g, escaped),
};

test("text is found as a person types it, however the JSON escaped it", async (s) => {
  const pieces = [
    '"',
    "\\",
    "/",
    "<",
    "&",
    "é",
    "É",
    "設",
    "ж",
    "Ж",
    "🚀",
    "q",
    "Q",
    "n",
    "u",
    "0",
    " x",
    ".",
    "(",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 }).map((parts) =>
    parts.join("")
  );
  const writer = fc.constantFrom(...Object.values(WRITERS));
  await fc.assert(
    fc.asyncProperty(text, text, writer, fc.boolean(), async (said, other, write, ignoreCase) => {
      // The filler makes the log long enough for the kernel to read it.
      const log = new ClaudeLog("one").user("-".repeat(20_000)).call("t", "-", {}).result(
        "t",
        `-${said}-`,
      );
      s.write(log.path, write(log.text));
      for (const typed of [said, said.toUpperCase(), other]) {
        const holds = ignoreCase
          ? said.toLowerCase().includes(typed.toLowerCase())
          : said.includes(typed);
        assertEquals((await s.logbook.search(typed, { ignoreCase })).length, holds ? 1 : 0);
      }
    }),
    { seed: 5, numRuns: 150 * EFFORT },
  );
});

test("keys and escapes never match, and accents match in either form", async (s) => {
  const session = await s.logbook.create();
  await session.record([
    user("cafe\u0301\nnext"),
    call("t", "Bash", { command: "ls", timeout: 4500 }),
  ]);
  for (const text of ["command", "role", "\\n", "nnext", "tool_use"]) {
    assertEquals(await s.logbook.search(text), [], text);
  }
  assertEquals(found(await s.logbook.search("café")), ["cafe\u0301"]);
  assertEquals(found(await s.logbook.search("4500")), ["4500"]);
});

test("hits come newest first, once each, and can be narrowed", async (s) => {
  const old = await s.daysAgo(10).create({ id: "old", cwd: "/elsewhere" });
  await old.append(user("coupon 1 and coupon 9"));
  const session = await s.logbook.create({ id: "new" });
  await session.record([reply("Coupon 2"), call("t"), result("t", "coupon 3")]);
  await session.clone();
  const search = async (options) =>
    found(await s.logbook.search("coupon \\d", { regex: true, ...options }));
  assertEquals(await search({}), ["coupon 3", "coupon 1"]);
  assertEquals(await search({ ignoreCase: true, limit: 2 }), ["coupon 3", "Coupon 2"]);
  assertEquals(await search({ role: "user" }), ["coupon 1"]);
  assertEquals(await search({ since: "1d" }), ["coupon 3"]);
  assertEquals(await search({ cwd: "/elsewhere" }), ["coupon 1"]);
  await assertRejects(() => s.logbook.search("(", { regex: true }), InputError, "pattern");
  await assertRejects(() => s.logbook.search(""), InputError);
});

test("plans, questions and answers are searched too", async (s) => {
  const session = await s.logbook.create();
  await session.plan.write("add a coupon table");
  await session.ask("May a coupon expire?");
  await session.answer("No coupon does");
  assertEquals((await s.logbook.search("coupon")).map(({ role }) => role), [
    "user",
    "assistant",
    "assistant",
  ]);
});

test("a word is found wherever the reader's pieces happen to part it", async (s) => {
  const start = new ClaudeLog("one").user("|").text.indexOf("|");
  for (let shift = -14; shift < 2; shift++) {
    for (const word of ["quokka", "\\u0071uokka"]) {
      const log = new ClaudeLog("one").user(`${"-".repeat(2 ** 18 - start + shift)}|`);
      s.write(log.path, log.text.replace("|", word));
      assertEquals(found(await s.logbook.search("quokka")), ["quokka"]);
    }
  }
});
