/** The part of a sweep that judges the archived copies of other tools' sessions. */
import { entriesOf, isReachable } from "../../base/disk/folders.ts";
import { fs } from "../../base/platform/mod.ts";
import { writeReport } from "../../progress/presence/reports.ts";
import { SUMMARY } from "../../progress/summary.ts";
import { ownLogs } from "../../sources/logbook.ts";
import type { Source } from "../../sources/source.ts";
import { type Entry, ownEntry } from "../../store/entry.ts";
import { foldAll, ON_THE_SIDE } from "../../store/fold.ts";
import { isReplaced, LOCAL } from "../../store/places.ts";
import { damageIn } from "../../store/reading.ts";
import type { Store } from "../../store/store.ts";
import { withArchiveLock } from "./archive.ts";
import { copiesOf, readersOf, removeCopies, type Survey, surveyOf } from "./copies.ts";
import { copiesWithOriginals, missingMovedRoots } from "./originals.ts";
import { DAMAGED, type Owner, ownersOf, rereadOwner } from "./owners.ts";
import { CHANGED, GONE, judgeAge, type Judgement, type Policy, SYMLINK } from "./policy.ts";
import { bytesAt, passesSymlink } from "./protection.ts";
import { isStrayInArchive, protectionBy } from "./strays.ts";
import { judgeSideFiles } from "./sweep_side_files.ts";

/** A session that the archive has. */
interface Archived {
  entry: Entry;
  owner: Owner;
  /** The files that would go with it. */
  paths: string[];
  old: boolean;
  reason: string;
}

/** Judges the archived sessions of one source, each by its latest event. */
export async function judgeArchives(
  store: Store,
  source: Source,
  policy: Policy,
): Promise<Judgement[]> {
  const places = store.placesToKeep().filter((place) =>
    place.source === source && place.archived && !isReplaced(place) &&
    entriesOf(place.root).length > 0
  );
  if (policy.archivesMs === undefined || places.length === 0) {
    return places.map(({ root }) => ({
      path: root,
      reason: "no age was given for archived copies",
    }));
  }
  const survey = await surveyOf(store, source);
  const { archivesMs: limit, now } = policy;
  const missing = missingOrigins(store, survey);
  const sessions = await archivedIn(store, survey, { missing, limit, now });
  // A parent of another source has a log in the store, which names its subagents.
  const others = ownLogs(store.dir, { warn() {} }).filter(({ about }) => about !== source.kind);
  await keepWhatIsNeeded(sessions, survey, others.map(({ id }) => id));
  const remade = copiesWithOriginals(store, survey.places);
  // A subagent within its parent's log has no file to keep or remove.
  const withFiles = sessions.filter(({ entry }) => !entry.log!.within);
  const judgements = withFiles.map(({ entry, owner, paths, old, reason }): Judgement => {
    const { path } = entry.sightings!.find(({ place }) => place.archived)!.log;
    if (!old) return { path, reason, failed: owner.failed };
    const unwanted = paths.filter((own) => !remade.has(own));
    return { path, reason, removal: removalOf(store, owner, unwanted) };
  });
  // Longer paths first, so that subagents go before the session whose folder holds them.
  judgements.sort((a, b) => b.path.length - a.path.length);

  const archives = survey.places.filter(({ archived, archive, origin }) =>
    archived && !missing.has(origin) && places.some((place) => place.archive === archive)
  );
  const going = new Set(sessions.filter(({ old }) => old).map(({ entry }) => entry));
  const terms = { archives, going, remade, limit, now };
  return judgements.concat(await judgeSideFiles(store, survey, terms));
}

/** A root that was named and is not there may be a disk that is not mounted. */
function missingOrigins(store: Store, { places }: Survey): Set<string> {
  const named = places.filter(({ origin, archived }) => !archived && origin !== LOCAL);
  const missing = new Set(named.map(({ origin }) => origin));
  for (const { origin, root } of named) if (isReachable(root)) missing.delete(origin);
  return missingMovedRoots(store, places).length > 0 ? missing.add(LOCAL) : missing;
}

