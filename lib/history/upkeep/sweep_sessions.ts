/** The part of a sweep that judges the store's own sessions, by age and by size. */
import { dirname } from "@std/path";
import { withLocks } from "../../base/disk/lock.ts";
import { fs } from "../../base/platform/mod.ts";
import { compare, quote, withCommas } from "../../base/text.ts";
import { DAY } from "../../base/time.ts";
import { catchUp, currentPlan } from "../../plans/current.ts";
import { writtenAt } from "../../plans/files.ts";
import { PLAN } from "../../plans/plan_fold.ts";
import { inScopeOf } from "../../store/scopes.ts";
import type { Store } from "../../store/store.ts";
import { ancestorsOf, type Owner, ownersOf } from "./owners.ts";
import { CHANGED, GONE, judgeAge, type Judgement, type Policy, SYMLINK } from "./policy.ts";
import { bytesAt, passesSymlink } from "./protection.ts";
import { removeLog } from "./remove.ts";
import { isCopiedFolder } from "./strays.ts";

interface Footprint {
  bytes: number;
  touched: number;
  /** Why no policy may take it. */
  spared?: string;
}

interface Candidate extends Footprint {
  owner: Owner;
}

/** A session with its subagents at any depth. It is as young as the youngest, and is spared whole. */
interface Family extends Footprint {
  /** Those that have a log in the store. */
  members: Candidate[];
}

/** Judges the store's sessions. A session takes its plan file with it. */
export async function judgeSessions(
  store: Store,
  owners: readonly Owner[],
  { sessionsMs, maxBytes = Infinity, now }: Policy,
): Promise<Map<Owner, Judgement>> {
  const families = await oldestFirst(owners);
  const ageOf = ({ touched }: Family) =>
    judgeAge("last active", touched, sessionsMs ?? Infinity, now);
  const isRecent = ({ touched }: Family): boolean => touched >= now - DAY;
  const mustStay = totalOf(
    families.filter((one) => one.spared || (isRecent(one) && !ageOf(one).old)),
  );
  // Taking all else would not reach the limit, so it would be a loss for nothing.
  const isOutOfReach = mustStay > maxBytes;
  if (isOutOfReach) {
    const message =
      `nothing is removed for size: the sessions that must stay take ${withCommas(mustStay)} ` +
      `bytes, which is over the limit of ${withCommas(maxBytes)}; raise it, or remove some by hand`;
    store.warn({ path: store.dir, message });
  }

  let excess = isOutOfReach ? 0 : totalOf(families) - maxBytes;
  const judge = (family: Family): { goes?: boolean; reason: string } => {
    if (family.spared) return { reason: family.spared };
    const { old, reason } = ageOf(family);
    if (old || (excess > 0 && !isRecent(family))) {
      excess -= family.bytes;
      return {
        goes: true,
        reason: old ? reason : "among the oldest, and the store is over its size",
      };
    }
    if (sessionsMs) return { reason };
    if (isRecent(family)) return { reason: "active in the last day" };
    return { reason: isOutOfReach ? "the size cannot be reached" : "the store is within its size" };
  };
  const judgements = new Map<Owner, Judgement>();
  for (const family of families) {
    const { goes, reason } = judge(family);
    let outcome: Promise<string | void> | undefined;
    const run = () => outcome ??= removeUnchanged(family.members);
    for (const { owner, spared } of family.members) {
      const { folder: path, failed } = owner;
      const removal = goes ? { bytes: bytesAt(path), run } : undefined;
      judgements.set(owner, { path, reason: spared ?? reason, failed, removal });
    }
  }
  return judgements;
}

function totalOf(some: readonly Footprint[]): number {
  return some.reduce((sum, { bytes }) => sum + bytes, 0);
}

