/** One long session of logbook's own, against a short one. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { openLogbook, type Session } from "../../lib/mod.ts";
import { bareEnv } from "../support/program.ts";
import { type Contender, describe, median, race, sample } from "./measure.ts";
import { built, limitRow, logbook, row, scratch, wipe } from "./program.ts";

const MESSAGE_BYTES = Number(Deno.env.get("BENCH_MESSAGE_BYTES") ?? 10_000);
const PROSE = "The cart total is rounded once, after the tax is added to each of its lines.\n";
const STORE = join(scratch, ".local", "share", "logbook");

const open = () => openLogbook({ env: { HOME: scratch }, cwd: scratch, sync: false });
const command = (...args: string[]) => ({ command: [...logbook, ...args], home: scratch });

/** Prompts, calls, results and replies in turn, each with a key, and then one short prompt. */
async function sessionOf(id: string, megabytes: number): Promise<Session> {
  const session = await open().create({ id });
  const text = PROSE.repeat(MESSAGE_BYTES / PROSE.length);
  const steps = Math.ceil(megabytes * 1e6 / (4 * MESSAGE_BYTES));
  for (let step = 0; step < steps; step++) {
    const call = `call-${step}`;
    const messages = [
      { role: "user", content: text },
      {
        role: "assistant",
        content: [{ type: "tool_use", id: call, name: "Write", input: { text } }],
      },
      { role: "tool_result", content: [{ type: "tool_result", tool_use_id: call, content: text }] },
      { role: "assistant", content: text, usage: { output: 1, cost_usd: 0.001 } },
    ];
    await session.record(
      messages.map((message, at) => ({ type: "message", key: `${step}-${at}`, ...message })),
    );
  }
  await session.append({ role: "user", content: "Go on" });
  return session;
}

/** Sends the output to a counter, so that the benchmark does not have to hold it. */
function printing(atLeast: number, ...args: string[]): Contender {
  return {
    command: ["bash", "-c", 'set -o pipefail; "$@" | wc -c', "count", ...logbook, ...args],
    home: scratch,
    check: (stdout) => assert(Number(stdout) >= atLeast, stdout),
  };
}

