import { assertEquals, assertRejects } from "@std/assert";
import { join, resolve } from "@std/path";
import { InputError } from "../../lib/mod.ts";
import { call, ClaudeLog, result, user } from "../support/builders.ts";
import { HARMLESS, patchOf, REPLACING, WRITING } from "../support/edit_calls.ts";
import { IS_WINDOWS, test } from "../support/scratch.ts";

async function changedBy(s, events) {
  const session = await s.logbook.create({ cwd: "/shop" });
  await session.record(events);
  return (await session.info()).files_changed;
}

const write = (id, path) => [call(id, "write", { path, content: "" }), result(id)];

test("every tool's edit names its file, and nothing else does", async (s) => {
  for (
    const [calls, files] of [[[...REPLACING, ...WRITING], [resolve(s.cwd, "/shop/a.ts")]], [
      HARMLESS,
      [],
    ]]
  ) {
    for (const [name, input] of calls) {
      const changed = await changedBy(s, [call("t", name, input), result("t")]);
      assertEquals(
        changed.map((path) => IS_WINDOWS ? resolve(s.cwd, path) : path),
        files,
        `${name} ${JSON.stringify(input)}`,
      );
    }
  }
});

test("a move changes both of its paths, and a deletion its one", async (s) => {
  const patch =
    "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** Delete File: c\n*** End Patch";
  const changed = await changedBy(s, [call("t", "apply_patch", patch), result("t")]);
  assertEquals(changed, [
    resolve(s.cwd, "/shop/c"),
    resolve(s.cwd, "/shop/b"),
    resolve(s.cwd, "/shop/a"),
  ]);
});

test("a call that failed, was refused or has no result changed nothing", async (s) => {
  const patching = call("t", "apply_patch", patchOf("a.ts"));
  assertEquals(await changedBy(s, [patching]), []);
  for (
    const output of [
      "apply_patch verification failed: Failed to find expected lines in a.ts",
      "patch rejected by user",
      "aborted by user after 2.0s",
      "Exit code: 1\nWall time: 0 seconds",
      '{"output":"no","metadata":{"exit_code":1}}',
      "Error: no such file",
    ]
  ) assertEquals(await changedBy(s, [patching, result("t", output)]), [], output);

  const log = new ClaudeLog("refused").call("t", "Write", { file_path: "/a", content: "" })
    .result("t", "The user does not want this", { is_error: true });
  s.write(log.path, log.text);
  assertEquals((await (await s.logbook.session("refused")).info()).files_changed, []);
});

test("the patches that went in before a failure count", async (s) => {
  const script = ["a.ts", "b.ts", "c.ts"]
    .map((path) => `await tools.apply_patch(${JSON.stringify(patchOf(path))});`).join("\n");
  const failure = "Script failed\nScript error:\napply_patch verification failed: no /shop/b.ts";
  assertEquals(await changedBy(s, [call("t", "exec", script), result("t", failure)]), [
    resolve(s.cwd, "/shop/a.ts"),
  ]);
  const cmd = `apply_patch <<EOF\n${patchOf("a.ts")}\nEOF\nnpm test`;
  const output = "Exit code: 1\nSuccess. Updated the following files:\nM a.ts\n1 test failed";
  assertEquals(await changedBy(s, [call("t", "shell", { cmd }), result("t", output)]), [
    resolve(s.cwd, "/shop/a.ts"),
  ]);
});

test("all branches count, each call in its own directory, and a clone's copies do not", async (s) => {
  const session = await s.logbook.create({ id: "one", cwd: "/shop" });
  await session.record([user("go"), ...write("a", "a.ts")]);
  await session.fork(null);
  await session.set({ cwd: "/blog" });
  await session.record([user("again"), ...write("b", "../b.ts"), ...write("c", "a.ts")]);
  assertEquals((await session.info()).files_changed, [
    resolve(s.cwd, "/blog/a.ts"),
    resolve(s.cwd, "/b.ts"),
    resolve(s.cwd, "/shop/a.ts"),
  ]);
  assertEquals((await (await session.clone()).info()).files_changed, []);
});

test("a relative path is in the directory that the agent has moved to", async (s) => {
  const input = { file_path: "a.txt", content: "a" };
  const log = new ClaudeLog("one").user("go")
    .reply({ type: "tool_use", id: "t", name: "Write", input }, {}, { cwd: "/shop/web" })
    .result("t");
  s.write(log.path, log.text);
  assertEquals((await (await s.logbook.session("one")).info()).files_changed, ["/shop/web/a.txt"]);
});

test("a log from Windows keeps its own kind of path", async (s) => {
  const log = new ClaudeLog("win", "C:\\shop").call("t", "Write", {
    file_path: "src/a.ts",
    content: "",
  })
    .result("t");
  s.write(log.path, log.text);
  assertEquals((await (await s.logbook.session("win")).info()).files_changed, [
    "C:\\shop\\src\\a.ts",
  ]);
  assertEquals((await s.logbook.list({ changed: "C:/shop/src" })).length, 1);
});

test("list() finds the sessions that changed a file or a folder, as logs grow", async (s) => {
  const one = await s.logbook.create({ id: "one" });
  await one.record(write("t", "src/a.ts"));
  const two = await s.logbook.create({ id: "two" });
  const [asked, answered] = write("t", "src/a.tsx");
  await two.record([asked]);
  const ids = async (changed) => (await s.open().list({ changed })).map(({ id }) => id).sort();
  assertEquals(await ids("src/"), ["one"]);
  await two.record([answered]);
  for (const folder of ["src/", ".", resolve(s.cwd, "/")]) {
    assertEquals(await ids(folder), ["one", "two"]);
  }
  for (const file of ["src/a.ts", join(s.cwd, "src/a.ts")]) {
    assertEquals(await ids(file), ["one"]);
  }
  assertEquals(await ids("a.ts"), []);
  await assertRejects(() => ids(""), InputError);
  if (IS_WINDOWS) return;
  Deno.symlinkSync(s.cwd, join(s.home, "link"));
  assertEquals(await ids("../link/src/a.ts"), ["one"]);
});
