import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { backdate, filesIn, jsonLines, type Scratch, test } from "../support/scratch.ts";
import { assertCacheFollows, rowOf, said, typeLineByLine } from "../support/views.ts";

const MAIN = "c0a1e5d2-7b34-4f10-9a66-1d2e3f405a01";
const SUBAGENT = "c1b2f6e3-8c45-4a21-8b77-2e3f40516b02";

const fileOf = (id: string, project = "work-my-app") =>
  `.cursor/projects/${project}/agent-transcripts/${id}/${id}.jsonl`;
const text = (text: string) => ({ type: "text", text });
const sent = (words: string) => ({ role: "user", message: { content: [text(words)] } });
const user = (words: string, context = "") =>
  sent(`${context}<user_query>\n${words}\n</user_query>`);
const stamp = (time: string) => `<timestamp>${time}</timestamp>\n`;
const reply = (...content) => ({ role: "assistant", message: { content } });
const call = (name: string, input = {}) => reply({ type: "tool_use", name, input });
const ended = (status = "success", error?: string) => ({ type: "turn_ended", status, error });
const infoOf = async (s: Scratch, id: string) => await (await s.open().session(id)).info();

test("cursor: the sample's words, subagent, directory and changed files", async (s) => {
  s.sample("cursor");
  assertEquals(await said(s, SUBAGENT), [
    "user: Find where the tax rate is set.",
    "assistant: It is set in rates.ts.",
  ]);
  assertEquals((await said(s, MAIN, "messages")).slice(0, 3), [
    "user: The cart total leaves out the tax. Fix it.",
    "assistant: I will find where the total is summed.",
    "assistant: The total now includes the tax.",
  ]);
  assertEquals((await infoOf(s, SUBAGENT)).parent, MAIN);
  const { cwd, files_changed, open_calls } = await infoOf(s, MAIN);
  assertEquals([cwd, open_calls], ["/home/dev/shop", []]);
  assertEquals(
    files_changed.toSorted(),
    ["CHANGES.md", "cart.ts", "guide.md"].map((name) => `/home/dev/shop/${name}`),
  );
  const lines = await s.logbook.tail({ names: [MAIN], count: 1 });
  assertEquals(lines.map(({ text }) => text), ["Both say so now."]);
  await typeLineByLine(s, join(s.home, fileOf(MAIN, "home-dev-shop")));
});

test("cursor: usage says once that it has no tokens", async (s) => {
  const path = s.sample("cursor");
  const { rows, skipped } = await s.logbook.usage();
  const message = "cursor logs no tokens, so totals leave out its 3 sessions";
  assertEquals([rows, skipped], [[], [{ origin: "local", path, line: null, message }]]);
});

test("cursor: a prompt is what the person typed", async (s) => {
  s.write(
    fileOf("one"),
    jsonLines(
      user("look", "[Image]\n<image_files>\n1. /a.png\n</image_files>\n"),
      user("why?", "<attached_files>\n<user_query>quoted</user_query>\n</attached_files>\n"),
      user("what is </user_query> for?"),
      sent("<div>bare</div>"),
      user("Briefly inform the user about the task result and perform any follow-up actions."),
      user(
        `${
          stamp("now")
        }<user_query>The above subagent result is already visible to the user.</user_query>`,
      ),
      sent("<system_notification>done</system_notification>"),
    ),
  );
  assertEquals(await said(s, "one"), [
    "user: look",
    "user: why?",
    "user: what is </user_query> for?",
    "user: <div>bare</div>",
    "system: Briefly inform the user about the task result and perform any follow-up actions.",
    "system: The above subagent result is already visible to the user.",
    "system: <system_notification>done</system_notification>",
  ]);
  assertEquals((await rowOf(s, "one")).turn, 4);
});

test("cursor: how a turn ends decides the phase, and no call stays open", async (s) => {
  const cases = {
    working: ["running", call("Read")],
    answered: ["open", call("Read"), reply(text("Done."))],
    silent: ["open", call("Read"), reply(text("[REDACTED]"))],
    ended: ["open", call("Read"), ended()],
    planned: ["open", call("CreatePlan")],
    aborted: ["open", call("Shell"), ended("error", "User aborted request")],
    broken: ["failed", call("Shell"), ended("error", "Connection lost")],
  };
  for (const [id, [phase, ...records]] of Object.entries(cases)) {
    s.write(fileOf(id), jsonLines(user("go"), ...records));
    const info = await infoOf(s, id);
    assertEquals([info.phase, info.open_calls], [phase, []], id);
  }
});

