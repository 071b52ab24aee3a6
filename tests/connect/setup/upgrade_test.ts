/** After an upgrade, one write adds what is new, and brings back nothing that was taken out. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { filesIn, FIXTURES, posixTest as test, type Scratch } from "../../support/scratch.ts";
import { fakeCrontab } from "./fake_crontab.ts";

const read = Deno.readTextFileSync;
const CLAUDE = ".claude/settings.json";
const EXTENSION = ".pi/agent/extensions/logbook.js";

/** A home that release 0.1 set up. */
function released(s: Scratch) {
  const program = s.write("bin/logbook", "#!/bin/sh\necho logbook 0.1.0\n", { mode: 0o755 });
  const fixture = join(FIXTURES, "setup-v1");
  for (const path of filesIn(fixture)) {
    const text = read(path).replaceAll("/old/logbook", program).replaceAll("/store", s.dir);
    s.write(path.slice(fixture.length + 1), text);
  }
  s.add("table", "");
  const logbook = s.open(fakeCrontab(s));
  const options = { command: [program] };
  return { logbook, options, write: () => logbook.writeSetup(options) };
}

const pathsOf = (results) => results.flatMap(({ changes }) => changes).map(({ path }) => path);
const contentOf = (path: string) => path.endsWith(".json") ? JSON.parse(read(path)) : read(path);

function edit(s: Scratch, name: string, change): void {
  const settings = contentOf(join(s.home, name));
  change(settings);
  s.write(name, JSON.stringify(settings));
}

test("one write makes the release's set-up equal to a fresh one, as check advises", async (s) => {
  const { logbook, options, write } = released(s);
  const { problems } = await logbook.check();
  assertMatch(
    problems[0].message,
    /out of date \(hooks.SessionStart.*claude-code --write/,
  );
  const changed = (await write()).flatMap(({ changes }) => changes)
    .filter(({ action }) => action !== "unchanged");
  assertEquals(problems.map(({ path }) => path), changed.map(({ path }) => path));
  assertEquals((await logbook.check()).problems, []);

  const paths = pathsOf(await write());
  const upgraded = paths.map(contentOf);
  await logbook.removeSetup(options);
  assertEquals(paths.filter((path) => existsSync(path)), []);
  await write();
  assertEquals(paths.map(contentOf), upgraded);
});

test("what was taken out stays out, before an upgrade and after it", async (s) => {
  const { logbook, write } = released(s);
  edit(s, CLAUDE, (all) => delete all.hooks.Stop && delete all.permissions);
  edit(s, CLAUDE, (all) => all.hooks.SessionEnd[0].hooks[0].timeout = 7);
  edit(s, ".codex/hooks.json", (all) => delete all.hooks.PermissionRequest);
  Deno.removeSync(join(s.home, EXTENSION));
  await write();
  assert(contentOf(join(s.home, CLAUDE)).hooks.SessionStart);
  edit(s, CLAUDE, (all) => delete all.hooks.SessionStart);
  await write();

  const { hooks, permissions } = contentOf(join(s.home, CLAUDE));
  assertEquals([hooks.Stop, hooks.SessionStart, permissions], [undefined, undefined, undefined]);
  assert(hooks.UserPromptSubmit);
  assertEquals(hooks.SessionEnd[0].hooks[0].timeout, 7);
  assertEquals(contentOf(join(s.home, ".codex/hooks.json")).hooks.PermissionRequest, undefined);
  assert(!existsSync(join(s.home, EXTENSION)));
  assertEquals((await logbook.check()).problems, []);
});

test("an edited extension of an older release is replaced, and kept in a backup", async (s) => {
  const { logbook, options } = released(s);
  const edited = read(join(s.home, EXTENSION)).replace("5000", "9000");
  s.write(EXTENSION, edited);
  const [, { path, backup, notes }] = await logbook.writeSetup("pi", options);
  assertEquals(read(path), `${(await logbook.setupSteps("pi", options))[1].text}\n`);
  assertEquals(read(backup), edited);
  assertMatch(notes[0], /the backup has your edits/);
});

test("a hook that an older release wrote in another form is brought up to date", async (s) => {
  const [, { path }] = await s.logbook.writeSetup("codex");
  const [today] = contentOf(path).hooks.PermissionRequest[0].hooks;
  const older = { type: "command", command: `TZ=UTC logbook hook --old --dir ${s.dir}`, wait: 1 };
  edit(s, ".codex/hooks.json", (all) => all.hooks.PermissionRequest[0].hooks = [older]);
  const record = { [path]: ["hooks.PermissionRequest: hook --old wait=1"] };
  s.write(join(s.dir, "setup", "codex.json"), JSON.stringify(record));
  await s.logbook.writeSetup("codex");
  assertEquals(contentOf(path).hooks.PermissionRequest, [
    { hooks: [{ ...today, command: `TZ=UTC ${today.command}` }] },
  ]);
});
