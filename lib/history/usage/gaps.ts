/** What a count of usage had to leave out. No total is given without it. */
import type { Warning } from "../../base/disk/folders.ts";
import type { Store } from "../../store/store.ts";

/** A machine, folder, file or line that could not be read, and why. */
export type Skipped = { origin: string; path: string; line: number | null; message: string };

/** Why totals may be too low. */
export type UsageGaps = {
  /** The origins that could not be read in full. */
  partial: string[];
  /** What is missing from them. */
  skipped: Skipped[];
};

export function gapsOf(store: Store, all: readonly Skipped[]): UsageGaps {
  const names = store.origins().map(({ name }) => name);
  const skipped = [...new Map(all.map((one) => [JSON.stringify(one), one])).values()]
    .sort((a, b) => names.indexOf(a.origin) - names.indexOf(b.origin));
  return { partial: [...new Set(skipped.map(({ origin }) => origin))], skipped };
}

export function skippedIn(origin: string, { path, line, message }: Warning): Skipped {
  return { origin, path, line: line ?? null, message: message.replace(/^skipped: /, "") };
}