test("cursor: times come from prompts, and from the file unless it is a later copy", async (s) => {
  const times = {
    "Monday, Oct 5, 2020, 6:23 PM (UTC+5:30)": "2020-10-05T12:53:00.000Z",
    "Thursday, Apr 30, 2020, 12:04 PM (UTC-5)": "2020-04-30T17:04:00.000Z",
    "Tuesday, May 5, 2020, 12:20 AM (UTC)": "2020-05-05T00:20:00.000Z",
  };
  for (const [written, time] of Object.entries(times)) {
    s.write(fileOf("one"), jsonLines(user("go", stamp(written)), reply(text("Done."))));
    assertEquals((await infoOf(s, "one")).updated, time);
  }
  const finished = new Date("2020-05-05T01:00:00Z");
  for (const path of [fileOf("one"), fileOf("undated")]) {
    if (path !== fileOf("one")) s.write(path, jsonLines(user("go")));
    Deno.utimeSync(join(s.home, path), finished, finished);
  }
  const updated = (await s.open().list()).map(({ updated }) => updated);
  assertEquals(updated, [finished.toISOString(), finished.toISOString()]);
});

test("cursor: a directory is given only if it fits the project's name", async (s) => {
  const cases = [
    ["work-my-app", "/work/my_app/src/a.ts", "/work/my_app"],
    ["c-Users-Jo-app", "C:\\Users\\Jo\\.app\\a.ts", "C:\\Users\\Jo\\.app"],
    ["work-my-app", "/work/my-app-two/a.ts", ""],
    ["work", "/work/商店/a.ts", ""],
    ["empty-window", "/work/a.ts", ""],
  ];
  for (const [at, [project, path, cwd]] of cases.entries()) {
    s.write(fileOf(`s${at}`, project), jsonLines(user("go"), call("Read", { path })));
    assertEquals((await infoOf(s, `s${at}`)).cwd, cwd, path);
  }
  const reads = ["/work/a.ts", "/work/商店/a.ts", "/work/b.ts"].map((path) =>
    call("Read", { path })
  );
  s.write(fileOf("doubted", "work"), jsonLines(user("go"), ...reads));
  assertEquals((await infoOf(s, "doubted")).cwd, "");
  s.write(".cursor/projects/work/.workspace-trusted", '{"workspacePath":"/work/商店"}');
  assertEquals((await infoOf(s, "s3")).cwd, "/work/商店");
});

test("cursor: a session that is written in several places is one", async (s) => {
  const start = jsonLines(user("go"), reply(text("Done.")));
  s.write(fileOf("one", "empty-window"), start + jsonLines(ended()));
  s.write(fileOf("one"), start + jsonLines(user("more"), reply(text("Yes.")), ended()));
  s.write(".cursor/projects/work/agent-transcripts/one/subagents/two.jsonl", start);
  s.write(fileOf("two"), start + jsonLines(ended()));
  s.write(".cursor/projects/work/agent-transcripts/flat.jsonl", start);
  assertEquals((await s.logbook.list()).map(({ id }) => id).sort(), ["flat", "one", "two"]);
  assertEquals((await said(s, "one")).length, 4);
  await s.logbook.archive();
  assertEquals((await said(s, "one")).length, 4);
  assertEquals([(await infoOf(s, "two")).parent, s.warnings], ["one", []]);
});

test("cursor: a copy that begins otherwise is kept apart", async (s) => {
  s.write(fileOf("one", "empty-window"), jsonLines(user("first try"), reply(text("No."))));
  s.write(fileOf("one"), jsonLines(user("second try")));
  const previews = (await s.logbook.list()).map(({ preview }) => preview);
  assertEquals(previews.sort(), ["first try", "second try"]);
});

test("cursor: a file that was deleted counts as changed", async (s) => {
  s.write(fileOf("one"), jsonLines(user("go"), call("Delete", { path: "/work/old.ts" })));
  assertEquals((await s.logbook.list({ changed: "/work/old.ts" })).map(({ id }) => id), ["one"]);
});

test("cursor: the next prompt may take the place of the end of a turn", async (s) => {
  const start = jsonLines(user("go"), call("Read"));
  s.write(fileOf("one"), start + jsonLines(ended()));
  await assertCacheFollows(s);
  await s.logbook.archive();
  s.write(fileOf("one"), start + jsonLines(user("more"), call("Read")));
  await assertCacheFollows(s);
  assertEquals((await rowOf(s, "one")).phase, "running");
  s.add(fileOf("one"), jsonLines(ended()));
  assertEquals((await rowOf(s, "one")).phase, "open");
  assertEquals([await said(s, "one"), s.warnings], [["user: go", "user: more"], []]);
});

