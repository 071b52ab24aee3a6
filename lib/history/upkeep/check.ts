/** Reads sessions and archived copies in full, tries the lock, and reports what is wrong. */
import { onceEach, walk, type Warning } from "../../base/disk/folders.ts";
import { whyNoLock } from "../../base/disk/lock.ts";
import { contentOf } from "../../base/disk/read.ts";
import { causeOf } from "../../base/errors.ts";
import { compare } from "../../base/text.ts";
import { textBlocks } from "../../events/content.ts";
import { Tree } from "../../events/tree.ts";
import type { Event } from "../../events/types.ts";
import { findEntries } from "../../store/catalog.ts";
import { type Entry, logsOf } from "../../store/entry.ts";
import { foldAll } from "../../store/fold.ts";
import { damageIn, type Reading } from "../../store/reading.ts";
import type { Store } from "../../store/store.ts";
import type { View } from "../../store/view.ts";
import { type Jump, stepJumps, unexplainedBranches } from "./check_branches.ts";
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

type Integrity = { tree: Tree; seq: number; jumps: Jump[] };

/** Finds the events that name a missing node, gaps in their numbering, and jumps in the tree. */
const INTEGRITY: View<Integrity> = {
  // At a lesser depth, a record might lack the fields that name its type.
  depth: "full",
  start: () => ({ tree: new Tree(), seq: 0, jumps: [] }),
  step(state, event) {
    const from = state.tree.active;
    const broken = state.tree.add(withoutBodies(event));
    stepJumps(state.jumps, state.tree, event, from);
    if (event.seq === undefined) return broken;
    const expected = state.seq + 1;
    state.seq = event.seq;
    if (broken !== undefined || event.seq === expected) return broken;
    return `event ${event.seq} stands where event ${expected} should`;
  },
};

const SOME_TEXT = textBlocks("…");

/** To save memory, the tree keeps only whether a message has a text. */
function withoutBodies(event: Event): Event {
  if (event.type !== "message") return event;
  return { ...event, content: event.content.some(({ type }) => type === "text") ? SOME_TEXT : [] };
}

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
        const { path, state: { tree, jumps } } = reading as Reading<Integrity>;
        for (const message of unexplainedBranches(tree, jumps)) problems.push({ path, message });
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
  const stores = chosen
    ? new Set(chosen.map(({ scope }) => store.within(scope)))
    : [store, ...store.scopes(() => {})];
  for (const one of stores) {
    for (const path of await straysIn(one, chosen)) problems.push({ path, message: STRAY });
  }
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