export const benches: Record<string, () => Promise<void>> = {
  async loop() {
    const sessions = [await sessionOf("long", 500), await sessionOf("short", 0.04)];
    for (const session of sessions) await session.compact(() => "A summary");
    const library = await built("messages.ts");
    const prints = (pattern: RegExp) => (stdout: string) => assert(pattern.test(stdout), stdout);
    // Each sample needs arguments of its own.
    const fresh = (args: () => string[], check: RegExp): Contender => ({
      get command() {
        return [...logbook, ...args()];
      },
      home: scratch,
      check: prints(check),
    });
    const works: Record<string, (session: Session) => Contender> = {
      "`session show`, a short path": ({ id }) => ({
        ...command("session", "show", id),
        check: prints(/A summary[^]*Go on/),
      }),
      "`messages()`, a short path": ({ id }) => ({
        command: [...library, id],
        home: scratch,
        check: prints(/^2\n$/),
      }),
      "`session append --key`": ({ id }) =>
        fresh(
          () => ["session", "append", id, "--role", "user", "hi", "--key", crypto.randomUUID()],
          /^\w{16}\n$/,
        ),
      "`session has`": ({ id }) => command("session", "has", id, "0-3"),
      "`session take`": (session) => ({
        ...command("session", "take", session.id),
        before: () => session.send("next"),
        check: prints(/^next\n$/),
      }),
      "`answer`": (session) => ({
        ...command("answer", session.id, "Euros"),
        before: () => session.ask("Which?"),
      }),
      "`ask`": ({ id }) => ({ ...command("ask", id, "Which?"), check: prints(/^q\d+\n$/) }),
      "`plan write`": ({ id }) =>
        fresh(() => ["plan", "write", id, crypto.randomUUID()], /\.md\n$/),
    };
    for (const [work, contender] of Object.entries(works)) {
      const [long, short] = await race(15, ...sessions.map(contender));
      row(`${work}, 500 MB`, long, "at 40 KB", short, { cpu: 1.5 });
    }
    const [cold] = await race(3, {
      ...works["`session has`"](sessions[0]),
      before: () => wipe(join(STORE, "cache")),
    });
    console.log(`| First \`session has\`, 500 MB | ${describe(cold)} | | | | | |`);
  },

  async writers() {
    const session = await sessionOf("shared", 50);
    const keys = Array.from({ length: 40 }, (_, at) => `writer-${at}`);
    const start = performance.now();
    const results = await Promise.allSettled(
      keys.map((key) =>
        sample(command("session", "append", "shared", "--role", "user", key, "--key", key))
      ),
    );
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const done = results.filter(({ status }) => status === "fulfilled").length;
    for (const [at, key] of keys.entries()) {
      assertEquals(await session.has(key), results[at].status === "fulfilled");
    }
    limitRow(
      "40 keyed writers at once, 50 MB, no cache",
      `${done} succeed, in ${seconds} s`,
      "all",
      done === 40,
    );
  },

  async whole() {
    const session = await sessionOf("long", 500);
    const { size } = Deno.statSync(session.path);
    const reset = () => {
      Deno.truncateSync(session.path, size);
      for (const path of ["cache", "sessions/copy"]) wipe(join(STORE, path));
      wipe(join(scratch, ".agents"));
    };
    const works: Record<string, Contender> = {
      "session show": printing(480e6, "session", "show", "long"),
      "session show --json": printing(480e6, "session", "show", "long", "--json"),
      "session tree": printing(1e6, "session", "tree", "long"),
      "transcript export": printing(480e6, "transcript", "export", "long"),
      "transcript export --format html": printing(
        480e6,
        "transcript",
        "export",
        "long",
        "--format",
        "html",
      ),
      "session clone": {
        ...command("session", "clone", "long", "--id", "copy"),
        check: () => assert(Deno.statSync(join(STORE, "sessions/copy/events.jsonl")).size > 480e6),
      },
      "session compact --with": printing(17, "session", "compact", "long", "--with", "wc -c"),
      "transcript save": {
        ...command("transcript", "save", "long", "--agents-dir", ".agents"),
        check: (path) => assert(Deno.statSync(path.trim()).size > 240e6),
      },
    };
    for (const [work, contender] of Object.entries(works)) {
      const ours = await sample({ ...contender, before: reset });
      limitRow(`\`${work}\`, 500 MB`, describe(ours), "200 MiB", ours.mib < 200);
    }
  },

  async pages() {
    await sessionOf("long", 200);
    const [program, ...args] = [...logbook, "mcp", "--all-projects"];
    const client = new Client({ name: "bench", version: "1" });
    await client.connect(
      new StdioClientTransport({ command: program, args, env: bareEnv(scratch), cwd: scratch }),
    );
    const times: number[] = [];
    for (let offset = 0; times.length < 21;) {
      const start = performance.now();
      const { content } = await client.callTool({
        name: "read_session",
        arguments: { session: "long", offset },
      });
      times.push(performance.now() - start);
      offset = Number(/offset (\d+)\.$/.exec(content[0].text)![1]);
    }
    await client.close();
    const [first, later] = [times[0], median(times.slice(1))];
    const figures = `${Math.round(later)} ms; the first ${Math.round(first)}`;
    limitRow(
      "A later page of `read_session`, 200 MB",
      figures,
      "1% of the first",
      later < first / 100,
    );
  },

  async questions() {
    const withOpen = (count: number): Contender => {
      const dir = join(scratch, `${count}`);
      const time = new Date().toISOString();
      const events = Array.from(
        { length: count },
        (_, at) => ({ type: "question", id: `q${at}`, text: "Which?" }),
      );
      const lines = [{ type: "session", format: 1, id: "asks" }, ...events]
        .map((event, at) => `${JSON.stringify({ seq: at + 1, time, active: null, ...event })}\n`);
      Deno.mkdirSync(join(dir, "sessions/asks"), { recursive: true });
      Deno.writeTextFileSync(join(dir, "sessions/asks/events.jsonl"), lines.join(""));
      return {
        ...command("status", "--dir", dir),
        before: () => wipe(join(dir, "cache")),
        check: (stdout) => assert(stdout.includes("waiting")),
      };
    };
    const [many, few] = await race(7, withOpen(20_000), withOpen(2000));
    row("First `status`, 20,000 open questions", many, "at 2,000", few, { cpu: 10 });
  },
};
