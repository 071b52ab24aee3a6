// What logbook's library and pi's are both given, and how both are timed.
import { readdirSync, readFileSync } from "node:fs";

export const COUNT = 50_000;

export function textOf(index) {
  return `Message ${index}: ${
    "the cart total is rounded once, at the end. ".repeat(2 + index % 9)
  }`;
}

/** Milliseconds of CPU in all threads so far. The offline runtime has no `process.cpuUsage`. */
function cpuTime() {
  const ofThread = (id) => parseInt(readFileSync(`/proc/self/task/${id}/schedstat`, "utf8"));
  return readdirSync("/proc/self/task").reduce((sum, id) => sum + ofThread(id), 0) / 1e6;
}

export async function timed(work) {
  const [before, start] = [cpuTime(), performance.now()];
  const count = await work();
  const wall = performance.now() - start;
  console.log(JSON.stringify({ cpu: cpuTime() - before, wall, count }));
}
