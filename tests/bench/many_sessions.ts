/** The work on many sessions that needs made logs, and the library against pi's. */
import { assert, assertEquals } from "@std/assert";
import { dirname, join } from "@std/path";
import { openLogbook } from "../../lib/mod.ts";
import { ClaudeLog } from "../support/builders.ts";
import { busyHome, first, grow, rareSearchOf, usageOf } from "./home.ts";
import { screenIdle, watchIdle } from "./idle.ts";
import { type Contender, describe, race } from "./measure.ts";
import { options } from "./options.ts";
import { built, limitRow, logbook, row, scratch, wipe } from "./program.ts";
import { type Corpus, corpus, peers, piCorpus } from "./setup.ts";

const usageIn = ({ home, truth }: Corpus) => usageOf(home, truth.tokens);
const searchIn = ({ home, truth }: Corpus) =>
  rareSearchOf(home, Object.keys(truth.planted.sessions));

const lengthIs = (length: number) => (stdout: string) =>
  assertEquals(JSON.parse(stdout).length, length);
const countIs = (count: number) => (stdout: string) =>
  assertEquals(JSON.parse(stdout).count, count);

/** The corpus is old, so one session is given fresh activity: that is the row to check. */
function statusIn({ home, truth }: Corpus): Contender {
  const id = Object.keys(truth.bySession).find((id) => !truth.bySession[id].parent)!;
  const before = async () => {
    const session = await openLogbook({ env: { HOME: home }, cwd: home }).session(id);
    await session.set({ name: "today's work" });
  };
  const check = (stdout: string) => {
    const [, row, ...rest] = stdout.trim().split("\n").map((line) => line.split(/ +/));
    assertEquals([row[0], Number(row[5]), rest], [
      id.slice(0, 8),
      truth.bySession[id].toolCalls,
      [],
    ]);
  };
  return { command: [...logbook, "status"], home, before, check };
}

/** Every session began before any ended, and has a hit from then, so a search must read them all. */
function longLivedSearch(count: number): Contender {
  const home = join(scratch, `${count}`);
  const start = Date.now() - 3_600_000;
  for (let at = 0; at < count; at++) {
    const log = new ClaudeLog(crypto.randomUUID(), "/shop", start + 10 * at)
      .user("a coupon").reply("the coupon")
      .user("thanks", { timestamp: new Date(start + 1_800_000 + at).toISOString() });
    Deno.mkdirSync(dirname(join(home, log.path)), { recursive: true });
    Deno.writeTextFileSync(join(home, log.path), log.text);
  }
  const command = [...logbook, "search", "coupon", "--limit", "20", "--json"];
  return { command, home, check: lengthIs(20) };
}

export const benches: Record<string, () => Promise<void>> = {
  async "next-status"() {
    const many = await corpus(10_000, 200);
    const floor = {
      command: await built(options.npm ? "list_and_stat.mjs" : "list_and_stat.ts"),
      home: many.home,
      check: (stdout: string) =>
        assertEquals(Number(stdout), Object.keys(many.truth.bySession).length),
    };
    const [ours, theirs] = await race(11, statusIn(many), floor);
    row("Next `status`, 10,000 sessions", ours, "list and stat", theirs, { cpu: 2.5 });
  },

  async "long-lived"() {
    const [many, few] = await race(3, longLivedSearch(10_000), longLivedSearch(1000));
    row("`search --limit 20`, 10,000 long-lived sessions", many, "1,000", few, { cpu: 10 });
  },

  async append() {
    const appendTo = async (length: number): Promise<Contender> => {
      const session = await openLogbook({ env: { HOME: scratch } }).create({ id: `of-${length}` });
      await session.record(
        Array.from({ length }, () => ({ type: "message", role: "user", content: "hello" })),
      );
      const check = (stdout: string) => assert(/^[0-9a-f]{16}\n$/.test(stdout));
      return {
        command: [...logbook, "session", "append", session.id, "--role", "user", "hello"],
        home: scratch,
        check,
      };
    };
    const empty = { command: await built("empty.ts"), home: scratch };
    const [short, long, floor] = await race(41, await appendTo(10), await appendTo(100_000), empty);
    row("`session append`", short, "empty program", floor, { cpu: 2 });
    row("`session append` at 100,000 messages", long, "at 10", short, { cpu: 1.15 });
  },

  async library() {
    const { pi } = await peers();
    const library = await built("library.ts");
    const both = (task: string, fresh: boolean) =>
      [library, pi].map((program, at): Contender => {
        const dir = join(scratch, `library-${at}`);
        return {
          command: [...program, task, dir],
          home: scratch,
          selfTimed: true,
          check: countIs(50_000),
          before: () => fresh && wipe(dir),
        };
      });
    const [appended, piAppended] = await race(9, ...both("append", true));
    row("Library: append 50,000", appended, "pi", piAppended, { cpu: 1 });
    const [opened, piOpened] = await race(15, ...both("open", false));
    row("Library: open 50,000", opened, "pi", piOpened, { cpu: 1 });
  },

  async list() {
    const { pi } = await peers();
    const home = await piCorpus();
    const ours = {
      command: [...logbook, "session", "list", "--json"],
      home,
      check: lengthIs(1000),
    };
    const [listed, theirs] = await race(7, ours, {
      command: [...pi, "list"],
      home,
      selfTimed: true,
      check: countIs(1000),
    });
    row("Next `session list`, 1,000 sessions", listed, "pi", theirs, { cpu: 0.07 });
  },

  async memory() {
    const one = await corpus(1, 2000);
    for (
      const [name, contender] of Object.entries({
        status: statusIn(one),
        usage: usageIn(one),
        search: searchIn(one),
      })
    ) {
      const [ours] = await race(3, first(contender));
      limitRow(`First \`${name}\`, one 2 GB session`, describe(ours), "200 MiB", ours.mib < 200);
    }
  },

  async idle() {
    const home = await busyHome();
    for (const args of [["tail", "-f"], ["status", "--watch"]]) {
      const { percent, delay, worst } = await watchIdle(
        [...logbook, ...args],
        home.path,
        (word) => grow(home, word, "end_turn"),
      );
      const figures = `${percent.toFixed(1)}% of a core; shown in ${
        Math.round(delay)
      } ms, at worst ${Math.round(worst)}`;
      limitRow(`\`${args.join(" ")}\`, idle`, figures, "2%, 500 ms", percent < 2 && worst < 500);
    }
  },

  async screen() {
    const { home } = await corpus(10_000, 200);
    const { percent, asked, died } = await screenIdle(logbook, home, scratch);
    const figures = `${percent.toFixed(1)}% of a core; tells of a question in at worst ${
      Math.round(asked)
    } ms, of a death in ${Math.round(died)}`;
    const isMet = percent < 2 && Math.max(asked, died) < 1000;
    limitRow("`watch`, 10,000 sessions, idle", figures, "2%, 1 s", isMet);
  },

  async growth() {
    const sizes = [await corpus(1000, 1000), await corpus(10_000, 10_000)];
    const works: Record<string, (size: Corpus) => Contender> = {
      "First `usage`": (size) => first(usageIn(size)),
      "Next `usage`": usageIn,
      "First `status`": (size) => first(statusIn(size)),
      "Next `status`": statusIn,
      "`search`": searchIn,
    };
    for (const [work, contender] of Object.entries(works)) {
      const [small, large] = await race(3, ...sizes.map(contender));
      console.log(
        `| ${work} | ${describe(small)} | ${describe(large)} | ${
          (large.cpu / small.cpu).toFixed(1)
        } |`,
      );
    }
  },
};
