/** What people come to logbook for, from start to finish. Each way to install has to do it. */
import { assert, assertEquals, assertObjectMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { ClaudeLog } from "../support/builders.ts";
import { backdate, filesIn, type Scratch, until } from "../support/scratch.ts";

/** `path` is that of the installed command. */
export async function doMainJob(s: Scratch, path: string): Promise<void> {
  const logbook = new InstalledCommand(s, path);
  await logbook.ok("session", "new", "--id", "cart-fix", "--agent", "fixer");
  await logbook.ok("session", "append", "cart-fix", "--role", "user", "Fix the cart total");
  await reviewPlan(logbook);
  await answerQuestion(logbook);
  await saveTranscript(s, logbook);
  const log = await readAnotherAgent(s, logbook);
  await sweep(s, logbook);
  assert(existsSync(log));
}

class InstalledCommand {
  constructor(readonly s: Scratch, readonly path: string) {}

  start(...args: string[]) {
    return this.s.start(args, {}, [this.path]);
  }

  async ok(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.start(...args).finish();
    assertEquals(code, 0, `logbook ${args.join(" ")}: ${stderr}`);
    return stdout;
  }

  async json(...args: string[]) {
    return JSON.parse(await this.ok(...args, "--json"));
  }

  nextInInbox() {
    return until(async () => (await this.json("inbox"))[0]);
  }
}

async function reviewPlan(logbook: InstalledCommand): Promise<void> {
  await logbook.ok("plan", "write", "cart-fix", "Round once, at the end.");
  const agent = logbook.start("plan", "ready", "cart-fix", "--wait", "--json");
  assertObjectMatch(await logbook.nextInInbox(), { session: "cart-fix", kind: "plan" });
  const [row] = await logbook.json("status");
  assertObjectMatch(row, { id: "cart-fix", agent: "fixer", phase: "waiting" });

  await logbook.ok("plan", "approve", "cart-fix", "Go ahead");
  const { code, stdout } = await agent.finish();
  assertEquals(code, 0);
  assertObjectMatch(JSON.parse(stdout), { state: "approved", comment: "Go ahead" });
  assertEquals(await logbook.json("inbox"), []);
}

async function answerQuestion(logbook: InstalledCommand): Promise<void> {
  const agent = logbook.start("ask", "cart-fix", "Which currency?", "--wait");
  assertObjectMatch(await logbook.nextInInbox(), { kind: "question", text: "Which currency?" });
  await logbook.ok("answer", "cart-fix", "Euros");
  const { code, stdout } = await agent.finish();
  assertEquals([code, stdout.trimEnd()], [0, "Euros"]);
}

async function saveTranscript(s: Scratch, logbook: InstalledCommand): Promise<void> {
  await logbook.ok("session", "append", "cart-fix", "--role", "assistant", "It rounds once now.");
  Deno.mkdirSync(join(s.cwd, ".agents"));
  const { path } = await logbook.json("transcript", "save", "cart-fix");
  assertEquals(JSON.parse(Deno.readTextFileSync(path)).messages, [
    { role: "user", text: "Fix the cart total" },
    { role: "assistant", text: "It rounds once now." },
  ]);
  const page = await logbook.ok("transcript", "export", "cart-fix", "--format", "html");
  assertStringIncludes(page, "<p>It rounds once now.</p>");
}

/** Gives the path of the agent's log. */
async function readAnotherAgent(s: Scratch, logbook: InstalledCommand): Promise<string> {
  const log = new ClaudeLog("coupons").user("Why do coupons never expire?")
    .reply("They have no end date.", { usage: { input_tokens: 1000, output_tokens: 200 } });
  const path = s.write(log.path, log.text);

  // This model costs $3 for a million tokens in, and $15 for a million out.
  const { total } = await logbook.json("usage");
  assertObjectMatch(total, { input: 1000, output: 200, cost_usd: 0.006 });
  const hits = await logbook.json("search", "end date");
  assertEquals(hits.map(({ source, session, snippet }) => [source, session, snippet]), [
    ["claude-code", "coupons", "They have no end date."],
  ]);
  return path;
}

async function sweep(s: Scratch, logbook: InstalledCommand): Promise<void> {
  const old = await s.daysAgo(60).create({ id: "long-done" });
  await old.end();
  for (const path of filesIn(join(s.dir, "sessions", "long-done"))) backdate(path, 60);
  await logbook.ok("sweep", "--sessions", "30d");
  const left = await logbook.json("session", "list");
  assertEquals(left.map(({ id }) => id).sort(), ["cart-fix", "coupons"]);
  assertEquals((await logbook.json("check")).problems, []);
}
