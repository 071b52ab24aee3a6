import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { InputError } from "../../lib/mod.ts";
import { call, result, user } from "../support/builders.ts";
import { jsonLines, posixTest, type Scratch, test } from "../support/scratch.ts";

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

test("files that a shell command wrote are traced, in each tool's way to run one", async (s) => {
  const program = `p = 'src/cart.js' # it's there\ns = open(p).read()\n` +
    `s = s.replace('''${CART}''', '''${TAXED}''')\nopen(p, 'w').write(s)`;
  const commands = {
    cat: `cd src && cat > cart.js <<'EOF'\n${TAXED}EOF\nnpm test 2>&1`,
    after: `(cd /tmp; ls); cat <<-EOF >>"src/cart.js"\n${TAXED}\tEOF`,
    tee: `cat <<"END" | sudo tee src/cart.js >/dev/null\n${TAXED}END`,
    printf: `printf '${TAXED.replaceAll("\n", "\\n")}' > src/cart.js`,
    echo: `echo "  return withTax(sum, \\"VAT\\");" >> src/cart.js`,
    python: `python3 - <<'EOF'\n${program}\nEOF`,
  };
  const tools = [
    (command) => ["Bash", { command }],
    (cmd) => ["exec_command", { cmd }],
    (command) => ["shell", { command: ["bash", "-lc", command] }],
    (command) => ["run_shell_command", { command }],
  ];
  const blamedIn = async (id: string, [name, input], outcome: string) => {
    s.write(`project/${id}/src/cart.js`, TAXED);
    const session = await did(s, id, join(s.cwd, id), name, input, outcome);
    const rows = await s.open().blame(`${id}/src/cart.js:3`);
    await session.remove({ force: true });
    return rows.map(({ session }) => session);
  };
  for (const [at, [id, command]] of Object.entries(commands).entries()) {
    assertEquals(await blamedIn(id, tools[at % 4](command), "Exit code: 1\n1 test failed"), [id]);
  }
  assertEquals(await blamedIn("refused", tools[0](commands.cat), "Rejected by the user"), []);
  const crash = 'Exit code: 1\nTraceback:\n  File "<stdin>", line 2';
  assertEquals(await blamedIn("crashed", tools[0](commands.python), crash), []);
  const quoted = `cat > notes <<'A'\n${commands.cat}\nA`;
  assertEquals(await blamedIn("quoted", tools[0](quoted), "done"), []);
});

test("a repeated line goes to the edit that wrote most of what stands around it", async (s) => {
  const tested = (name: string) => `test("${name} is right", () => {\n  assert(isRight());\n});\n`;
  s.write("project/a.js", tested("tax") + tested("total"));
  await did(s, "tax", s.cwd, ...edit("a.js", "", tested("tax")));
  await did(s, "total", s.cwd, ...edit("a.js", "", tested("total")));
  assertEquals([await blamed(s, "a.js:2"), await blamed(s, "a.js:5")], [["tax 1"], ["total 1"]]);
});

test("a line that a formatter spread over several keeps its writer", async (s) => {
  s.write("project/a.js", 'const total = withTax(\n  sum,\n  "VAT",\n);\nreport(total);\n');
  await did(s, "tax", s.cwd, ...edit("a.js", "", "const total = withTax(sum, 'VAT')"));
  assertEquals(await blamed(s, "a.js"), ["tax 4"]);
});

const linesOf = (name: string) =>
  Array.from({ length: 12 }, (_, at) => `const ${name}${at} = ${at};\n`).join("");

posixTest("a file is traced after a move, and a removal to who made it", async (s) => {
  s.write("project/src/prices.js", linesOf("price"));
  s.write("project/src/taxes.js", linesOf("tax"));
  s.write("project/copy.js", linesOf("tax"));
  await did(s, "prices", s.cwd, ...write("draft.js", linesOf("price")));
  await did(s, "taxes", s.cwd, ...write("src/taxes.js", linesOf("tax")));
  await did(s, "move", s.cwd, "Bash", { command: "git mv src/prices.js costs.js" });
  await did(s, "remove", s.cwd, "Bash", { command: "rm -r old" });
  await did(s, "elsewhere", "/other", "Bash", { command: "rm -r old" });
  await git(
    s,
    `git init -q; git add src; git commit -qm 1; git mv src/prices.js costs.js; git commit -qm 2
    mkdir old; echo a > old/a; git add old; git commit -qm 3; git rm -qr old; git commit -qm 4`,
  );
  assertEquals(await blamed(s, "costs.js:2"), ["prices 1"]);
  assertEquals(await blamed(s, "copy.js"), []);
  assertEquals((await blamed(s, "HEAD~3")).sort(), ["prices 12", "taxes 12"]);
  assertEquals(await blamed(s, "HEAD~2"), ["move 0"]);
  assertEquals(await blamed(s, "HEAD"), ["remove 0"]);
});

