/** A scratch home with a copy of many logs, made or real, in which a few agents are at work. */
import { assert, assertEquals } from "@std/assert";
import { existsSync, walkSync } from "@std/fs";
import { basename, join, resolve } from "@std/path";
import { PLANTED_WORD, type Tokens } from "../support/corpus/truth.ts";
import { type Contender, runToEnd } from "./measure.ts";
import { options } from "./options.ts";
import { logbook, scratch, wipe } from "./program.ts";
import { corpus, run } from "./setup.ts";

export const AT_WORK = 5;
const NEWLINE = 10;
const SESSION_LOG = /\/projects\/[^/]+\/[0-9a-f-]{36}\.jsonl$/;

export interface Home {
  path: string;
  /** Says which logs these are, in a row. */
  label: string;
  /** The sessions that were given a prompt just now. */
  atWork: { id: string; log: string }[];
  /** The sessions that hold `PLANTED_WORD`. */
  planted: string[];
  tokens: Tokens;
}

/** The logs of `--logs`, or else 1,000 made sessions in 1 GB. The originals are only read. */
export async function busyHome(): Promise<Home> {
  const made = options.logs ? undefined : await corpus(1000, 1000);
  const logs = await copyLogs(made?.home ?? resolve(options.logs));
  const sessions = logs.filter((log) => SESSION_LOG.test(log));
  assert(sessions.length >= AT_WORK, `Cannot use --logs: it needs ${AT_WORK} sessions or more`);
  const megabytes = logs.reduce((sum, log) => sum + Deno.statSync(log).size, 0) / 1e6;

  const planted = made ? Object.keys(made.truth.planted.sessions) : plantWord(sessions);
  const atWork = Array.from({ length: AT_WORK }, (_, at) => {
    const log = sessions[Math.floor(at * sessions.length / AT_WORK)];
    addLine(log, "user", { role: "user", content: "Carry on" });
    return { id: basename(log, ".jsonl"), log };
  });

  const size = `${sessions.length.toLocaleString("en")} sessions, ${Math.round(megabytes)} MB`;
  return {
    path: scratch,
    label: `${made ? "made" : "real"} logs (${size})`,
    atWork,
    planted,
    tokens: made?.truth.tokens ?? await tokensWithoutCache(),
  };
}

async function copyLogs(home: string): Promise<string[]> {
  const [from, to] = [home, scratch].map((folder) => join(folder, ".claude/projects"));
  assert(existsSync(from), `Cannot use --logs: there is no ${from}`);
  Deno.mkdirSync(join(scratch, ".claude"));
  // Links are followed, so that nothing written to the copy can reach an original.
  await run(["cp", "--recursive", "--dereference", "--preserve=timestamps", from, to]);
  await run(["chmod", "--recursive", "u+w", to]);
  // Otherwise the system would write the copy out during the first samples.
  await run(["sync", "--file-system", to]);
  return [...walkSync(to, { exts: [".jsonl"] })].map(({ path }) => path).sort();
}

/** No word is known to be rare in real logs, so 1% of them get one, as the made logs have. */
function plantWord(sessions: string[]): string[] {
  const chosen = sessions.filter((_, at) => at % 100 === 1);
  for (const log of chosen) {
    const modified = Deno.statSync(log).mtime!;
    const content = [{ type: "text", text: `See ${PLANTED_WORD} for details.` }];
    addLine(
      log,
      "assistant",
      { id: crypto.randomUUID(), content, stop_reason: "end_turn" },
      modified,
    );
    Deno.utimeSync(log, modified, modified);
  }
  return chosen.map((log) => basename(log, ".jsonl")).sort();
}

/** Real logs come with no truth, so every later answer must agree with this one. */
async function tokensWithoutCache(): Promise<Tokens> {
  const { stdout } = await runToEnd({ command: [...logbook, "usage", "--json"], home: scratch });
  wipe(join(scratch, ".local"));
  return tokensIn(stdout);
}

function tokensIn(stdout: string): Tokens {
  const { input, output, cache_read, cache_write } = JSON.parse(stdout).total;
  return { input, output, cacheRead: cache_read, cacheCreation: cache_write };
}

/** Adds a reply of one token to a session that is at work. By default, its turn goes on. */
export function grow(home: Home, text = "Still at it", stopReason = "tool_use"): void {
  addLine(home.atWork[0].log, "assistant", {
    id: crypto.randomUUID(),
    model: "claude-sonnet-4-5",
    content: [{ type: "text", text }],
    stop_reason: stopReason,
    usage: { output_tokens: 1 },
  });
  home.tokens.output++;
}

function addLine(log: string, type: string, message: unknown, time = new Date()): void {
  const line = { type, uuid: crypto.randomUUID(), timestamp: time.toISOString(), message };
  const isTorn = Deno.readFileSync(log).at(-1) !== NEWLINE;
  Deno.writeTextFileSync(log, `${isTorn ? "\n" : ""}${JSON.stringify(line)}\n`, { append: true });
}

export function usageOf(home: string, tokens: Tokens): Contender {
  const check = (stdout: string) => assertEquals(tokensIn(stdout), tokens);
  return { command: [...logbook, "usage", "--json"], home, check };
}

export function rareSearchOf(home: string, planted: string[]): Contender {
  const check = (stdout: string) =>
    assertEquals(JSON.parse(stdout).map(({ session }) => session).sort(), planted);
  return { command: [...logbook, "search", PLANTED_WORD, "--json"], home, check };
}

/** The same work with no store, and so no cache. */
export function first(contender: Contender): Contender {
  return {
    ...contender,
    before() {
      wipe(join(contender.home, ".local"));
      return contender.before?.();
    },
  };
}
