/** A sweep first judges everything, which is all that a dry run does, and then removes. */
import { existsSync, walkSync } from "@std/fs";
import { basename, dirname, join } from "@std/path";
import { causeOf } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { HOUR } from "../base/time.ts";
import type { Store } from "../catalog/store.ts";
import { entriesOf } from "../disk/folders.ts";
import { isTemporary, removeFile } from "../disk/write.ts";
import { planFilesIn, writtenAt } from "../plans/files.ts";
import { ownLogs } from "../sources/logbook.ts";
import { entriesFor, ownersOf } from "./owners.ts";
import {
  checkPolicy,
  GONE,
  type Policy,
  type SweepOptions,
  SYMLINK,
  type Verdict,
} from "./policy.ts";
import { bytesAt, passesSymlink } from "./protection.ts";
import { judgeArchive } from "./sweep_archives.ts";
import { judgePlan } from "./sweep_plans.ts";
import { judgeSessions } from "./sweep_sessions.ts";

/** What a sweep did, or in a dry run would do. */
export type SweepReport = {
  removed: { path: string; reason: string; bytes: number }[];
  kept: { path: string; reason: string }[];
  errors: { path: string; message: string }[];
};

export async function sweep(store: Store, options: SweepOptions): Promise<SweepReport> {
  const policy = checkPolicy(options, store.now());
  const report: SweepReport = { removed: [], kept: [], errors: [] };
  const attempt = async <T>(path: string, work: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await work();
    } catch (error) {
      report.errors.push({ path, message: causeOf(error) });
    }
  };
  const judges: [path: string, judge: () => Verdict[] | Promise<Verdict[]>][] = [
    [store.path("cache"), () => judgeCache(store)],
    ...["sessions", "session_plans", "cache", "archive"].map((
      name,
    ): typeof judges[0] => [store.path(name), () => judgeLeftovers(store, name, policy)]),
    [store.dir, () => judgeOwn(store, policy)],
    ...store.places().filter(({ archived }) => archived).map((
      place,
    ): typeof judges[0] => [place.root, () => judgeArchive(store, place, policy)]),
  ];
  const verdicts: Verdict[][] = [];
  for (const [path, judge] of judges) verdicts.push(await attempt(path, judge) ?? []);

  for (const { path, reason, removal, failed } of verdicts.flat()) {
    if (failed) report.errors.push({ path, message: reason });
    await attempt(path, async () => {
      const keptFor = !removal ? reason : policy.dryRun ? undefined : await removal.run();
      if (!keptFor) report.removed.push({ path, reason, bytes: removal!.bytes });
      else if (keptFor !== GONE) report.kept.push({ path, reason: keptFor });
    });
  }
  return report;
}

/** Judges the sessions and the plan files. */
async function judgeOwn(store: Store, policy: Policy): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  const fail = (path: string, reason: string): void =>
    void verdicts.push({ path, reason, failed: true });
  const folder = store.path("session_plans");
  const isLinked = passesSymlink(store.dir, folder);
  if (isLinked) verdicts.push({ path: folder, reason: SYMLINK });
  const plans = isLinked ? [] : planFilesIn(folder);

  const logs = ownLogs(store.dir, ({ path, message }) => fail(path, message));
  const takesSessions = policy.sessionsMs !== undefined || policy.maxBytes !== undefined;
  const planned = new Set(plans.map((path) => basename(path, ".md").split("@")[0]));
  const needed = logs.filter(({ id }) => takesSessions || planned.has(encodeURIComponent(id)));
  const owners = await ownersOf(store, await entriesFor(store, needed));
  const sessions = takesSessions ? await judgeSessions(owners, policy) : undefined;
  for (const verdict of sessions?.values() ?? []) verdicts.push(verdict);
  for (const { files: [log] } of sessions ? [] : logs) {
    verdicts.push({ path: dirname(log), reason: "sessions go only with --sessions or --max-size" });
  }

  const ownerOf = new Map(owners.map((owner) => [owner.planPath, owner]));
  for (const path of plans) {
    const owner = ownerOf.get(path);
    if (!owner || !sessions?.get(owner)?.removal) {
      verdicts.push(judgePlan(store, path, owner, policy));
    } else {
      const run = (): string | void =>
        Number.isNaN(writtenAt(path)) ? undefined : "its session was kept";
      verdicts.push({ path, reason: "its session goes", removal: { bytes: bytesAt(path), run } });
    }
  }
  return verdicts;
}

/** What an interrupted write or removal left in one of the store's folders. */
function judgeLeftovers(store: Store, name: string, { now }: Policy): Verdict[] {
  const folder = store.path(name);
  if (!existsSync(folder) || passesSymlink(store.dir, folder)) return [];
  const found = name === "archive" ? [...walkSync(folder, { includeDirs: false })] : [
    folder,
    ...entriesOf(folder).filter((entry) => entry.isDirectory && !isTemporary(entry.name)).map((
      { name },
    ) => join(folder, name)),
  ]
    .flatMap((parent) =>
      entriesOf(parent).map((entry) => ({ ...entry, path: join(parent, entry.name) }))
    );
  return found.filter(({ name }) => isTemporary(name)).map(({ path, isDirectory }) => {
    if (!isDirectory && !(writtenAt(path) < now - HOUR)) {
      return { path, reason: "a temporary file that may be in use" };
    }
    const run = (): string | void => removeFile(store.disk, path) ? undefined : GONE;
    return {
      path,
      reason: "left by an interrupted write or removal",
      removal: { bytes: bytesAt(path), run },
    };
  });
}

function judgeCache(store: Store): Verdict[] {
  if (passesSymlink(store.dir, store.path("cache"))) return [];
  return store.cache.deadEntries().map(({ path, count, drop }) => ({
    path,
    reason: `${plural(count, "cached reading")} of logs that are gone`,
    removal: { bytes: 0, run: drop },
  }));
}
