/** `status` runs git in whatever folder a log names, so that folder must get to run nothing. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { gitCounts } from "../../lib/mod.ts";
import { posixTest, type Scratch } from "../support/scratch.ts";

// `$SPY` leaves a mark and passes its input on. git has to read a `stale` file to judge it.
const PRELUDE = String.raw`set -e
  SPY=$HOME/spy
  repo() {
    git init -q -b main "$1"
    (cd "$1"; echo same > same; echo old > edited; git add .; git commit -qm 1)
  }
  submodule() { git -c protocol.file.allow=always submodule -q add "$@"; git commit -qm sub; }
  stale() { touch -t 200101010000 "$@"; }
`;

async function shell(s: Scratch, script: string): Promise<string> {
  const { code, stdout, stderr } = await s.shell(PRELUDE + script).finish();
  assertEquals(code, 0, stderr);
  return stdout;
}

async function prepare(s: Scratch, script: string, cwd = s.cwd) {
  s.write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n");
  s.write("spy", `#!/bin/sh\ntouch "$HOME/ran"\n[ $# -gt 0 ] || exec cat\n`, { mode: 0o755 });
  await shell(s, `repo .\n${script}`);
  await s.logbook.create({ base: "main", cwd });
}

async function changedFiles(s: Scratch, env = {}): Promise<number> {
  const [row] = await s.open({ env: { ...s.env, ...env } }).status();
  return row.changed_files;
}

/** Counts, and then shows that plain git does run the program in that repository. */
async function countUnharmed(s: Scratch, env = {}): Promise<number> {
  const count = await changedFiles(s, env);
  assert(!existsSync(join(s.home, "ran")), "status ran the repository's program");
  await shell(s, "git status --porcelain || true");
  assert(existsSync(join(s.home, "ran")), "the repository has no program to run");
  return count;
}

const filter = (name: string) =>
  `echo '* filter=${name}' > .git/info/attributes; git config 'filter.${name}.clean' $SPY`;
const ATTRIBUTES = "echo '* filter=x' > .git/info/attributes";

const PROGRAMS = {
  "a clean filter": `echo '* filter=x' > .gitattributes; git add .; git commit -qm 2
    git config filter.x.clean $SPY`,
  "a required filter": `${filter("x")}; git config filter.x.required true`,
  "a filter process": `${ATTRIBUTES}; git config filter.x.process "$SPY process"`,
  "a filter with = and dots in its name": filter("A=b.c=D"),
  "a filter with quotes in its name": filter('é"$x\\'),
  "a filter with an empty name": filter(""),
  "a filter in an included file": `${ATTRIBUTES}; git config -f .git/more filter.x.clean $SPY
    git config includeIf.onbranch:main.path more`,
  "a filter in a worktree's configuration": `${ATTRIBUTES}
    git config extensions.worktreeConfig true; git config --worktree filter.x.clean $SPY`,
  "a filter named like one of the user's": `git config --global filter.x.clean cat; ${filter("x")}`,
  "a git-lfs extension": `${ATTRIBUTES}; git config lfs.extension.x.clean $SPY
    git config --global filter.x.clean '$(git config lfs.extension.x.clean)'`,
  "a filter in a submodule's submodule": `repo ../inner; repo ../middle
    (cd ../middle; submodule ../inner); submodule ../middle
    git -c protocol.file.allow=always submodule -q update --init --recursive
    git config submodule.middle.ignore none; git config status.submoduleSummary true
    (cd middle/inner; git config filter.y.clean $SPY; stale same
      echo '* filter=y' > "$(git rev-parse --git-path info/attributes)")`,
  "a filter in an undeclared submodule": `repo inner; git add inner; git commit -qm 2
    (cd inner; ${filter("x")}; stale same)`,
  "a file monitor": `git config core.fsmonitor $SPY`,
  "a hook, a pager or a diff program": `cp $SPY .git/hooks/post-index-change
    echo '* diff=x' > .git/info/attributes
    for key in core.pager pager.status pager.config pager.rev-list diff.external diff.x.textconv
    do git config $key $SPY; done`,
};

for (const [name, script] of Object.entries(PROGRAMS)) {
  posixTest(`status() counts changes without running ${name}`, async (s) => {
    await prepare(s, `${script}\necho new > edited; touch untracked; stale same edited`);
    assertEquals(await countUnharmed(s), 2);
  });
}

