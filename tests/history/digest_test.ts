import { assertEquals, assertMatch } from "@std/assert";
import { ClaudeLog } from "../support/builders.ts";
import { type Scratch, test } from "../support/scratch.ts";

const day = (date: number) => Date.parse(`2026-03-0${date}T12:00:00Z`);

/** One session that works on the 1st and the 5th, with a subagent on the 5th. */
function fill(s: Scratch) {
  const work = (log: ClaudeLog, name: string, hash: string) =>
    log.user(`Write ${name}`, { gitBranch: name })
      .call("w", "Write", { file_path: `/shop/${name}.ts`, content: "x" }).result("w")
      .call("c", "Bash", { command: `git add . && git commit -m "Add ${name}"` })
      .result("c", `[${name} ${hash}] Add ${name}\n 1 file changed`).reply(`Wrote ${name}.`);
  const first = work(new ClaudeLog("cart", "/shop", day(1)), "total", "1111111");
  const later = new ClaudeLog("cart", "/shop", day(5));
  later.lines.push(...first.lines);
  s.write(later.path, work(later, "tax", "2222222").text);
  const agent = new ClaudeLog("agent-1", "/shop", day(5) + 1000).user("Go", { sessionId: "cart" });
  s.write(
    ".claude/projects/-shop/cart/subagents/agent-1.jsonl",
    work(agent, "vat", "3333333").text,
  );
}

test("a digest tells of its span alone, with the subagents' work and the cost in `usage`", async (s) => {
  fill(s);
  const span = { since: "2026-03-04" };
  const [{ digest }] = await s.logbook.list({ ...span, long: true, skipSubagents: true });
  assertEquals(digest, {
    branches: ["tax"],
    prompts: ["Write tax"],
    commits: [{ hash: "2222222", subject: "Add tax" }, { hash: "3333333", subject: "Add vat" }],
    files_changed: ["/shop/tax.ts", "/shop/vat.ts"],
    last_reply: "Wrote tax.",
    cost_usd: (await s.logbook.usage({ ...span, session: "cart" })).total.cost_usd,
    estimated_usd: 0,
  });
  const note = await s.ok(["session", "list", "--until", "2026-03-02", "--long"]);
  assertMatch(note, /committed +1111111 Add total\n +changed +total\.ts\n +said +Wrote total\.$/);
});

test("a span leaves out a session that rested all through it", async (s) => {
  fill(s);
  const ids = async (since, until) => (await s.logbook.list({ since, until })).map(({ id }) => id);
  assertEquals(await ids("2026-03-03", "2026-03-03"), []);
  assertEquals(await ids(undefined, "2026-03-03"), ["cart"]);
  assertEquals(await ids("2026-03-07", undefined), []);
});

test("a span has the sessions whose files a packer dated to 1980", async (s) => {
  const log = new ClaudeLog("packed", "/shop", day(5)).user("Go");
  Deno.utimeSync(s.write(log.path, log.text), new Date("1980-01-01"), new Date("1980-01-01"));
  assertEquals((await s.logbook.list({ since: "2026-03-04" })).map(({ id }) => id), ["packed"]);
});

test("only commits that were made are listed, quiet ones too", async (s) => {
  const log = new ClaudeLog("a").user("Commit");
  const runs: [string, string, boolean?][] = [
    ['git commit -qm "Quiet"', ""],
    ["cd x && git -C y commit -q -m \"$(cat <<'END'\nIn a document\n\nMore\nEND\n)\"", ""],
    ['git commit -q -m "Refused"', "the hook failed", true],
    ['git commit -q -m "Empty"; true', "nothing to commit, working tree clean"],
    ["grep 'git commit' notes", "[main 1234567] Only read"],
    ["git commit -m Amended", "[main ccccccc] Amended"],
    ["git commit -m Amended", "[main (root-commit) aaaaaaa] Amended"],
    ["git commit --amend --no-edit", "[detached HEAD bbbbbbb] Amended"],
  ];
  runs.forEach(([command, output, is_error], at) =>
    log.call(`t${at}`, "Bash", { command }).result(`t${at}`, output, { is_error })
  );
  s.write(log.path, log.text);
  assertEquals((await s.logbook.list({ long: true }))[0].digest.commits, [
    { hash: null, subject: "Quiet" },
    { hash: null, subject: "In a document" },
    { hash: "ccccccc", subject: "Amended" },
    { hash: "bbbbbbb", subject: "Amended" },
  ]);
});
