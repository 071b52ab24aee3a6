/** Lets one turn of a session run at a time. Its lock is not the log's, so the turn can write. */
import { withLock } from "../base/disk/lock.ts";
import { InputError, TimeoutError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { formatAge } from "../base/time.ts";
import type { WaitOptions } from "../base/wait.ts";
import type { Handle } from "../store/handle.ts";

/** The longest that a timer can run, which is about 25 days. */
const NO_END_MS = 2 ** 31 - 1;

export async function runTurn<T>(
  handle: Handle,
  work: () => T | Promise<T>,
  { signal, timeoutMs = NO_END_MS }: WaitOptions,
): Promise<T> {
  const { store, entry: { id } } = handle;
  if (typeof work !== "function") {
    throw new InputError(`Cannot run ${quote(work)} as a turn: give a function`);
  }
  handle.refuseForeign("run a turn of");
  signal?.throwIfAborted();
  const waitMs = Math.min(timeoutMs, NO_END_MS);
  return await new Promise<T>((resolve, reject) => {
    let isWaiting = true;
    const stopWaiting = (): void => {
      isWaiting = false;
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
    const giveUp = (reason: unknown): void => {
      stopWaiting();
      reject(reason);
    };
    const abort = (): void => giveUp(signal!.reason);
    const timer = setTimeout(() => {
      const what = `another turn of the session ${quote(id)} to end`;
      giveUp(new TimeoutError(`Waited ${formatAge(waitMs)} for ${what}; try again later`));
    }, waitMs);
    signal?.addEventListener("abort", abort);

    // A place in the queue cannot be left, so a turn that was given up passes when it comes.
    const run = (): T | Promise<T> | undefined => {
      if (!isWaiting) return undefined;
      stopWaiting();
      return work();
    };
    withLock(store.disk, store.lockOf(id, "turn"), run, { waitMs })
      .then((result) => resolve(result as T), giveUp);
  });
}
