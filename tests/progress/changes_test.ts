/** The count of a branch's commits and its diff, which have to agree on where it began. */
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { fakeSsh, farMachine } from "../support/far.ts";
import { configure } from "../support/homes.ts";
import { posixTest, type Scratch } from "../support/scratch.ts";

const PRELUDE = `set -e
  commit() { for name; do echo $name > $name; git add $name; git commit -qm $name; done; }
  remote() { git init -q --bare ../remote; git remote add origin ../remote; }
  tree() { git worktree add -q "$@"; cd ../tree; }
`;

async function sessionAfter(s: Scratch, script: string, trunk = "main") {
  s.write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n");
  const whole = `${PRELUDE} git init -q -b ${trunk}; ${script}\n pwd -P >&2`;
  const { code, stderr } = await s.shell(whole).finish();
  assertEquals(code, 0, stderr);
  return await s.logbook.create({ cwd: stderr.trim().split("\n").at(-1) });
}

const BRANCH = "commit old; git checkout -qb work; commit a b";
const MAIN_MOVES = "git checkout -q main; commit later; git checkout -q work";
const CASES = {
  "in a worktree": ["commit old; tree ../tree; commit a b", 2],
  "off master": [BRANCH, 2, "master"],
  "off a branch of any name": [BRANCH, 2, "prod"],
  "off a release, and rebased on it": [
    `commit old; git checkout -qb release; commit fix; tree ../tree; commit a b
    (cd -; commit later); git rebase -q release`,
    2,
  ],
  "after a push": [`${BRANCH}; remote; git push -qu origin main work`, 2],
  "checked out from its remote": [
    `${BRANCH}; remote; git push -q origin main work; git checkout -q main
    git branch -qD work; git checkout -q work`,
    2,
  ],
  "after main has moved on": [`${BRANCH}; ${MAIN_MOVES}`, 2],
  "after main was merged in": [`${BRANCH}; ${MAIN_MOVES}; git merge -q --no-edit main`, 3],
  "rebased on a remote that main lags behind": [
    `${BRANCH}; ${MAIN_MOVES}; remote; git push -q origin main; git branch -f main main~
    git rebase -q origin/main`,
    2,
  ],
  "detached": ["commit old; tree --detach ../tree; commit a b", 2],
  "on main, ahead of its remote": ["commit old; remote; git push -q origin main; commit a b", 2],
  "on main, with no remote": ["commit old; git branch develop; commit later; touch a b", 0],
  "before the first commit": ["touch a b; git add a", 0],
};

for (const [name, [script, ahead, trunk]] of Object.entries(CASES)) {
  posixTest(`status() and changes() count the same work ${name}`, async (s) => {
    const { commits_ahead, files } = await (await sessionAfter(s, script, trunk)).changes();
    const [row] = await s.logbook.status();
    assertEquals(
      [row.commits_ahead, row.uncounted, commits_ahead, files.map(({ path }) => path)],
      [ahead, undefined, ahead, ["a", "b"]],
    );
  });
}

posixTest("changes() has every kind of change, runs nothing and writes nothing", async (s) => {
  s.write("spy", `#!/bin/sh\ntouch "$HOME/ran"\ncat\n`, { mode: 0o755 });
  s.write("secret", "hidden\n");
  const session = await sessionAfter(
    s,
    String.raw`printf '\0' > image; git add image; commit edited gone moved same
    git checkout -qb work; commit done; git mv moved 'é *'; rm gone; echo more >> edited
    echo new > fresh; ln -s ~/secret link; seq 5000 > generated; touch -t 200101010000 same image
    echo '* filter=x diff=x' > .git/info/attributes; mkdir sub; cd sub
    for key in filter.x.clean diff.x.textconv diff.x.command diff.external
    do git config $key ~/spy; done`,
  );
  const index = Deno.readFileSync(join(s.cwd, ".git/index"));
  const { files, commits, diff } = await session.changes();
  assertEquals(files.map((file) => Object.values(file)), [
    ["done", "added", null, 1, 0, true],
    ["edited", "modified", null, 1, 0, true],
    ["gone", "deleted", null, 0, 1, true],
    ["é *", "renamed", "moved", 0, 0, true],
    ["fresh", "untracked", null, 1, 0, true],
    ["generated", "untracked", null, 5000, 0, false],
    ["link", "untracked", null, null, null, false],
  ]);
  assertEquals(commits.map(({ subject }) => subject), ["done"]);
  assertEquals(diff.match(/^[-+]\w+$/gm), ["+done", "+more", "-gone", "+new"]);
  assert(!existsSync(join(s.home, "ran")), "it ran the repository's program");
  assertEquals(Deno.readFileSync(join(s.cwd, ".git/index")), index);
});

posixTest("changes() works over ssh, and says when there is no repository", async (s) => {
  const here = await sessionAfter(s, BRANCH);
  fakeSsh(s);
  const far = farMachine(s, "devbox");
  configure(s, { origins: { devbox: { ssh: "devbox", command: far.command, timeout: "2m" } } });
  await far.logbook.create({ id: "there", cwd: s.cwd });
  assertEquals(await (await s.open().reach("devbox/there")).changes(), await here.changes());
  const outside = await s.logbook.create({ cwd: s.root });
  assertStringIncludes((await assertRejects(() => outside.changes())).message, "no git repository");
});
