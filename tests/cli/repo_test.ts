import { assert, assertEquals, assertMatch } from "@std/assert";
import { dirname, join } from "@std/path";
import { reply, user } from "../support/builders.ts";
import { type Scratch, test } from "../support/scratch.ts";

/** A session in each folder, of which the first three are one repository. */
async function sessionsInRepos(s: Scratch): Promise<void> {
  for (const repo of ["project", "project/vendor", "project-two"]) {
    s.write(`${repo}/.git/HEAD`, "ref: refs/heads/main\n");
  }
  const gitDir = dirname(s.write("project/.git/worktrees/tax/HEAD", "ref: refs/heads/tax\n"));
  s.write(join(gitDir, "commondir"), "../..\n");
  s.write("tax/.git", `gitdir: ${gitDir}\n`);
  const folders = {
    main: "project",
    sub: "project/src",
    worktree: "tax",
    nested: "project/vendor",
    other: "project-two",
    notes: "notes",
    drafts: "drafts",
  };
  for (const [id, folder] of Object.entries(folders)) {
    const cwd = dirname(s.write(`${folder}/file`, ""));
    await (await s.logbook.create({ id, cwd })).append(user(`coupon in ${id}`));
  }
}

async function recall(s: Scratch, folder: string) {
  const { tools } = await s.open({ cwd: join(s.home, folder) }).toolset({ recall: true });
  const [search, read] = ["search_sessions", "read_session"]
    .map((wanted) => tools.find(({ name }) => name === wanted));
  const { text } = await search.call({ query: "coupon" }, { session: "main" });
  return { search, read, found: text.match(/(?<=^coupon in )\w+/gm).sort() };
}

test("--repo takes every subfolder and worktree, and no other repository", async (s) => {
  await sessionsInRepos(s);
  for (const args of [["status"], ["session", "list"], ["search", "coupon"]]) {
    const rows = await s.json([...args, "--repo"], { cwd: join(s.home, "tax") });
    assertEquals(rows.map((row) => row.session ?? row.id).sort(), ["main", "sub", "worktree"]);
  }
  assertEquals((await s.logbook.list({ repo: "../notes" })).map(({ id }) => id), ["notes"]);
});

test("recall covers the repository, and says so", async (s) => {
  await sessionsInRepos(s);
  const { search, read, found } = await recall(s, "tax");
  assertEquals(found, ["main", "sub", "worktree"]);
  assert(search.description.includes("worktrees"));
  const textOf = async (session) => (await read.call({ session }, { session: "main" })).text;
  assertMatch(await textOf("sub"), /coupon in sub/);
  for (const id of ["nested", "other"]) assertMatch(await textOf(id), /not of this project/);
  s.write(".git/HEAD", "ref: refs/heads/dotfiles\n");
  assertEquals((await recall(s, "notes")).found, ["notes"]);
});

test("status --short counts who waits and who runs, and else prints nothing", async (s) => {
  await (await s.logbook.create({ id: "done" })).record([user("a"), reply("b")]);
  assertEquals((await s.run(["status", "--short"])).stdout, "");
  await (await s.logbook.create({ id: "asks", cwd: s.home })).ask("Which?");
  await (await s.logbook.create({ id: "works", own: true })).append(user("go"));
  await (await s.logbook.create({ parent: "works", own: true })).append(user("go"));
  await (await s.daysAgo(0.5).create({ id: "silent" })).append(user("go"));
  assertEquals(await s.ok(["status", "--short"]), "1 waiting · 1 running");
  assertEquals(await s.json(["status", "--short", "--here"]), { waiting: 0, running: 1 });
});
