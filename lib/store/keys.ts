/** Where in a log each keyed write is. A lookup reads one small table, however many there are. */
import { hashText } from "../base/hash.ts";
import type { View } from "./view.ts";

const TABLES = 1024;

export interface Keys {
  /** Pairs of a key's hash and its line's offset, as of the checkpoint. */
  saved?: (table: number) => Float64Array;
  /** The pairs since then, by table. */
  recent: Map<number, number[]>;
}

export const KEYS: View<Keys> = {
  checkpoint: {
    name: "keys",
    save: (keys) => ({
      value: null,
      tables: Array.from({ length: TABLES }, (_, table) => pairsIn(keys, table)),
    }),
    load: (_, saved) => ({ saved, recent: new Map() }),
  },
  depth: "full",
  start: () => ({ recent: new Map() }),
  step({ recent }, { key }, offsetOf) {
    if (typeof key !== "string") return;
    const hash = hashText(key);
    const pairs = recent.get(hash % TABLES);
    if (pairs) pairs.push(hash, offsetOf());
    else recent.set(hash % TABLES, [hash, offsetOf()]);
  },
};

/** The offsets of the lines that may have this key, the first write first. */
export function offsetsOf({ saved, recent }: Keys, key: string): number[] {
  const hash = hashText(key);
  const offsets: number[] = [];
  for (const pairs of [saved?.(hash % TABLES) ?? [], recent.get(hash % TABLES) ?? []]) {
    for (let at = 0; at < pairs.length; at += 2) {
      if (pairs[at] === hash) offsets.push(pairs[at + 1]);
    }
  }
  return offsets;
}

function pairsIn({ saved, recent }: Keys, table: number): Float64Array {
  const before = saved?.(table) ?? [];
  const since = recent.get(table) ?? [];
  const pairs = new Float64Array(before.length + since.length);
  pairs.set(before);
  pairs.set(since, before.length);
  return pairs;
}
