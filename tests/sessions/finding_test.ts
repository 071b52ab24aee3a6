/** Which sessions a list has, what it calls them, and which log answers to an id. */
import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog, textsOf, user } from "../support/builders.ts";
import { filesIn, FIXTURES, jsonLines, type Scratch, sleep, test } from "../support/scratch.ts";

const ID = "11111111-1111-4111-8111-111111111111";

function misread(s: Scratch, name: string): string[] {
  return filesIn(s.copy(join(FIXTURES, "misread", name, ".claude"), ".claude"));
}

function repository(s: Scratch, name: string): string {
  s.write(`${name}/.git/HEAD`, "ref: refs/heads/main\n");
  return join(s.home, name);
}

test("the log with messages answers to an id, whichever was written last", async (s) => {
  for (const path of misread(s, "cc-stub-wins")) {
    const later = new Date(Date.now() + 1000);
    Deno.utimeSync(path, later, later);
    const nodes = await (await s.open().session("1111", "read")).nodes();
    assertEquals(textsOf(nodes), ["Fix the cart total", "Fixed."]);
    assertEquals(s.warnings, []);
    await sleep(5);
  }
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".claude/projects/-home-u-shop--claude-worktrees-tax"), {
    recursive: true,
  });
  const session = await s.open().session(ID);
  assertEquals((await session.nodes()).length, 2);
  const { restore } = await session.howToOpen({ cwd: s.cwd });
  assertEquals(restore.length, 1);
  assertMatch(JSON.stringify(restore), /worktrees-tax/);
});

test("a session is listed from every repository that it worked in", async (s) => {
  const [shop, docs, other] = ["shop", "docs", "other"].map((name) => repository(s, name));
  const [path] = misread(s, "cc-cwd-moves");
  const moved = Deno.readTextFileSync(path).replaceAll('"/home/u/shop"', JSON.stringify(shop));
  Deno.writeTextFileSync(path, moved);
  const timestamp = "2026-06-01T09:00:00Z";
  s.write(
    ".codex/sessions/2026/06/01/rollout-2026-06-01T09-00-00-22222222-2222-4222-8222-222222222222.jsonl",
    jsonLines(
      { timestamp, type: "session_meta", payload: { cwd: shop } },
      { timestamp, type: "turn_context", payload: { cwd: docs } },
    ),
  );
  await (await s.logbook.create({ cwd: other })).set({ cwd: docs });

  const sourcesIn = async (repo) => (await s.logbook.list({ repo })).map(({ source }) => source);
  assertEquals(await sourcesIn(shop), ["claude-code", "codex"]);
  assertEquals(await sourcesIn(docs), ["logbook", "codex"]);
  assertEquals(await sourcesIn(other), []);
  // Its tool resumes it only from where it began.
  assertEquals((await (await s.logbook.session(ID)).info()).cwd, "/home/u");
});

test("the table has the sessions that a person began, and JSON names each parent", async (s) => {
  misread(s, "cc-subagent-rows");
  const rows = async (...flags) => (await s.ok(["session", "list", ...flags])).split("\n").slice(1);
  assertMatch((await rows()).join("\n"), /^11111111 .* Fix the cart total$/);
  assertEquals(await rows("--limit", "1"), await rows());
  assertEquals((await rows("--all")).length, 4);
  const parents = (await s.json(["session", "list"])).map(({ parent }) => parent);
  assertEquals(parents, [ID, ID, ID, null]);
});

test("a log that is changed in place, with its size and time kept, is read again", async (s) => {
  const [path] = misread(s, "cc-rewritten-in-place");
  const save = (text: string) => {
    Deno.writeTextFileSync(path, text);
    Deno.utimeSync(path, new Date(1e12), new Date(1e12));
  };
  const text = Deno.readTextFileSync(path);
  save(text);
  assertEquals((await s.open().usage()).total.input, 100);
  // Deno gives the time of a change in whole seconds.
  await sleep(1050);
  save(text.replace(":100,", ":900,"));
  assertEquals((await s.open().usage()).total.input, 900);
}, Deno.build.os === "windows");

test("a title leaves out the openings that many prompts share", async (s) => {
  const titles = {
    "Implement the following plan:\n\n# Plan: Add coupons\n\n## Context\n\nText": "Add coupons",
    "Implement the following plan:\r\n\r\n# Coupon Support\r\n\r\nText": "Coupon Support",
    "Implement the following plan:\n\n# Implementation Plan\n\n## Context\nAdd tax": "Add tax",
    "PLEASE IMPLEMENT THIS PLAN:\n## Round prices once\n- a step": "Round prices once",
    "Implement the following plan: add tax": "add tax",
    "brainstorm:\nways to speed up\nthe cart": "ways to speed up the cart",
    "**Task:**\n\n---\nFix the cart": "Fix the cart",
    "# Task\n\n### Describe the bug\n\nThe total is wrong": "The total is wrong",
    "## What I would like you to do:\nAdd tax": "Add tax",
    "# Fix the cart total\n\nIt is wrong.": "Fix the cart total",
    "任务：\n修复购物车": "修复购物车",
    "请帮我修复这个错误：\nTypeError": "请帮我修复这个错误： TypeError",
    "Fix this error:\nTypeError": "Fix this error: TypeError",
    "#12 is broken\nagain": "#12 is broken again",
    "brainstorm: a name": "brainstorm: a name",
    "brainstorm:": "brainstorm:",
  };
  for (const [prompt, title] of Object.entries(titles)) {
    const session = await s.logbook.create();
    await session.append(user(prompt));
    const [row] = await s.logbook.status({ names: [session.id] });
    assertEquals(row.title, title, prompt);
  }
});

test("the table does not repeat a title as its own preview", async (s) => {
  const prompt = "Fix the cart total, which is wrong";
  const cells = {
    "fix the cart total…": prompt,
    [`${prompt} in March`]: `${prompt} in March`,
    "Rounding": `Rounding · ${prompt}`,
  };
  for (const [customTitle, cell] of Object.entries(cells)) {
    const { text } = new ClaudeLog("one").user(prompt);
    s.write(
      ".claude/projects/-shop/one.jsonl",
      text + jsonLines({ type: "custom-title", customTitle }),
    );
    assertEquals((await s.ok(["session", "list"])).split(/ {2,}/).at(-1), cell);
  }
});
