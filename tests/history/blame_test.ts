import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { InputError } from "../../lib/mod.ts";
import { call, result, user } from "../support/builders.ts";
import { posixTest, type Scratch, test } from "../support/scratch.ts";

const CART = "function total(items) {\n  const sum = addUp(items);\n  return round(sum);\n}\n";
const TAXED = CART.replace("round(sum)", 'withTax(sum, "VAT")');

async function git(s: Scratch, script: string): Promise<void> {
  s.write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n");
  const { code, stderr } = await s.shell(`set -e\n${script}`).finish();
  assertEquals(code, 0, stderr);
}

let sessions = 0;

/** A session with one prompt and one call, which is later than those before it. */
async function did(s: Scratch, id: string, cwd: string, name: string, input, outcome = "done") {
  const at = new Date(Date.now() - 20_000 + 10 * sessions++);
  const session = await s.open({ now: () => at }).create({ id, cwd });
  await session.record([user(`Please ${id}`), call("c", name, input), result("c", outcome)]);
  return session;
}

const write = (file_path: string, content: string) => ["Write", { file_path, content }] as const;
const edit = (file_path: string, old_string: string, new_string: string) =>
  ["Edit", { file_path, old_string, new_string }] as const;
const blamed = async (s: Scratch, target: string) =>
  (await s.open().blame(target)).map(({ session, lines }) => `${session} ${lines}`);

test("a line is traced to the edit that wrote it, and to its prompt", async (s) => {
  s.write("project/cart.js", `${TAXED}// A person added this.\n`.replaceAll("\n", "\r\n"));
  await did(s, "begin", s.cwd, ...write("cart.js", CART));
  const tax = await did(s, "tax", s.cwd, ...edit("cart.js", CART, TAXED.replaceAll('"', "'")));
  await did(s, "fail", s.cwd, ...edit("cart.js", "", TAXED), "Error: no match");
  await did(s, "rewrite", s.cwd, ...write("cart.js", TAXED));
  await did(s, "stray", "/other", ...edit("cart.js", "", "// A person added this."));
  await tax.clone();

  assertEquals(await blamed(s, "cart.js"), ["begin 3", "tax 1"]);
  assertEquals(await blamed(s, "cart.js:4"), ["begin 1"]);
  assertEquals(await blamed(s, "cart.js:5"), []);
  const [row] = await s.logbook.blame("cart.js:3-3");
  assertEquals([row.prompt, row.node], ["Please tax", (await tax.nodes())[1].id]);
  assertMatch(await s.ok(["blame", "cart.js:3"]), RegExp(`logbook read tax --at ${row.node}$`));

  await tax.record([call("d", ...edit("cart.js", "", "// A person added this.")), result("d")]);
  assertEquals(await blamed(s, "cart.js:3-9"), ["tax 2", "begin 1"]);
  assertEquals(await s.open({ cache: false }).blame("cart.js"), await s.open().blame("cart.js"));
});

test("a file elsewhere counts only if it shares several lines", async (s) => {
  s.write("project/cart.js", TAXED);
  await did(s, "other", "/other", ...write("cart.js", TAXED.split("\n")[0]));
  assertEquals(await blamed(s, "cart.js:1"), []);
  await did(s, "begin", "/clone", ...write("cart.js", CART));
  await did(s, "tax", "/clone", ...edit("cart.js", CART, TAXED));
  assertEquals(await blamed(s, "cart.js"), ["begin 3", "tax 1"]);
});

posixTest("a commit is traced through a squash, in a clone at another path", async (s) => {
  const name = "src/my café.js";
  await did(s, "begin", "/", ...write("C:\\shop\\src\\my café.js", CART));
  const patch = `*** Begin Patch\n*** Update File: ${name}\n@@\n-  return round(sum);\n` +
    `+  return withTax(sum, "VAT");\n*** End Patch`;
  await did(s, "tax", "/gone/shop", "apply_patch", patch);
  await did(s, "ship", s.cwd, "Bash", { command: 'git add . && git commit -m "Add notes"' });
  s.write(`project/${name}`, TAXED);
  s.write("project/notes", "Written by a person.\n");
  await git(
    s,
    `git init -q; git add src; git commit -qm Squashed; git add .; git commit -qm "Add notes"
    echo "More by the same person." >> notes; git commit -qam "More notes"
    echo '* diff=spy' > .gitattributes
    for key in diff.external diff.spy.textconv diff.spy.command core.fsmonitor core.pager; do
      git config $key "touch $HOME/ran"
    done`,
  );
  assertEquals(await blamed(s, "HEAD~2"), ["begin 2", "tax 1"]);
  assertEquals(await blamed(s, "HEAD~1"), ["ship 0"]);
  const { code, stdout } = await s.run(["blame", "HEAD", "--json"]);
  assertEquals([code, JSON.parse(stdout)], [3, []]);
  for (
    const target of ["--output=ran", "HEAD~9", "HEAD~1..HEAD", "src", "notes:9", "notes:0", ""]
  ) {
    await assertRejects(() => s.logbook.blame(target), InputError, "Cannot blame");
  }
  assert(!existsSync(join(s.home, "ran")));
});

posixTest("a file that was written anew counts, however much that removed", async (s) => {
  s.write("new.js", CART);
  await did(s, "shorten", s.cwd, ...write("cart.js", CART));
  await git(
    s,
    `git init -q; seq -f "const unused%g = 0" 40 > cart.js; git add .; git commit -qm 1
    cp ../new.js cart.js; git commit -qam 2`,
  );
  assertEquals(await blamed(s, "HEAD"), ["shorten 3"]);
  assertEquals(await blamed(s, "HEAD~"), []);
});

posixTest("a session keeps its repository and files after its worktree is removed", async (s) => {
  const trees = {
    archived: "../one",
    hooked: "../two",
    inside: ".claude/worktrees/three",
    beside: "../project.worktrees/four",
  };
  const each = (command: string) => Object.values(trees).map((path) => `${command} ${path}`);
  s.write("project/src/cart.js", CART);
  const start = "git init -q; git add .; git commit -qm 1; git init -q ../unrelated";
  await git(s, [start, ...each("git worktree add -q")].join("\n"));
  for (const [id, path] of Object.entries({ ...trees, unrelated: "../unrelated" })) {
    await did(s, id, join(s.cwd, path), ...write("src/cart.js", CART));
    if (id === "archived") await s.open().archive();
  }
  const ids = async (options) => (await s.open().list(options)).map(({ id }) => id).sort();
  const all = Object.keys(trees).sort();
  assertEquals(await ids({ changed: "src/cart.js" }), all);

  const cwd = join(s.cwd, trees.hooked);
  await s.logbook.hook({ hook_event_name: "Stop", session_id: "hooked", cwd });
  await git(s, [...each("git worktree remove"), `rm -rf ${s.dir}/cache`].join("\n"));
  for (const options of [{ repo: "." }, { changed: "src/cart.js" }, { changed: "src" }]) {
    assertEquals(await ids(options), all);
  }
  assertEquals(await ids({ changed: "cart.js" }), []);
  const { tools } = await s.open().toolset({ recall: true });
  const read = tools.find(({ name }) => name === "read_session");
  const textOf = async (session) => (await read.call({ session }, { session: "inside" })).text;
  assertMatch(await textOf("archived"), /Please archived/);
  assertMatch(await textOf("unrelated"), /not of this project/);
});
