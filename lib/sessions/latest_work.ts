/**
 * Lets `session info` cost only what is new. The cache keeps a session's work from its latest reply
 * on, and the sums of all before. That is enough while the conversation goes straight on. Anything
 * else, such as a rewind, needs the checkpoint of the whole tree.
 */
import { hashText } from "../base/hash.ts";
import { isSameJson } from "../base/json.ts";
import { openCallsOn } from "../events/pairing.ts";
import { Tree } from "../events/tree.ts";
import type { Event } from "../events/types.ts";
import type { Log } from "../sources/source.ts";
import { RunningFold } from "../store/cache/running_fold.ts";
import { damageIn, isCurrent, type Reading, readOn } from "../store/reading.ts";
import type { Store } from "../store/store.ts";
import { StaleCheckpoint, type View } from "../store/view.ts";
import {
  contextIn,
  type PackedWork,
  packWork,
  totalsIn,
  treeIn,
  unpackWork,
  WORK,
  type Work,
} from "./work.ts";

/** `rows` has a hash of each id in the events that were left out. */
type Latest = PackedWork & { rows: ArrayLike<number> };

const LATEST = { name: "latest" };

/** Gives nothing if the log is gone. The caller saves the cache. */
export async function workOf(store: Store, log: Log): Promise<Work | undefined> {
  const { cache } = store;
  const kept = cache.get<Latest>(LATEST, log);
  if (kept && isCurrent(kept, log)) return reported(store, kept, unpackWork(kept.state));
  // Reading on changes it in place, and no other call may see or save it half done.
  if (kept) cache.put(LATEST, log, undefined);
  const continued = kept && await readStraightOn(log, kept);
  const reading = continued ?? await new RunningFold(WORK, cache.of(log)).toEnd(log);
  if (!reading) return undefined;
  const state = latestIn(reading.state, continued ? kept.state.rows : []);
  if (state) cache.put(LATEST, log, { ...reading, state });
  return reported(store, reading, reading.state);
}

function reported(store: Store, reading: Reading<unknown>, work: Work): Work {
  damageIn(reading).forEach(store.warn);
  return work;
}

/** Gives nothing if the whole tree is needed. */
async function readStraightOn(log: Log, kept: Reading<Latest>): Promise<Reading<Work> | undefined> {
  const { rows, ...packed } = kept.state;
  const earlierIds = Float64Array.from(rows);
  const view: View<Work> = {
    depth: WORK.depth,
    start() {
      throw new StaleCheckpoint();
    },
    step(work, event, offsetOf) {
      const isRepeat = event.type === "message" && earlierIds.includes(hashText(event.id));
      if (isRepeat || !goesStraightOn(treeIn(work), event)) throw new StaleCheckpoint();
      return WORK.step(work, event, offsetOf);
    },
  };
  try {
    return await readOn(log, view, { ...kept, state: unpackWork(structuredClone(packed)) });
  } catch (error) {
    if (!(error instanceof StaleCheckpoint)) throw error;
  }
}

/** Whether an event does to the end of a tree just what it would do to the whole. */
function goesStraightOn(end: Tree, event: Event): boolean {
  const isActive = (id: string | null | undefined): boolean =>
    id === undefined || end.find(id) === end.active;
  switch (event.type) {
    case "message":
      return isActive(event.parent) && end.find(event.id) === undefined;
    case "link":
      return isActive(event.parent);
    case "fork":
    case "compaction":
    case "hidden":
    case "edited":
    case "inherited":
      return false;
    default:
      return isActive(event.active);
  }
}

/** Gives nothing if there is no reply, or if what follows the latest does not stand alone. */
function latestIn(work: Work, earlierIds: ArrayLike<number>): Latest | undefined {
  const at = work.events.findLastIndex((event) =>
    event.type === "message" && event.role === "assistant" && !event.continues
  );
  if (at < 0) return undefined;
  const [reply, ...rest] = work.events.slice(at);
  const events = [{ ...reply, parent: undefined }, ...rest];
  const tree = new Tree();
  for (const event of events) {
    if (!goesStraightOn(tree, event)) return undefined;
    tree.add(event);
  }
  const rows = Array.from(earlierIds);
  for (const event of work.events.slice(0, at)) if ("id" in event) rows.push(hashText(event.id!));
  if (tree.nodes.some(({ id }) => rows.includes(hashText(id)))) return undefined;

  const alone: Work = { ...work, events, tree, earlier: undefined };
  const earlier = {
    totals: totalsIn(work, treeIn(work).branch().slice(0, -tree.nodes.length)),
    contextTokens: contextIn(work).tokens - contextIn(alone).tokens,
  };
  const latest = { ...alone, earlier };
  // They differ if an earlier call is still open, or an earlier reply's tokens came late.
  const packed = isSameJson(factsOf(latest), factsOf(work)) ? packWork(latest) : undefined;
  return packed && { ...packed, rows };
}

function factsOf(work: Work): unknown {
  return [totalsIn(work), contextIn(work), openCallsOn(treeIn(work).path())];
}
