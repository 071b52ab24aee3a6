import { assert } from "@std/assert";
import { sleep } from "../../lib/base/time.ts";
import { bareEnv } from "../support/program.ts";
import { median } from "./measure.ts";

const SETTLE_MS = 12_000;
const WATCH_MS = 20_000;
const TICK_MS = 10;

/** The share of a core that a watching command takes when idle, and how soon it shows an event. */
export async function watchIdle(
  [program, ...args]: string[],
  home: string,
  addEvent: (word: string) => void,
) {
  const child = new Deno.Command(program, {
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
  const cpu = () => {
    const fields = Deno.readTextFileSync(`/proc/${child.pid}/stat`).split(") ")[1].split(" ");
    return TICK_MS * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
  };
  await sleep(SETTLE_MS);
  const before = cpu();
  await sleep(WATCH_MS);
  const percent = 100 * (cpu() - before) / WATCH_MS;

  const delays = [];
  for (let round = 0; round < 7; round++) {
    const word = crypto.randomUUID();
    const start = performance.now();
    addEvent(word);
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
