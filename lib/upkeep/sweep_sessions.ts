/** The part of a sweep that judges the store's own sessions, by age and by size. */
import { dirname } from "@std/path";
import { compare, withCommas } from "../base/text.ts";
import { DAY } from "../base/time.ts";
import { PLAN } from "../folds/plan.ts";
import { catchUp, currentPlan } from "../plans/current.ts";
import { writtenAt } from "../plans/files.ts";
import { fs } from "../platform/mod.ts";
import type { Store } from "../store/store.ts";
import { type Owner, rereadOwner } from "./owners.ts";
import { CHANGED, GONE, judgeAge, type Judgement, type Policy, SYMLINK } from "./policy.ts";
import { bytesAt, passesSymlink } from "./protection.ts";
import { removeLog } from "./remove.ts";

interface Candidate {
  owner: Owner;
  bytes: number;
  touched: number;
  /** Why no policy may take it. */
  spared?: string;
}

/** Judges the store's sessions. A session takes its plan file with it. */
export async function judgeSessions(
  store: Store,
  owners: readonly Owner[],
  { sessionsMs, maxBytes = Infinity, now }: Policy,
): Promise<Map<Owner, Judgement>> {
  const candidates: Candidate[] = [];
  for (const owner of owners) candidates.push(await candidateOf(store, owner));
  candidates.sort((a, b) =>
    (a.touched || 0) - (b.touched || 0) || compare(a.owner.folder, b.owner.folder)
  );

  const ageOf = ({ touched }: Candidate) =>
    judgeAge("last active", touched, sessionsMs ?? Infinity, now);
  const isRecent = ({ touched }: Candidate): boolean => touched >= now - DAY;
  const totalOf = (some: Candidate[]): number => some.reduce((sum, { bytes }) => sum + bytes, 0);
  const mustStay = totalOf(
    candidates.filter((one) => one.spared || (isRecent(one) && !ageOf(one).old)),
  );
  // Taking all else would not reach the limit, so it would be a loss for nothing.
  const isOutOfReach = mustStay > maxBytes;
  if (isOutOfReach) {
    const message =
      `nothing is removed for size: the sessions that must stay take ${withCommas(mustStay)} ` +
      `bytes, which is over the limit of ${withCommas(maxBytes)}; raise it, or remove some by hand`;
    store.warn({ path: store.dir, message });
  }

  let excess = isOutOfReach ? 0 : totalOf(candidates) - maxBytes;
  const judge = (candidate: Candidate): Judgement => {
    const { owner, bytes, touched, spared } = candidate;
    const path = owner.folder;
    if (spared) return { path, reason: spared, failed: owner.failed };
    const { old, reason } = ageOf(candidate);
    if (old || (excess > 0 && !isRecent(candidate))) {
      excess -= bytes;
      const removal = { bytes: bytesAt(path), run: () => removeUnchanged(owner, touched) };
      return {
        path,
        reason: old ? reason : "among the oldest, and the store is over its size",
        removal,
      };
    }
    if (sessionsMs) return { path, reason };
    if (isRecent(candidate)) return { path, reason: "active in the last day" };
    return {
      path,
      reason: isOutOfReach ? "the size cannot be reached" : "the store is within its size",
    };
  };
  return new Map(candidates.map((candidate) => [candidate.owner, judge(candidate)]));
}

async function candidateOf(store: Store, owner: Owner): Promise<Candidate> {
  const touched = await touchedAt(owner);
  let { spared } = owner;
  if (Number.isNaN(touched)) spared ??= "of unknown age";
  if (fs.exists(owner.planPath) && passesSymlink(store.dir, dirname(owner.planPath))) {
    spared ??= `its plan is ${SYMLINK}`;
  }
  return { owner, bytes: bytesAt(owner.folder) + bytesAt(owner.planPath), touched, spared };
}

/** When a session was last active. An edit of its plan counts, even before it is logged. */
async function touchedAt({ handle, overview, updated, planPath, spared }: Owner): Promise<number> {
  if (!overview?.journal) return NaN;
  if (spared || !(writtenAt(planPath) > updated)) return updated;
  // A plan that cannot be read is taken to have been edited.
  const edited = await currentPlan(handle).then(
    ({ revisions }) => revisions.at(-1)?.edited,
    () => true,
  );
  return edited ? writtenAt(planPath) : updated;
}

function removeUnchanged(before: Owner, touched: number): Promise<string | void> {
  const { handle } = before;
  const events = before.overview!.journal!.events;
  return handle.journal.locked(async () => {
    const writer = handle.journal.writer();
    if (!writer) return GONE;
    const now = await rereadOwner(before);
    if (now.spared) return now.spared;
    if (now.overview!.journal!.events !== events || await touchedAt(now) !== touched) {
      return CHANGED;
    }
    // If the sweep stops between the plan and the log, the session is still whole.
    await catchUp(handle, writer, false);
    await removeLog(handle, now.overview!.journal!.planFile);
  }, { views: [PLAN] });
}
