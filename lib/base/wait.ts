import { TimeoutError } from "./errors.ts";
import { formatAge, sleep } from "./time.ts";

/** How long to wait, and a way to stop. By default a wait has no end. */
export type WaitOptions = { timeoutMs?: number; signal?: AbortSignal };

export const WAIT_OPTIONS = ["timeoutMs", "signal"] as const;

const MIN_PAUSE_MS = 100;
const MAX_PAUSE_MS = 1000;
/** A pause is this many times as long as a check, so that a slow one takes little of the CPU. */
const PAUSE_PER_CHECK = 30;

/** Asks until `check` gives something. Polling works on shared disks, where watching does not. */
export async function waitFor<T>(
  what: string,
  { timeoutMs = Infinity, signal }: WaitOptions,
  check: () => Promise<T | undefined>,
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  let checkMs: number | undefined;
  while (true) {
    signal?.throwIfAborted();
    const start = performance.now();
    const result = await check();
    if (result !== undefined) return result;
    // The first check fills caches, and one slow check may be chance, so this only grows by steps.
    checkMs = checkMs === undefined ? 0 : Math.min(performance.now() - start, 2 * checkMs + 1);
    const left = deadline - performance.now();
    if (!(left > 0)) {
      throw new TimeoutError(`Waited ${formatAge(timeoutMs)} for ${what}; wait again to go on`);
    }
    const pause = Math.max(MIN_PAUSE_MS, PAUSE_PER_CHECK * checkMs);
    await sleep(Math.min(pause, MAX_PAUSE_MS, left), signal);
  }
}
