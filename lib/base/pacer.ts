/** Spaces repeated work, so that it takes a bounded share of the time. */
import { sleep } from "./time.ts";

/** The pause after some work is `ratio` times as long as that took, within the two bounds. */
export type Pace = { minMs: number; ratio?: number; maxMs?: number };

export class Pacer {
  #next = -Infinity;
  #workMs: number | undefined;

  constructor(readonly pace: Pace) {}

  /** What is left of the pause. It has no end while work is being timed. */
  get restMs(): number {
    return Math.max(0, this.#next - performance.now());
  }

  /** Whether the pause is over. If it is, the next one begins. */
  take(): boolean {
    if (this.restMs > 0) return false;
    this.#next = performance.now() + this.pace.minMs;
    return true;
  }

  /** Times work until the result is called. The first work fills caches, so `firstMs` caps it. */
  begin(): (firstMs?: number) => void {
    const start = performance.now();
    this.#next = Infinity;
    return (firstMs = 0) => {
      const { minMs, ratio = 0, maxMs = Infinity } = this.pace;
      const now = performance.now();
      // One slow run may be chance, so the time that counts at most doubles.
      const limit = this.#workMs === undefined ? firstMs : 2 * this.#workMs + 1;
      this.#workMs = Math.min(now - start, limit);
      this.#next = now + Math.min(Math.max(minMs, ratio * this.#workMs), maxMs);
    };
  }
}

/** Reading is synchronous, so a long one calls the result now and then, to let timers and keys in. */
export function timeSharer(): () => Promise<void> | undefined {
  const slices = new Pacer({ minMs: 40 });
  slices.take();
  return () => slices.take() ? sleep(0) : undefined;
}
