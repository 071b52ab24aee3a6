/** Reading many logs of Claude Code, made or real, against peers. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { PLANTED_WORD } from "../support/corpus/truth.ts";
import { AT_WORK, busyHome, first, grow, type Home, rareSearchOf, usageOf } from "./home.ts";
import { type Contender, race, runToEnd } from "./measure.ts";
import { options } from "./options.ts";
import { built, logbook, row, scratch } from "./program.ts";
import { peers } from "./setup.ts";

const linesOf = (stdout: string) => stdout.trim().split("\n");

function command(home: Home, ...args: string[]): Contender {
  return { command: [...logbook, ...args], home: home.path };
}

function statusOf(home: Home, ...flags: string[]): Contender {
  const check = (stdout: string) => {
    for (const { id } of home.atWork) {
      assertMatch(stdout, RegExp(`^${id.slice(0, 8)}.* running `, "m"));
    }
  };
  return { ...command(home, "status", ...flags), check };
}

async function ccusageOf(home: Home): Promise<Contender> {
  const check = (stdout: string) => {
    const { inputTokens } = JSON.parse(stdout).totals;
    // On real logs, the two differ over which lines repeat a reply.
    if (options.logs) assert(inputTokens > 0);
    else assertEquals(inputTokens, home.tokens.input);
  };
  const { ccusage } = await peers();
  return { command: [ccusage, "daily", "--offline", "--json"], home: home.path, check };
}

export const benches: Record<string, () => Promise<void>> = {
  async "first-usage"() {
    const home = await busyHome();
    const [ours, theirs] = await race(
      9,
      first(usageOf(home.path, home.tokens)),
      await ccusageOf(home),
    );
    row(`First \`usage\`, ${home.label}`, ours, "ccusage", theirs, { cpu: 0.55, wall: 1, mib: 1 });
  },

  async "next-usage"() {
    const home = await busyHome();
    const usage = { ...usageOf(home.path, home.tokens), before: () => grow(home) };
    const [ours, theirs] = await race(9, usage, await ccusageOf(home));
    row(`Next \`usage\`, one session grew, ${home.label}`, ours, "ccusage", theirs, { cpu: 0.15 });
  },

  async "first-status"() {
    const home = await busyHome();
    const works = [statusOf(home), statusOf(home, "--all"), usageOf(home.path, home.tokens)];
    const [recent, all, usage] = await race(7, ...works.map(first));
    row(`First \`status\`, ${home.label}`, recent, "first `usage`", usage, { cpu: 1 });
    row(`First \`status --all\`, ${home.label}`, all, "first `usage`", usage, { cpu: 1 });
  },

  async "first-draw"() {
    const home = await busyHome();
    const watch = first({ ...command(home, "watch"), until: RegExp(`${AT_WORK} running`) });
    // A store of its own, since that of `watch` is emptied each time.
    const status = statusOf(home, "--dir", join(scratch, "warm"));
    const [ours, theirs] = await race(15, watch, status);
    const work = `First \`watch\`, until recent sessions show, ${home.label}`;
    row(work, ours, "next `status`", theirs, { cpu: 1, wall: 1 });
  },

  async "rare-word"() {
    const home = await busyHome();
    const [ours, theirs] = await race(9, rareSearchOf(home.path, home.planted), {
      command: ["rg", "-l", "-F", PLANTED_WORD, ".claude"],
      home: home.path,
      check: (stdout) => assertEquals(linesOf(stdout).length, home.planted.length),
    });
    row(`\`search\`, a rare word, ${home.label}`, ours, "`rg -l -F`", theirs, { cpu: 2 });
  },

  async regex() {
    const home = await busyHome();
    const plain = rareSearchOf(home.path, home.planted);
    const regex = {
      ...plain,
      ...command(home, "search", "--regex", `${PLANTED_WORD}\\b`, "--json"),
    };
    const [ours, theirs] = await race(9, regex, plain);
    row(`\`search --regex\` with a literal, ${home.label}`, ours, "a rare word", theirs, {
      cpu: 1.3,
    });
  },

  async "no-cache"() {
    const home = await busyHome();
    const hasTwenty = (stdout: string) => assertEquals(JSON.parse(stdout).length, 20);
    const { id } = home.atWork[0];
    const works: Record<string, (stdout: string) => void> = {
      "search -i error --limit 20": hasTwenty,
      "session list --limit 20": hasTwenty,
      "tail -n 50": (stdout) => assertEquals(linesOf(stdout).length, 50),
      [`session info ${id}`]: (stdout) => assertEquals(JSON.parse(stdout).id, id),
    };
    for (const [work, checkAnswer] of Object.entries(works)) {
      const answers = new Set<string>();
      const check = (stdout: string) => {
        checkAnswer(stdout);
        assertEquals(answers.add(stdout).size, 1);
      };
      // Each run with no cache leaves one for the run after it.
      const warm = { ...command(home, ...work.split(" "), "--json"), check };
      const [ours, next] = await race(7, first(warm), warm);
      const name = work.replace(id, "ID");
      row(`First \`${name}\`, ${home.label}`, ours, "the next", next, { cpu: 2 });
    }
  },

  async "common-word"() {
    const home = await busyHome();
    const limited = {
      ...command(home, "search", "-i", "error", "--limit", "20", "--json"),
      check(stdout: string) {
        const found = JSON.parse(stdout).map(({ snippet, match }) => snippet.slice(...match));
        assertEquals(found.map((word: string) => word.toLowerCase()), Array(20).fill("error"));
      },
    };
    // Each group of hits is headed by the command that shows its session.
    const unlimited = {
      ...command(home, "search", "-i", "error"),
      until: /logbook read[^]*error/i,
    };
    const [twenty, firstHit, rare] = await race(
      9,
      limited,
      unlimited,
      rareSearchOf(home.path, home.planted),
    );
    row(`\`search -i error --limit 20\`, ${home.label}`, twenty, "a rare word", rare, { cpu: 1.5 });
    const work = `\`search -i error\`, until the first hit, ${home.label}`;
    row(work, firstHit, "a rare word", rare, { cpu: 1.5, wall: 1.5 });
  },

  async hook() {
    const home = await busyHome();
    const input = join(scratch, "hook.json");
    const [{ id, log }] = home.atWork;
    const payload = {
      hook_event_name: "Stop",
      session_id: id,
      transcript_path: log,
      cwd: home.path,
    };
    Deno.writeTextFileSync(input, JSON.stringify(payload));
    const hook = { ...command(home, "hook"), input };
    // It exits with 0 whatever happens, so only its silence tells that it worked.
    const { stdout, report } = await runToEnd(hook);
    assertEquals([stdout, report.includes("logbook")], ["", false]);
    const [ours, floor] = await race(31, hook, {
      command: await built("empty.ts"),
      home: home.path,
    });
    row(`\`hook\`, ${home.label}`, ours, "empty program", floor, { cpu: options.npm ? 3 : 1.7 });
  },

  async statusline() {
    const home = await busyHome();
    const input = join(scratch, "statusline.json");
    const payload = {
      session_id: home.atWork[0].id,
      transcript_path: home.atWork[0].log,
      cost: { total_cost_usd: 1.25 },
      context_window: { used_percentage: 42 },
      rate_limits: { five_hour: { used_percentage: 7, resets_at: Date.now() / 1000 + 3600 } },
    };
    Deno.writeTextFileSync(input, JSON.stringify(payload));
    const statusline = {
      ...command(home, "statusline", "--json"),
      input,
      before: () => grow(home),
      check(stdout: string) {
        const { cost_usd, context_percent, limits, waiting } = JSON.parse(stdout);
        assertEquals([cost_usd, context_percent, limits.length, waiting], [1.25, 42, 1, 0]);
      },
    };
    const short = {
      ...command(home, "status", "--short"),
      before: () => grow(home),
      check: (stdout: string) => assertEquals(stdout, `${AT_WORK} running\n`),
    };
    const empty = { command: await built("empty.ts"), home: home.path };
    const [line, counts, floor] = await race(31, statusline, short, empty);
    row(`\`statusline\`, ${home.label}`, line, "empty program", floor, {
      cpu: options.npm ? 3.6 : 3,
    });
    row(`\`status --short\`, ${home.label}`, counts, "empty program", floor, { cpu: 3 });
  },

  async tail() {
    const home = await busyHome();
    const check = (stdout: string) => assertEquals(linesOf(stdout).length, 50);
    const [ours, status] = await race(
      15,
      { ...command(home, "tail", "-n", "50"), check },
      statusOf(home),
    );
    row(`\`tail -n 50\`, ${home.label}`, ours, "next `status`", status, { cpu: 2 });
  },
};
