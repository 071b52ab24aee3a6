/** A seeded home with forks, branches, compactions, subagents and archives, whose costs are known. */
import { join } from "@std/path";
import { ClaudeLog, reply, seeded, user } from "./builders.ts";
import { backdate, DAY, jsonLines, type Scratch } from "./scratch.ts";

/** By id. `cost` is what the session itself spent, in dollars. */
export type Truth = Map<string, { source: string; parent?: string; cost: number }>;

const MINUTE = 60_000;

class Home {
  readonly truth: Truth = new Map();
  readonly random;
  #prompts = 0;

  constructor(readonly s: Scratch, seed: number) {
    this.random = seeded(seed);
  }

  add(id: string, source: string, parent?: string): void {
    this.truth.set(id, { source, parent, cost: 0 });
  }

  /** The output tokens of one more reply, which cost a cent each. */
  spend(id: string): number {
    const tokens = 1 + this.random(200);
    this.truth.get(id).cost += tokens / 100;
    return tokens;
  }

  prompt(): string {
    const rest = ["", "\nand a second line", " that goes on".repeat(9)][this.random(3)];
    return `prompt ${++this.#prompts}${rest}`;
  }

  /** From one to three. */
  few(): number[] {
    return Array.from({ length: 1 + this.random(3) }, (_, at) => at);
  }

  /** Writes a log that was last changed when it began. */
  write(path: string, text: string, start: number): string {
    const written = this.s.write(path, text);
    backdate(written, (Date.now() - start) / DAY);
    return written;
  }
}

export async function fillHome(s: Scratch, seed: number): Promise<Truth> {
  const home = new Home(s, seed);
  s.write(join(s.dir, "prices.json"), '{"cent": {"input": 0, "output": 10000}}');
  const originals = [claudeSessions(home), codexSessions(home), piSessions(home)];
  await ownSessions(home);
  await s.logbook.archive();
  Deno.removeSync(originals[seed % originals.length]);
  return home.truth;
}

function claudeSessions(home: Home): string {
  const spending = (id: string) => ({ model: "cent", usage: { output_tokens: home.spend(id) } });
  const work = (log: ClaudeLog, id = log.id) => {
    for (const _ of home.few()) {
      log.user(home.prompt());
      for (const at of home.few()) {
        const call = `${id}-call-${log.lines.length}-${at}`;
        log.call(call, "Bash", {}, spending(id)).result(call);
      }
      log.reply("Done", spending(id));
    }
    return log;
  };
  const begin = (id: string, start: number, parent?: string) => {
    home.add(id, "claude-code", parent);
    return new ClaudeLog(id, "/shop", start);
  };

  const original = work(begin("claude-first", Date.now() - 9 * DAY));
  const fork = begin("claude-fork", Date.now() - 5 * MINUTE);
  const mark = home.random(2) ? { requestSessionId: original.id } : {};
  fork.lines.push(...original.lines.map((line) => ({ ...line, sessionId: fork.id, ...mark })));
  for (const log of [original, fork]) {
    const branchPoint = log.lines.at(-1).uuid;
    work(log).user(home.prompt(), { parentUuid: branchPoint }).reply("Again", spending(log.id));
    log.line({ type: "system", subtype: "compact_boundary", parentUuid: null })
      .user("The summary", { isCompactSummary: true });
    const helper = begin(`agent-of-${log.id}`, log.start + 100, log.id);
    for (const line of work(helper).lines) line.sessionId = log.id;
    home.write(log.path.replace(".jsonl", `/subagents/${helper.id}.jsonl`), helper.text, log.start);
    // One subagent's replies are echoed too. Another's are only echoed, and so are the parent's.
    const unlogged = work(new ClaudeLog(`unlogged-${log.id}`), log.id);
    for (const message of [...helper.lines, ...unlogged.lines]) {
      log.line({ type: "progress", data: { message } });
    }
    work(log);
  }
  if (home.random(2)) fork.user(home.prompt());
  if (home.random(2)) fork.line({ type: "custom-title", customTitle: "A name", uuid: undefined });
  home.write(fork.path, fork.text, fork.start);
  return home.write(original.path, original.text, original.start);
}

