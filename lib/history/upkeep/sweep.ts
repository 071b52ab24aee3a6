/** A sweep first judges everything, which is all that a dry run does, and then removes. */
import { dirname } from "@std/path";
import { causeOf, InputError } from "../../base/errors.ts";
import { planFilesIn, writtenAt } from "../../plans/files.ts";
import { OWN, type OwnLog, ownLogs } from "../../sources/logbook.ts";
import { SCOPES } from "../../store/scopes.ts";
import type { Store } from "../../store/store.ts";
import { entriesFor, type Owner, ownersOf } from "./owners.ts";
import {
  checkPolicy,
  GONE,
  type Judgement,
  type Policy,
  type SweepOptions,
  SYMLINK,
} from "./policy.ts";
import { bytesAt, passesSymlink } from "./protection.ts";
import { dropCachedText } from "./remove.ts";
import { judgeArchives } from "./sweep_archives.ts";
import { judgeCache, judgeLeftovers } from "./sweep_leftovers.ts";
import { isOldPlan, judgePlan, ownersWithoutLog, planNameOf } from "./sweep_plans.ts";
import { judgeSessions } from "./sweep_sessions.ts";

/** What a sweep did, or in a dry run would do. */
export type SweepReport = {
  removed: { path: string; reason: string; bytes: number }[];
  kept: { path: string; reason: string }[];
  errors: { path: string; message: string }[];
};

/** The logs and plans of the outer store, or of one scope. */
interface Holding {
  store: Store;
  logs: OwnLog[];
  plans: string[];
  /** The sessions that had to be read. */
  owners: Owner[];
  /** What could not be looked into. */
  skipped: Judgement[];
}

/** Where an interrupted write or removal may have left something. */
const FOLDERS = ["sessions", "session_plans", "locks", "cache", "archive", "limits", SCOPES];

export async function sweep(store: Store, options: SweepOptions): Promise<SweepReport> {
  const policy = checkPolicy(options, store.now());
  if (store.picksOrigins) {
    throw new InputError(
      "Cannot sweep only some origins: a sweep takes the whole store, so name none",
    );
  }
  // The copies of other machines' stores stay, since their plans and pins cannot be judged here.
  const archives = store.placesToKeep().filter(({ source, archived }) =>
    archived && source.kind !== OWN
  );
  const report: SweepReport = { removed: [], kept: [], errors: [] };
  const orReport = async <T>(path: string, work: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await work();
    } catch (error) {
      report.errors.push({ path, message: causeOf(error) });
    }
  };
  const judgements: Judgement[][] = [];
  const judge = async (
    path: string,
    work: () => Judgement[] | Promise<Judgement[]>,
  ): Promise<void> => {
    judgements.push(await orReport(path, work) ?? []);
  };
  const stores = [store];
  for (const scope of store.scopes((error) => report.errors.push(error))) {
    if (passesSymlink(store.dir, scope.dir)) report.kept.push({ path: scope.dir, reason: SYMLINK });
    else stores.push(scope);
  }
  const holdings: Holding[] = [];
  for (const one of stores) {
    await judge(one.path("cache"), () => judgeCache(one));
    for (const name of FOLDERS) {
      await judge(one.path(name), () => judgeLeftovers(one, name, policy));
    }
    await orReport(one.dir, async () => holdings.push(await holdingOf(one, policy)));
  }
  // The size is that of the whole store, so the sessions of all scopes are judged together.
  await judge(store.dir, async () => {
    const owners = holdings.flatMap(({ owners }) => owners);
    const sessions = takesSessions(policy) ? await judgeSessions(store, owners, policy) : undefined;
    const all = [[...sessions?.values() ?? []]];
    for (const holding of holdings) all.push(await judgeOwn(holding, sessions, policy));
    return all.flat();
  });
  for (const source of new Set(archives.map(({ source }) => source))) {
    await judge(store.path("archive", source.kind), () => judgeArchives(store, source, policy));
  }

  for (const { path, reason, removal, failed } of judgements.flat()) {
    if (failed) report.errors.push({ path, message: reason });
    if (!removal) {
      report.kept.push({ path, reason });
      continue;
    }
    await orReport(path, async () => {
      const keptFor = policy.dryRun ? undefined : await removal.run();
      if (!keptFor) report.removed.push({ path, reason, bytes: removal.bytes });
      else if (keptFor !== GONE) report.kept.push({ path, reason: keptFor });
    });
  }
  // The cache holds text from the sessions that have just gone.
  if (!policy.dryRun && report.removed.length > 0) {
    for (const one of stores) await dropCachedText(one);
  }
  return report;
}

function takesSessions({ sessionsMs, maxBytes }: Policy): boolean {
  return sessionsMs !== undefined || maxBytes !== undefined;
}

async function holdingOf(store: Store, policy: Policy): Promise<Holding> {
  const skipped: Judgement[] = [];
  const folder = store.path("session_plans");
  const isLinked = passesSymlink(store.dir, folder);
  if (isLinked) skipped.push({ path: folder, reason: SYMLINK });
  const plans = isLinked ? [] : planFilesIn(folder);

  const logs = ownLogs(store.dir, {
    warn: ({ path, message }) => skipped.push({ path, reason: message, failed: true }),
  });
  // Every start of the MCP server sweeps, so a session is read only if its plan is old.
  const oldPlans = plans.filter((path) => isOldPlan(path, policy));
  const planned = new Set(oldPlans.map((path) => planNameOf(path).split("@")[0]));
  const needed = logs.filter(({ id }) =>
    takesSessions(policy) || planned.has(encodeURIComponent(id))
  );
  const owners = await ownersOf(store, await entriesFor(store, needed));
  return { store, logs, plans, owners, skipped };
}

/** Judges the plan files, which go with the `sessions` that are removed. */
async function judgeOwn(
  { store, logs, plans, owners, skipped }: Holding,
  sessions: Map<Owner, Judgement> | undefined,
  policy: Policy,
): Promise<Judgement[]> {
  const judgements = [...skipped];
  if (!sessions) {
    const reason = "no age or size was given for sessions";
    for (const log of logs) judgements.push({ path: dirname(log.path), reason });
  }

  const ownerOf = new Map(owners.map((owner) => [owner.planPath, owner]));
  const ownerless = plans.filter((path) => !ownerOf.has(path) && isOldPlan(path, policy));
  for (const owner of await ownersWithoutLog(store, ownerless)) ownerOf.set(owner.planPath, owner);
  for (const path of plans) {
    const owner = ownerOf.get(path);
    if (!owner || !sessions?.get(owner)?.removal) {
      judgements.push(judgePlan(store, path, owner, policy));
    } else {
      // The session comes first and takes its plan along, so this only looks whether it did.
      const run = (): string | void =>
        Number.isNaN(writtenAt(path)) ? undefined : "its session was kept";
      judgements.push({ path, reason: "its session goes", removal: { bytes: bytesAt(path), run } });
    }
  }
  return judgements;
}
