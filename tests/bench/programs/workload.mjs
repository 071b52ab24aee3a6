// What logbook's library and pi's are both given, and how both are timed.
import process from "node:process";

export const COUNT = 50_000;

export function textOf(index) {
  return `Message ${index}: ${
    "the cart total is rounded once, at the end. ".repeat(2 + index % 9)
  }`;
}

export async function timed(work) {
  const [before, start] = [process.cpuUsage(), performance.now()];
  const count = await work();
  const { user, system } = process.cpuUsage(before);
  console.log(
    JSON.stringify({ cpu: (user + system) / 1000, wall: performance.now() - start, count }),
  );
}