/** An old Codex gives the lines that a fork copies the time of the fork. */
function codexSessions(home: Home): string {
  const event = (type: string, more = {}) => ({ type: "event_msg", payload: { type, ...more } });
  const header = (id: string, more = {}) => ({ type: "session_meta", payload: { id, ...more } });
  let output_tokens = 0;
  const work = (id: string) =>
    home.few().flatMap(() => [
      event("task_started"),
      { type: "turn_context", payload: { model: "cent" } },
      event("user_message", { message: home.prompt() }),
      ...home.few().flatMap(() => {
        const last_token_usage = { output_tokens: home.spend(id) };
        output_tokens += last_token_usage.output_tokens;
        const info = { last_token_usage, total_token_usage: { output_tokens } };
        return [event("agent_message", { message: "Done" }), event("token_count", { info })];
      }),
      event("task_complete"),
    ]);
  const write = (id: string, start: number, meta, copied = []) => {
    home.add(id, "codex", meta.parent_thread_id);
    const records = [header(id, meta), ...copied, ...work(id)];
    const lines = records.map((record, at) => {
      const timestamp = new Date(start + 1000 * Math.max(0, at - copied.length)).toISOString();
      return { timestamp, ...record };
    });
    const path = home.write(`.codex/sessions/rollout-${id}.jsonl`, jsonLines(...lines), start);
    return { path, records };
  };
  const { path, records } = write("codex-first", Date.now() - 20 * DAY, {});
  write("codex-fork", Date.now() - 9 * MINUTE, { forked_from_id: "codex-first" }, records);
  write("codex-child", Date.now() - 8 * MINUTE, { parent_thread_id: "codex-fork" });
  write("codex-grandchild", Date.now() - 7 * MINUTE, { parent_thread_id: "codex-child" });
  return path;
}

function piSessions(home: Home): string {
  const entries = [];
  const write = (id: string, start: number, more = {}) => {
    home.add(id, "pi");
    const timestamp = new Date(start).toISOString();
    const say = (message) => {
      const parentId = entries.at(-1)?.id ?? null;
      entries.push({ type: "message", id: `e${entries.length}`, parentId, timestamp, message });
    };
    for (const _ of home.few()) {
      say({ role: "user", content: home.prompt() });
      const usage = { input: 0, output: home.spend(id) };
      say({ role: "assistant", content: [{ type: "text", text: "Done" }], model: "cent", usage });
    }
    const header = { type: "session", version: 3, id, timestamp, cwd: "/shop", ...more };
    const path = `.pi/agent/sessions/--shop--/2026-01-01T00-00-00-000Z_${id}.jsonl`;
    return home.write(path, jsonLines(header, ...entries), start);
  };
  const parentSession = write("pi-first", Date.now() - 5 * DAY);
  write("pi-fork", Date.now() - 3 * MINUTE, { parentSession });
  return parentSession;
}

async function ownSessions(home: Home): Promise<void> {
  const work = async (session, parent?: string) => {
    home.add(session.id, "logbook", parent);
    for (const _ of [0, ...home.few()]) {
      const usage = { output: home.spend(session.id) };
      await session.record([user(home.prompt()), reply("Done", { model: "cent", usage })]);
      if (home.random(4) === 0) await session.fork(null);
    }
    await session.compact(() => "The summary", { keepTokens: 0 });
    return session;
  };
  const logbook = home.s.open({ sync: false });
  const first = await work(await logbook.create({ id: "own-first" }));
  await (await work(await first.clone({ id: "own-clone" }))).ask("May I?");
  for (const parent of ["own-first", "claude-fork"]) {
    await work(await logbook.create({ id: `child-of-${parent}`, parent }), parent);
  }
}
