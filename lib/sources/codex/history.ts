/**
 * Works out, from their first records, how the files that hold a thread's history fit together. A
 * newer file names the file that it goes on from. An older fork begins with a copy of its parent.
 */
import { isBeingWritten, stampOf } from "../../base/disk/read.ts";
import { recordsOf } from "../../base/disk/records.ts";
import { asCount, asFields, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import type { Locate, VersionsOf } from "../decoder.ts";

/** One of a thread's files. */
export interface Rollout {
  thread: string;
  /** The last id in the file's name, by which other files refer to it. */
  id: string;
  path: string;
  /** Every place where it is, `path` among them. */
  paths: string[];
}

type File = Pick<Rollout, "id" | "path">;

/** A rollout's place in the history of the thread that is being read. */
export interface Segment {
  rollout: string;
  /** Another thread's file, read only for the history that this thread took from it. */
  inherited: boolean;
  /** The id of the branch point that this file goes on from. */
  base?: string;
  /** The ordinals, or record numbers, at which later files branch off, in rising order. */
  branchPoints: number[];
  /** How many records at the top, the header among them, are a copy of a parent's history. */
  copied: number;
}

export interface History {
  /** In reading order: those of `past`, and then the thread's own. */
  segments: Segment[];
  past: string[];
  problem?: string;
  provisional: boolean;
}

/** What the first records of a file say. */
interface Head {
  header: Fields;
  copied: number;
  /** The file ended before it showed where a copy stops, so `copied` may yet change. */
  isUndecided: boolean;
}

// An old fork writes its copy of the parent in one burst. No person types a prompt this fast.
const BURST_GAP_MS = 500;
const TIME_ORDERED_ID = /^[\da-f]{8}-[\da-f]{4}-7/;

export function branchPointId(rollout: string, ordinal: number): string {
  return `${rollout}@${ordinal}`;
}

/** The thread that a header's thread is a subagent of, or "". */
export function parentOf(header: Fields): string {
  const { thread_spawn } = asFields(asFields(header.source).subagent);
  return asText(header.parent_thread_id) || asText(asFields(thread_spawn).parent_thread_id);
}

/** Follows each of a thread's `own` files back through the files that it goes on from. */
export async function traceHistory(
  own: Rollout[],
  locate: Locate,
  versionsOf: VersionsOf,
): Promise<History> {
  const ownIds = new Set(own.map(({ id }) => id));
  const segments = new Map<string, Segment>();
  const branchPoints: { id: string; ordinal: number }[] = [];
  const past: File[] = [];
  let problem: string | undefined;
  let provisional = false;
  for (const start of own) {
    const ancestors: File[] = [];
    let file: File | undefined = start;
    while (file && !segments.has(file.id)) {
      const { header, copied, isUndecided }: Head = await readHead(file.path, locate, versionsOf);
      provisional ||= isUndecided && isBeingWritten(stampOf(file.path));
      const inherited = !ownIds.has(file.id);
      const segment: Segment = { rollout: file.id, inherited, branchPoints: [], copied };
      segments.set(file.id, segment);
      if (inherited) ancestors.unshift(file);

      const base = asFields(header.history_base);
      const baseId = asText(base.thread_id);
      const path = baseId && locate(baseId);
      file = path ? { id: baseId, path } : undefined;
      if (file) {
        const ordinal = asCount(base.end_ordinal_exclusive);
        branchPoints.push({ id: file.id, ordinal });
        segment.base = branchPointId(file.id, ordinal);
      } else if (baseId) {
        problem = `its earlier history is in the file of ${baseId}, which is gone`;
      }
    }
    past.push(...ancestors);
  }
  branchPoints.sort((a, b) => a.ordinal - b.ordinal);
  for (const { id, ordinal } of branchPoints) segments.get(id)!.branchPoints.push(ordinal);
  return {
    segments: [...past, ...own].map(({ id }) => segments.get(id)!),
    past: past.map(({ path }) => path),
    problem,
    provisional,
  };
}

/** Older files do not say how much of them is copied, so that is told from what they hold. */
async function readHead(
  path: string,
  locate: Locate,
  versionsOf: VersionsOf,
): Promise<Head> {
  let header: Fields | undefined;
  let originalId = "";
  let original: string | undefined;
  let originalPrompts: string[] | undefined;
  // A copy shows by the original's header, or else by beginning with the original's first prompt.
  let isCopy = false;
  let index = 0;
  let turnStart: number | undefined;
  let previousTime = NaN;
  const copiedUpTo = (end: number): Head => ({
    header: header ?? {},
    copied: isCopy ? end : 0,
    isUndecided: false,
  });

  const [oldest] = await versionsOf(path);
  for await (const record of recordsOf(oldest)) {
    const time = Date.parse(toUtc(record.timestamp));
    const payload = asFields(record.payload);
    header ??= payload;
    // Versions that number their records say in the header where the history comes from.
    if (record.ordinal !== undefined) return copiedUpTo(0);
    if (index === 1) {
      isCopy = record.type === "session_meta" && payload.id !== header.id;
      const named = isCopy ? asText(payload.id) : parentOf(header);
      originalId = asText(header.forked_from_id) || named;
      if (!originalId) return copiedUpTo(0);
    }
    const isInBurst = time - previousTime < BURST_GAP_MS;
    if (index > 1 && !isInBurst) return copiedUpTo(index);
    if (payload.type === "task_started") {
      // A turn that began after its thread did is no copy.
      if (isLaterId(asText(payload.turn_id), asText(header.id))) return copiedUpTo(index);
      turnStart = index;
    }
    if (payload.type === "user_message") {
      original ??= locate(originalId);
      const prompt = asText(payload.message);
      isCopy ||= (await promptsIn(original, versionsOf, 1))?.[0] === prompt;
      if (!isCopy) return copiedUpTo(0);
      originalPrompts ??= await promptsIn(original, versionsOf);
      // A fork that is started with a prompt leaves no gap, but its parent never had that prompt.
      if (originalPrompts && !originalPrompts.includes(prompt)) {
        return copiedUpTo(turnStart ?? index);
      }
      turnStart = undefined;
    }
    previousTime = time;
    index++;
  }
  return { ...copiedUpTo(index), isUndecided: true };
}

function isLaterId(id: string, other: string): boolean {
  return TIME_ORDERED_ID.test(id) && TIME_ORDERED_ID.test(other) && id > other;
}

async function promptsIn(
  file: string | undefined,
  versionsOf: VersionsOf,
  limit = Infinity,
): Promise<string[] | undefined> {
  if (!file) return undefined;
  const prompts: string[] = [];
  for (const path of await versionsOf(file)) {
    for await (const record of recordsOf(path)) {
      const { type, message } = asFields(record.payload);
      if (type === "user_message") prompts.push(asText(message));
      if (prompts.length === limit) return prompts;
    }
  }
  return prompts;
}