posixTest("a worktree that nothing saw counts if the repository holds its work", async (s) => {
  s.write("project/src/cart.js", CART + linesOf("price"));
  await git(
    s,
    `git init -q; git add .; git commit -qm 1; git worktree add -q ../shop-tax; cd ../shop-tax
    git commit --allow-empty -m Tax > ../said; cd ../project
    git worktree remove ../shop-tax; git branch -qD shop-tax`,
  );
  const at = (name: string) => join(s.cwd, "..", name);
  const said = Deno.readTextFileSync(at("said"));
  const commit = (command = "git commit -m Tax") => ["Bash", { command }] as const;
  await did(s, "committed", at("shop-tax"), ...commit(), said);
  await did(s, "squashed", at("project-prices/src"), ...write("cart.js", linesOf("price")));
  // None of these is proof: a folder, some lines, lines alone, settings, a commit from afar.
  await did(s, "reused", at("shop-tax"), ...write("src/cart.js", linesOf("post")));
  await did(s, "few", at("project-few"), ...write("src/cart.js", CART));
  const third = ["price", "a", "b"].map(linesOf).join("");
  await did(s, "third", at("project-third"), ...write("src/cart.js", third));
  await did(s, "alike", at("blog"), ...write("src/cart.js", linesOf("price")));
  s.write("project/.lint/rules.js", linesOf("rule"));
  await did(s, "settings", at("project-admin"), ...write(".lint/rules.js", linesOf("rule")));
  await did(s, "afar", at("blog"), ...commit("git -C ../project commit -m Tax"), said);
  await did(s, "unknown", at("wiki"), ...commit(), "[shop-tax 1234567] Tax");
  const log = (id: string, gitBranch: string, ...contents) => {
    const records = contents.map((content, n) => {
      const role = n % 2 ? "assistant" : "user";
      const common = { sessionId: id, cwd: at("task"), gitBranch, timestamp: new Date() };
      return JSON.stringify({ ...common, type: role, uuid: id + n, message: { role, content } });
    });
    s.write(`.claude/projects/p/${id}.jsonl`, `${records.join("\n")}\n`);
  };
  const use = { type: "tool_use", id: "c", name: "Bash", input: commit()[1] };
  log("worked", "tax", "Go", [use], [{ type: "tool_result", tool_use_id: "c", content: said }]);
  log("talked", "tax", "Please explain");
  log("later", "posts", "Please explain");

  const logbook = s.open();
  const ids = (rows) => rows.map(({ id }) => id).sort();
  const all = ["committed", "squashed", "talked", "worked"];
  assertEquals(ids(await logbook.list({ repo: "." })), all);
  assertEquals(ids(await logbook.status({ repo: ".", all: true })), all);
  assertEquals(ids(await logbook.list({ changed: "src/cart.js" })), ["squashed"]);
  const { tools } = await logbook.toolset({ recall: true });
  const textOf = async (tool: string, input) =>
    (await tools.find(({ name }) => name === tool).call(input, { session: "squashed" })).text;
  assertMatch(await textOf("search_sessions", { query: "explain" }), /talked/);
  assertMatch(await textOf("read_session", { session: "talked" }), /Please explain/);
  assertMatch(await textOf("read_session", { session: "later" }), /not of this project/);
});

test("logs without results, times or a directory are traced too", async (s) => {
  s.write("project/cart.js", TAXED);
  const lines = TAXED.split("\n");
  const use = { type: "tool_use", name: "StrReplace" };
  const input = { path: "cart.js", old_string: "", new_string: lines[1] };
  s.write(".cursor/projects/p/.workspace-trusted", JSON.stringify({ workspacePath: s.cwd }));
  s.write(
    ".cursor/projects/p/agent-transcripts/cursor/cursor.jsonl",
    jsonLines({ role: "assistant", message: { content: [{ ...use, input }] } }),
  );
  const args = { file_path: "cart.js", old_string: "", new_string: lines[2] };
  const result = [{ functionResponse: { id: "c", name: "replace", response: { output: "ok" } } }];
  const toolCalls = [{ id: "c", name: "replace", args, result, status: "success" }];
  s.write(".gemini/tmp/p/.project_root", s.cwd);
  s.write(
    ".gemini/tmp/p/chats/session-gemini.jsonl",
    jsonLines({ sessionId: "gemini", projectHash: "p" }, { id: "m", type: "gemini", toolCalls }),
  );
  assertEquals((await blamed(s, "cart.js")).sort(), ["cursor 1", "session-gemini 1"]);
});