test("cursor: an early transcript in plain text is read, searched and archived", async (s) => {
  const lines = [
    "user:\n<user_query>\nSet the port\n</user_query>\n",
    "assistant:\n<think>\nIt is in the config.\n</think>\nWriting it.\n",
    "[Tool call] write\n  file_path: /work/app/config.js\n  contents: {\n  port: 80\n}\n",
    "[Tool result] writeuser:\n<user_query>\nthanks\n</user_query>\n",
    'assistant:\nIt says "port" now.',
  ];
  const path = s.write(".cursor/projects/work-app/agent-transcripts/old.txt", lines.join("\n"));
  await s.logbook.archive();
  for (const isGone of [false, true]) {
    if (isGone) Deno.removeSync(path);
    assertEquals(await said(s, "old"), [
      "user: Set the port",
      "assistant: Writing it.",
      "user: thanks",
      'assistant: It says "port" now.',
    ]);
    const [, { content }] = await (await s.open().session("old")).messages();
    assertEquals(content.at(-1).input.contents, "{\n  port: 80\n}");
    const { phase, cwd, files_changed } = await infoOf(s, "old");
    assertEquals([phase, cwd, files_changed], ["open", "/work/app", ["/work/app/config.js"]]);
    assertEquals((await s.open().search('"port" now')).length, 1);
  }
});

test("cursor: archive takes transcripts, and no logins", async (s) => {
  s.sample("cursor");
  const project = ".cursor/projects/home-dev-shop";
  const others = ["mcp-auth.json", "worker.log", "terminals/1.txt", "../../cli-config.json"];
  for (const name of others) s.write(join(project, name), "secret");
  await s.logbook.archive();
  const copies = filesIn(join(s.logbook.dir, "archive")).filter((path) => path.endsWith(".gz"));
  assertEquals(copies.length, 3);
  assert(copies.every((path) => path.endsWith(".jsonl.gz")));
});

test("cursor: a reply that is reworded after it was archived is on the path once", async (s) => {
  const rest = [user("more"), reply(text("Done."))];
  s.write(fileOf("one"), jsonLines(user("go"), reply(text("Gone.\n[REDACTED]")), ...rest));
  await s.logbook.archive();
  s.write(fileOf("one"), jsonLines(user("go"), reply(text("Gone, as you asked.")), ...rest));
  for (const _ of ["before", "after"]) {
    assertEquals(await said(s, "one", "messages"), [
      "user: go",
      "assistant: Gone, as you asked.",
      "user: more",
      "assistant: Done.",
    ]);
    await s.logbook.archive();
  }
});

test("cursor: what a rewind took out of an archived transcript is off the path", async (s) => {
  const start = [user("go"), reply(text("Gone."))];
  s.write(fileOf("one"), jsonLines(...start, user("left"), reply(text("Left."))));
  await s.logbook.archive();
  s.write(fileOf("one"), jsonLines(...start, user("right"), reply(text("Right."))));
  const path = await said(s, "one", "messages");
  assertEquals(path.slice(2), ["user: right", "assistant: Right."]);
  assertEquals([(await said(s, "one")).length, (await s.open().check()).problems], [6, []]);
  assertEquals((await s.open().search("Left.")).length, 1);
});

test("cursor: a transcript in plain text that is cut keeps what was archived", async (s) => {
  const turn = (words: string) => `user:\n${words}\n\nassistant:\nI did ${words}.\n\n`;
  const save = (text: string, days: number) =>
    backdate(s.write(".cursor/projects/work/agent-transcripts/old.txt", text), days);
  const whole = ["user: one", "assistant: I did one.", "user: two", "assistant: I did two."];
  save(turn("one") + turn("two").slice(0, -6), 5);
  await s.logbook.archive();
  save(turn("one") + turn("two"), 4);
  assertEquals(await said(s, "old"), whole);
  await s.logbook.archive();
  for (const [left, days] of [[turn("one") + "user:\nt", 3], [turn("one"), 2], ["", 1]] as const) {
    save(left, days);
    for (const _ of ["before", "after"]) {
      assertEquals(await said(s, "old", "messages"), whole);
      assertEquals((await s.open().search("I did two")).length, 1);
      await s.logbook.archive();
    }
  }
  save(turn("one") + turn("three"), 0);
  assertEquals((await said(s, "old", "messages")).at(-1), "assistant: I did three.");
  assertEquals((await said(s, "old")).length, 6);
});
