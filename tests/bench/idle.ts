import { assert } from "@std/assert";
import { sleep } from "../../lib/base/time.ts";
import { openLogbook } from "../../lib/mod.ts";
import { bareEnv } from "../support/program.ts";
import { Tmux } from "../support/tmux.ts";
import { median } from "./measure.ts";

const SETTLE_MS = 12_000;
/** Long enough to take in the scans that make up for lost events. */
const IDLE_MS = 120_000;
const AGENTS = 5;
const TICK_MS = 10;

/** The share of a core that a process and its finished children take, once it has settled. */
async function idlePercent(pid: number): Promise<number> {
  const cpu = () => {
    const fields = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1].split(" ");
    return TICK_MS * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
  };
  await sleep(SETTLE_MS);
  const before = cpu();
  await sleep(IDLE_MS);
  return 100 * (cpu() - before) / IDLE_MS;
}

/** The share of a core that a watching command takes when idle, and how soon it shows an event. */
export async function watchIdle(
  [program, ...args]: string[],
  home: string,
  addEvent: (word: string) => void,
) {
  await using child = new Deno.Command(program, {
    args,
    env: bareEnv(home),
    clearEnv: true,
    cwd: home,
    stdout: "piped",
  }).spawn();
  let shown = "";
  const reading = (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) shown += text;
  })();
  const percent = await idlePercent(child.pid);

  const delays = [];
  for (let round = 0; round < 7; round++) {
    const word = crypto.randomUUID();
    addEvent(word);
    const start = performance.now();
    while (!shown.includes(word)) {
      assert(performance.now() - start < 10_000, "the event never showed");
      await sleep(2);
    }
    delays.push(performance.now() - start);
    await sleep(130 * round);
  }
  child.kill();
  await Promise.all([child.status, reading]);
  return { percent, delay: median(delays), worst: Math.max(...delays) };
}

/** The same for the live screen in tmux, with live agents that each ask or are killed in turn. */
export async function screenIdle([program, ...args]: string[], home: string, dir: string) {
  const env = { ...bareEnv(home), LOGBOOK_DIR: dir };
  const logbook = openLogbook({ env, cwd: home });
  const agents = Array.from({ length: AGENTS }, () =>
    new Deno.Command(program, {
      args: [...args, "run", "--", "cat"],
      env,
      clearEnv: true,
      cwd: home,
      stdin: "piped",
      stderr: "null",
    }).spawn());
  const asker = await logbook.create();
  await using tmux = await Tmux.start(dir, env, `exec ${[program, ...args].join(" ")} watch`);
  await tmux.shows(`${AGENTS} running`);
  const percent = await idlePercent(Number(await tmux.format("pane_pid")));

  const delayOf = async (change: () => unknown, text: string) => {
    await sleep(500 + 500 * Math.random());
    await change();
    const start = performance.now();
    await tmux.shows(text);
    return performance.now() - start;
  };
  const worst = { asked: 0, died: 0 };
  for (const [at, agent] of agents.entries()) {
    const asked = await delayOf(() => asker.ask("Go on?"), "1 waiting");
    await asker.answer("Yes");
    const kill = () => {
      agent.kill("SIGKILL");
      return agent.stdin.close();
    };
    const died = await delayOf(kill, `${at + 1} lost`);
    worst.asked = Math.max(worst.asked, asked);
    worst.died = Math.max(worst.died, died);
  }
  return { percent, ...worst };
}
