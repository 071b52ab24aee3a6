import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import * as fc from "fast-check";
import { call, reply, result, user } from "../support/builders.ts";
import { claudeSession } from "../support/fake_tools.ts";
import { encode, test } from "../support/scratch.ts";

const TOOLS = ["claude-code", "codex", "pi", "gemini", "qwen", "copilot", "opencode"];

// What the real clients act on, anywhere in a first prompt.
const LIVE = /@|\$[\w:-]|(?<!\S)\/\w|\b(?:ultrathink|ultracode|workflow)\b/gi;

const briefingOf = async (session, tool = "codex") =>
  (await session.howToOpen({ with: tool, force: true })).command.at(-1);
const unescaped = (text: string) =>
  text.replace(/\\u[0-9a-f]{4}/g, (escape) => JSON.parse(`"${escape}"`));

test("no part of a hand-over names a file, a skill or a keyword that a tool expands", async (s) => {
  const textFor = (part) => `@/home/dev/${part}.txt \\@a $ship /ship /ship/it Ultracode workflow`;
  const session = await s.logbook.create();
  await session.record([user(textFor("goal")), reply("Looking.")]);
  await session.compact(() => textFor("summary"), { keepTokens: 0 });
  await session.plan.write(textFor("plan"));
  await session.plan.ready();
  await session.plan.approve({ comment: textFor("comment") });
  await session.record([
    user(textFor("user")),
    reply(textFor("reply")),
    call("c1", textFor("tool"), { command: textFor("input") }),
  ]);
  for (const tool of TOOLS) {
    const briefing = await briefingOf(session, tool);
    assertEquals(briefing.match(LIVE), null);
    for (const part of ["goal", "summary", "plan", "comment", "user", "reply", "tool", "input"]) {
      assertStringIncludes(unescaped(briefing), textFor(part));
    }
  }
});

test("a hand-over escapes no more than it must, and says how to read it", async (s) => {
  const session = await s.logbook.create();
  const plain = "src/a.ts ./b ~/c https://example.com/d </p> 1 / 2 $(pwd) ${e} .github/workflows";
  await session.record([user(`Mail dev@example.com about "$HOME" in /tmp/x. ${plain}`)]);
  const briefing = await briefingOf(session);
  assertStringIncludes(briefing, String.raw`\u0040 for an at sign`);
  assertStringIncludes(
    briefing,
    String.raw`Mail dev\u0040example.com about "\u0024HOME" in \u002ftmp/x. ${plain}`,
  );
});

test("cleaning, masking and cutting leave nothing to expand in a hand-over", async (s) => {
  const session = await s.logbook.create();
  await session.record([
    user("ultra\0think $\x1b[0mship \u202e/ship https://me:hunter2hunter2@notes.txt"),
    // One of these is cut just after "ultrathink".
    ...Array.from({ length: 30 }, (_, at) => call(`c${at}`, `${"-".repeat(135 + at)}ultrathinker`)),
  ]);
  const briefing = await briefingOf(session);
  assertEquals(briefing.match(LIVE), null);
  assertStringIncludes(unescaped(briefing), "ultrathink $ship /ship https://me:[redacted]@notes");
  assertStringIncludes(unescaped(briefing), "-ultrathink…");
});

test("a hand-over is inert and within 28 KB, whatever fills it", async (s) => {
  const pieces = ["@", "$", "/", "\\", " ", "\n", "\0", "a", "税", "ultrathink", "workflow"];
  const fillings = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 8 })
    .map((parts) => parts.join(""));
  for (const filling of ["@", "a", ...await fc.sample(fillings, { seed: 1, numRuns: 10 })]) {
    const text = `start ${filling.repeat(10_000 / filling.length)}`;
    const session = await s.logbook.create();
    await session.record([user(text), reply(text)]);
    await session.compact(() => text, { keepTokens: 0 });
    await session.plan.write(text);
    await session.plan.ready();
    await session.plan.approve({ comment: text });
    await session.record(Array.from({ length: 40 }, () => reply(text.slice(0, 289))));
    await session.record([reply(`last ${text}`)]);
    const briefing = await briefingOf(session);
    assertEquals(briefing.match(LIVE), null, filling);
    assert(encode(briefing).length <= 28_000, filling);
    assertStringIncludes(briefing, "assistant: last start");
  }
});

test("a session's id is inert in a hand-over too", async (s) => {
  claudeSession(s, "tax @notes.txt $ship");
  const briefing = await briefingOf(await s.logbook.session("tax", "read"));
  assertEquals(briefing.match(LIVE), null);
  assertStringIncludes(unescaped(briefing), "claude-code:tax @notes.txt $ship");
});

test("a hand-over masks a secret that only a tool call shows to be one", async (s) => {
  const session = await s.logbook.create();
  await session.record([
    user("Check the database"),
    call("c1", "Bash", { command: "printenv DB_PASSWORD" }),
    result("c1", "plum7-Harbour-quilt"),
    reply("I logged in with plum7-Harbour-quilt just now."),
  ]);
  const briefing = await briefingOf(session);
  assertEquals([briefing.includes("I logged in with"), briefing.includes("plum7")], [true, false]);
});