async function oldestFirst(owners: readonly Owner[]): Promise<Family[]> {
  const candidates: Candidate[] = [];
  for (const owner of owners) candidates.push(await candidateOf(owner));
  const inStore = new Set(candidates);
  for (const [store, some] of Map.groupBy(owners, ({ handle }) => handle.store)) {
    for (const owner of await ancestorsOf(store, some)) {
      candidates.push({ owner, bytes: 0, touched: owner.updated, spared: owner.spared });
    }
  }
  return familiesOf(candidates).map((all): Family => {
    const held = all.find(({ spared }) => spared);
    return {
      members: all.filter((one) => inStore.has(one)),
      bytes: totalOf(all),
      touched: all.reduce((latest, { touched }) => Math.max(latest, touched), -Infinity),
      spared: held && `it stays with ${quote(idOf(held))}, which is ${held.spared}`,
    };
  }).sort((a, b) =>
    (a.touched || 0) - (b.touched || 0) ||
    compare(a.members[0].owner.folder, b.members[0].owner.folder)
  );
}

/** A parent is named by its id alone, so namesakes in one scope are one family. */
function familiesOf(candidates: readonly Candidate[]): Candidate[][] {
  const joined = new Map<string, string>();
  const headOf = (id: string): string => {
    while (joined.has(id)) id = joined.get(id)!;
    return id;
  };
  for (const candidate of candidates) {
    const head = headOf(idOf(candidate));
    const { handle: { entry }, overview } = candidate.owner;
    const parent = overview?.details.parent && inScopeOf(entry, overview.details.parent);
    // Parents may go round in a circle.
    if (parent && head !== headOf(parent)) joined.set(head, headOf(parent));
  }
  return [...Map.groupBy(candidates, (one) => headOf(idOf(one))).values()];
}

function idOf({ owner: { handle: { entry } } }: Candidate): string {
  return inScopeOf(entry, entry.id);
}

async function candidateOf(owner: Owner): Promise<Candidate> {
  const { store } = owner.handle;
  const touched = await touchedAt(owner);
  let { spared } = owner;
  if (Number.isNaN(touched)) spared ??= "of unknown age";
  if (fs.exists(owner.planPath) && passesSymlink(store.dir, dirname(owner.planPath))) {
    spared ??= `its plan is ${SYMLINK}`;
  }
  if (!spared && await isCopiedFolder(owner.handle.journal.log)) {
    spared = "a copy of a session's folder that logbook did not make";
  }
  return { owner, bytes: bytesAt(owner.folder) + bytesAt(owner.planPath), touched, spared };
}

/** When a session was last active. An edit of its plan counts, even before it is logged. */
async function touchedAt({ handle, overview, updated, planPath, spared }: Owner): Promise<number> {
  if (!overview?.journal) return NaN;
  const mayBeEdited = !spared && writtenAt(planPath) > updated;
  if (!mayBeEdited) return updated;
  // A plan that cannot be read is taken to have been edited.
  const edited = await currentPlan(handle).then(
    ({ revisions }) => revisions.at(-1)?.edited,
    () => true,
  );
  return edited ? writtenAt(planPath) : updated;
}

/** Removes all of a family, or gives the reason why none of it goes. */
async function removeUnchanged(members: Candidate[]): Promise<string | void> {
  const { store } = members[0].owner.handle;
  // Read before the locks are taken, to hold them for less time.
  for (const { owner } of members) await owner.handle.journal.read(PLAN);
  const locks = members.map(({ owner }) => store.lockOf(owner.handle.entry.id));
  return await withLocks(store.disk, locks, async () => {
    const left = members.filter(({ owner }) => owner.handle.journal.exists());
    if (left.length === 0) return GONE;
    const current = await ownersOf(store, left.map(({ owner }) => owner.handle.entry));
    for (const [at, now] of current.entries()) {
      if (now.spared) return now.spared;
      const { owner, touched } = left[at];
      const hasGrown = now.overview!.journal!.events !== owner.overview!.journal!.events;
      if (hasGrown || await touchedAt(now) !== touched) return CHANGED;
    }
    for (const { owner: { handle, overview } } of left) {
      // If the sweep stops between the plan and the log, the session is still whole.
      await catchUp(handle, handle.journal.writer()!, false);
      await removeLog(handle, overview!.journal!.planFile);
    }
  });
}