async function archivedIn(
  store: Store,
  survey: Survey,
  { missing, limit, now }: { missing: ReadonlySet<string>; limit: number; now: number },
): Promise<Archived[]> {
  const entries = survey.entries.filter(({ sightings }) =>
    sightings?.some(({ place }) => place.archived)
  );
  // A pin on an id holds for every session that has it.
  const owners = await ownersOf(
    store,
    entries.map((entry) => ({ ...entry, ...ownEntry(store, entry.source, entry.id) })),
  );
  const archivedOnly = entries.filter(({ archived }) => archived).map(({ log }) => log!);
  const readings = await foldAll(store, SUMMARY, archivedOnly, ON_THE_SIDE);

  const sparedFor = (entry: Entry, owner: Owner, paths: string[]): string | undefined => {
    if (!entry.archived) return "its original is still there, and would be copied again";
    if (entry.sightings!.some(({ place }) => missing.has(place.origin))) {
      return "the folder of its original is missing";
    }
    if (paths.some((path) => passesSymlink(store.dir, path))) return SYMLINK;
    const spared = owner.spared ?? protectionBy(paths.filter(isStrayInArchive));
    if (spared) return spared;
    const reading = readings.get(entry.log!);
    return !reading || damageIn(reading).length > 0 ? DAMAGED : undefined;
  };
  return entries.map((entry, at) => {
    const owner = owners[at];
    const paths = entry.archived ? copiesOf(entry, survey) : [];
    const spared = sparedFor(entry, owner, paths);
    const age = spared
      ? { old: false, reason: spared }
      : judgeAge("last active", owner.updated, limit, now);
    return { entry, owner, paths, ...age };
  });
}

/** Spares what a session that stays needs: its parent, its subagents, and the logs it forked from. */
async function keepWhatIsNeeded(
  sessions: readonly Archived[],
  { entries }: Survey,
  otherIds: readonly string[],
): Promise<void> {
  const going = new Set(sessions.filter(({ old }) => old).map(({ entry }) => entry));
  if (going.size === 0) return;
  const parents = new Map(
    sessions.map(({ entry, owner }) => [entry, owner.overview?.details.parent]),
  );
  const otherParents = new Set(otherIds);
  const ids = new Set<string | undefined>();
  const files = new Set<string>();
  let kept = entries.filter((entry) => !going.has(entry));
  // What is spared in one round may need more in the next.
  do {
    for (const entry of kept) {
      const { id, sightings = [] } = entry;
      ids.add(id).add(parents.get(entry) || id);
      for (const { log } of sightings) ids.add(log.within ?? id);
      for (const path of sightings.flatMap(({ log }) => log.files)) files.add(path);
    }
    for (const path of (await readersOf(kept)).keys()) files.add(path);
    const needed = sessions.filter(({ entry, paths, old }) =>
      old &&
      (ids.has(entry.id) || ids.has(parents.get(entry)) || otherParents.has(parents.get(entry)!) ||
        paths.some((path) => files.has(path)))
    );
    for (const session of needed) {
      session.old = false;
      session.reason = "a session that is kept needs it";
      going.delete(session.entry);
    }
    kept = needed.map(({ entry }) => entry);
  } while (kept.length > 0 && going.size > 0);
}

function removalOf(store: Store, owner: Owner, paths: readonly string[]): Judgement["removal"] {
  const { entry: { log }, journal } = owner.handle;
  const version = log!.version();
  const removeUnchanged = async (): Promise<string | void> => {
    if (!fs.exists(log!.path)) return GONE;
    const { spared, updated } = await rereadOwner(owner);
    if (spared) return spared;
    if (updated !== owner.updated || log!.version() !== version) return CHANGED;
    removeCopies(store, paths);
    if (!owner.handle.entry.shadowed) await writeReport(store, owner.handle.entry, undefined);
  };
  return {
    bytes: paths.reduce((sum, path) => sum + bytesAt(path), 0),
    run: () => withArchiveLock(store, () => journal.locked(removeUnchanged)),
  };
}