posixTest("status() finds a filter although GIT_CONFIG names another file", async (s) => {
  await prepare(s, `${filter("x")}; touch untracked; stale same`);
  assertEquals(await countUnharmed(s, { GIT_CONFIG: join(s.home, ".gitconfig") }), 1);
});

posixTest("status() gives 0 for a filter whose name is not UTF-8", async (s) => {
  await prepare(
    s,
    String.raw`printf '* filter=\377\n' > .git/info/attributes; touch untracked; stale same
    printf '[filter "\377"]\nclean = %s\n' $SPY >> .git/config`,
  );
  assertEquals(await countUnharmed(s), 0);
});

const REMOTES = {
  "core.sshCommand": "git config remote.origin.url ssh://nowhere.invalid/x; " +
    "git config core.sshCommand $SPY",
  uploadpack: "git config remote.origin.url $HOME; git config remote.origin.uploadpack $SPY",
  "a remote helper": `git config remote.origin.url ::x; git config alias.remote- "!$SPY"
    git config protocol.allow always`,
};

for (const [name, script] of Object.entries(REMOTES)) {
  posixTest(`status() does not let a partial clone fetch through ${name}`, async (s) => {
    await prepare(
      s,
      `git config remote.origin.promisor true; ${script}
      rm -f .git/objects/$(git rev-parse 'HEAD^{tree}' | sed 's|..|&/|')`,
    );
    assertEquals(await changedFiles(s), 0);
    const git = (await shell(s, "command -v git")).trim();
    s.write("older/git", `#!/bin/sh\nunset GIT_NO_LAZY_FETCH\nexec '${git}' "$@"\n`, {
      mode: 0o755,
    });
    assertEquals(await countUnharmed(s, { PATH: `${s.home}/older:${s.env.PATH}` }), 0);
  });
}

posixTest("status() keeps the user's own filter, even if a repository replaces it", async (s) => {
  await prepare(
    s,
    `git config --global filter.big.clean cksum; git config --global filter.big.required true
    echo 'large filter=big' > .gitattributes; echo data > large; git add .; git commit -qm 2
    stale large; touch untracked`,
  );
  assertEquals(await changedFiles(s), 1);
  await shell(s, "git config filter.big.clean $SPY");
  assertEquals(await countUnharmed(s), 1);
});

posixTest("status() counts as git does, through renames and submodules", async (s) => {
  await prepare(
    s,
    "repo ../inner; submodule ../inner 'a b'; mkdir folder",
    join(s.cwd, "folder"),
  );
  const steps = [
    ["true", 0],
    ["git mv same 'Re named'", 1],
    ["touch 'a b/untracked'", 2],
    ["git config 'submodule.a b.ignore' untracked", 1],
    ["echo more >> 'a b/edited'", 2],
    ["git config 'submodule.a b.ignore' dirty", 1],
    ["git -C 'a b' commit -qam 2", 2],
    ["git config 'submodule.a b.ignore' all", 1],
    ["git config 'submodule.a b.ignore' none", 2],
    ["git submodule -q deinit -f 'a b'; git submodule -q init", 1],
  ] as const;
  for (const [step, wanted] of steps) {
    const byGit = Number(await shell(s, `${step}; git status --porcelain | wc -l`));
    assertEquals([step, await changedFiles(s), byGit], [step, wanted, wanted]);
  }
});

posixTest("status() stops at a submodule that leads back to its repository", async (s) => {
  await prepare(
    s,
    `git config -f .gitmodules submodule.loop.path .; git add .; git commit -qm 2
    git config submodule.loop.url .; touch untracked`,
  );
  assertEquals(await changedFiles(s), 1);
});

posixTest("gitCounts() gives the counts of status, and 0 where git has none", async (s) => {
  await prepare(
    s,
    `git checkout -qb work; git commit -qm 2 --allow-empty; echo new > edited; touch added
    git config core.fsmonitor "$SPY"`,
  );
  const { env } = s;
  const counts = await gitCounts(s.cwd, { base: "main", env });
  assertEquals(counts, { commits_ahead: 1, changed_files: 2 });
  const [{ commits_ahead, changed_files }] = await s.logbook.status();
  assertEquals({ commits_ahead, changed_files }, counts);
  assertEquals(await gitCounts(s.cwd, { env }), counts);
  for (const folder of [s.home, join(s.home, "missing"), ""]) {
    const none = { commits_ahead: 0, changed_files: 0 };
    assertEquals(await gitCounts(folder, { base: "main", env }), none);
  }
  assert(!existsSync(join(s.home, "ran")), "it ran the repository's program");
});
