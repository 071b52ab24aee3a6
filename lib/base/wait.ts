import { TimeoutError } from "./errors.ts";
import { Pacer } from "./pacer.ts";
import { formatAge, sleep } from "./time.ts";

/** How long to wait, and a way to stop. By default a wait has no end. */
export type WaitOptions = { timeoutMs?: number; signal?: AbortSignal };

export const WAIT_OPTIONS = ["timeoutMs", "signal"] as const;

/** Asks until `check` gives something. Polling works on shared disks, where watching does not. */
export async function waitFor<T>(
  what: string,
  { timeoutMs = Infinity, signal }: WaitOptions,
  check: () => Promise<T | undefined>,
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  const checks = new Pacer({ minMs: 100, ratio: 30, maxMs: 1000 });
  while (true) {
    signal?.throwIfAborted();
    const end = checks.begin();
    const result = await check();
    if (result !== undefined) return result;
    end();
    const left = deadline - performance.now();
    if (left <= 0 || Number.isNaN(left)) {
      throw new TimeoutError(`Waited ${formatAge(timeoutMs)} for ${what}; wait again to go on`);
    }
    await sleep(Math.min(checks.restMs, left), signal);
  }
}
