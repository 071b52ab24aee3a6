/** Works out, from their first lines, how the files that hold a thread's history fit together. */
import { asAmount, asFields, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { recordsOf } from "../../disk/records.ts";

export interface Rollout {
  thread: string;
  /** The last id in the file's name, by which other files refer to it. */
  segment: string;
  path: string;
}

/** One file, and its place in the history. */
export interface Part {
  segment: string;
  /** Another thread's file, read only for the history that this thread took from it. */
  inherited: boolean;
  /** The name of the cut that this file goes on from. */
  base?: string;
  /** The ordinals at which later files branch off, in rising order. */
  cuts: number[];
  /** How many records at the top, the header among them, are a copy of a parent's history. */
  copied: number;
}

export interface History {
  parts: Part[];
  past: string[];
  problem?: string;
}

// An old fork writes its copy of the parent in one burst. No person types a prompt this fast.
const BURST_GAP_MS = 500;

export function cutName(segment: string, ordinal: number): string {
  return `${segment}@${ordinal}`;
}

export async function traceHistory(own: Rollout[], all: Map<string, Rollout>): Promise<History> {
  const parts = new Map<Rollout, Part>();
  const order: Rollout[] = [];
  let problem: string | undefined;
  for (const start of own) {
    const chain: Rollout[] = [];
    const cuts: [Rollout, number][] = [];
    for (let file: Rollout | undefined = start; file && !parts.has(file);) {
      const { header, copied } = await readTop(file.path);
      const part: Part = {
        segment: file.segment,
        inherited: !own.includes(file),
        cuts: [],
        copied,
      };
      parts.set(file, part);
      chain.unshift(file);
      const { thread_id, end_ordinal_exclusive } = asFields(header.history_base);
      file = all.get(asText(thread_id));
      if (file) {
        cuts.push([file, asAmount(end_ordinal_exclusive)]);
        part.base = cutName(file.segment, asAmount(end_ordinal_exclusive));
      } else if (asText(thread_id)) {
        problem = `its earlier history is in the file of ${asText(thread_id)}, which is gone`;
      }
    }
    for (const [file, ordinal] of cuts) parts.get(file)!.cuts.push(ordinal);
    for (const file of chain) order.push(file);
  }
  for (const { cuts } of parts.values()) cuts.sort((a, b) => a - b);
  const past = order.filter((file) => !own.includes(file));
  return {
    parts: [...past, ...own].map((file) => parts.get(file)!),
    past: past.map(({ path }) => path),
    problem,
  };
}

async function readTop(path: string): Promise<{ header: Fields; copied: number }> {
  let header: Fields | undefined;
  let count = 0;
  let copied = 0;
  let previous = NaN;
  for await (const record of recordsOf(path)) {
    const time = Date.parse(toUtc(record.timestamp));
    header ??= asFields(record.payload);
    if (!header.forked_from_id || record.ordinal !== undefined) break;
    if (++count === 2 && record.type !== "session_meta") break;
    if (count > 2 && !(time - previous < BURST_GAP_MS)) break;
    if (count > 1) copied = count;
    previous = time;
  }
  return { header: header ?? {}, copied };
}
