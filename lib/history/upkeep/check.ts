/** Reads sessions and archived copies in full, tries the lock, and reports what is wrong. */
import { onceEach, walk, type Warning } from "../../base/disk/folders.ts";
import { whyNoLock } from "../../base/disk/lock.ts";
import { contentOf } from "../../base/disk/read.ts";
import { causeOf } from "../../base/errors.ts";
import { compare } from "../../base/text.ts";
import { Tree } from "../../events/tree.ts";
import { findEntries } from "../../store/catalog.ts";
import { type Entry, logsOf } from "../../store/entry.ts";
import { foldAll } from "../../store/fold.ts";
import { damageIn } from "../../store/reading.ts";
import type { Store } from "../../store/store.ts";
import type { View } from "../../store/view.ts";
import { straysIn } from "./strays.ts";

/** How many sessions were read, and every fault in them. */
export type CheckReport = {
  sessions: number;
  problems: Warning[];
  /** The records that gave no event. A new type here may mean that a tool's format has changed. */
  passed_over: PassedOver[];
};

/** How many records of one type were passed over in one source's logs. */
export type PassedOver = { source: string; type: string; count: number };

/** Finds the events that name a missing node, and the gaps in the numbering of events. */
const INTEGRITY: View<{ tree: Tree; seq: number }> = {
  // At a lesser depth, a record might lack the fields that name its type.
  depth: "full",
  start: () => ({ tree: new Tree(), seq: 0 }),
  step(state, event) {
    const broken = state.tree.add(event.type === "message" ? { ...event, content: [] } : event);
    if (event.seq === undefined) return broken;
    const expected = state.seq + 1;
    state.seq = event.seq;
    if (broken !== undefined || event.seq === expected) return broken;
    return `event ${event.seq} stands where event ${expected} should`;
  },
};

/** Reads the given sessions, or all, from their first byte. It repairs nothing. */
export async function check(store: Store, chosen?: Entry[]): Promise<CheckReport> {
  const problems: Warning[] = [];
  const entries = chosen ??
    await findEntries(store, { warn: onceEach((warning) => problems.push(warning)) });
  const passed_over: PassedOver[] = [];
  for (const [source, logs] of Map.groupBy(entries.flatMap(logsOf), (log) => log.source.kind)) {
    const counts = new Map<string, number>();
    await foldAll(store, INTEGRITY, logs, {
      damageLimit: Infinity,
      onFailure: ({ path }, error) => problems.push({ path, message: causeOf(error) }),
      onReading(reading) {
        for (const damage of damageIn(reading)) problems.push(damage);
      },
      onPassedOver: (type) => counts.set(type, (counts.get(type) ?? 0) + 1),
    });
    for (const [type, count] of counts) passed_over.push({ source, type, count });
  }
  passed_over.sort((a, b) => compare(a.source, b.source) || compare(a.type, b.type));
  if (!chosen) {
    for (const problem of await brokenCopies(store, problems)) problems.push(problem);
    const cause = await whyNoLock(store.disk, store.path("locks"));
    const message = `no lock can be taken, so nothing can be written: ${cause}`;
    if (cause) problems.push({ path: store.dir, message });
  }
  for (const path of await straysIn(store, chosen)) problems.push({ path, message: STRAY });
  problems.sort((a, b) => compare(a.path, b.path) || (a.line ?? 0) - (b.line ?? 0));
  return { sessions: entries.length, problems, passed_over };
}

const STRAY = "logbook did not put it there, and it may be a sync tool's conflict copy; " +
  "keep what you need of it, and move it out of the store";

/** Nothing else reads a copy while its original exists, and only then can it be made again. */
async function brokenCopies(store: Store, known: readonly Warning[]): Promise<Warning[]> {
  const folder = store.path("archive");
  const reported = new Set(known.map(({ path }) => path));
  const problems: Warning[] = [];
  for (const { path, isDirectory } of walk(folder)) {
    if (isDirectory || reported.has(path)) continue;
    try {
      for await (const _chunk of contentOf(path)) {
        // Reading to the end is the check.
      }
    } catch (error) {
      const advice = "if its original still exists, remove it and archive again";
      problems.push({ path, message: `it cannot be unpacked: ${causeOf(error)}; ${advice}` });
    }
  }
  return problems;
}
