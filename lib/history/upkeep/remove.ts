/** Removes one session on request, with its subagents. */
import { dirname } from "@std/path";
import { withLocks } from "../../base/disk/lock.ts";
import { removeDurably, removeFile, removeFolder } from "../../base/disk/write.ts";
import { ConflictError } from "../../base/errors.ts";
import { fs } from "../../base/platform/mod.ts";
import { quote } from "../../base/text.ts";
import { shownPathOf } from "../../plans/shown.ts";
import { type Overview, overviewOf, overviews } from "../../progress/overview.ts";
import { writeReport } from "../../progress/presence/reports.ts";
import { descendantsOf } from "../../sessions/children.ts";
import { OWN } from "../../sources/logbook.ts";
import { mirrorBeside } from "../../sources/mirror.ts";
import { type Entry, planPathOf } from "../../store/entry.ts";
import { refuseUnreadable } from "../../store/fold.ts";
import { Handle } from "../../store/handle.ts";
import { notFound } from "../../store/names.ts";
import { keepingIndex } from "../../store/spellings.ts";
import type { Store } from "../../store/store.ts";
import { withArchiveLock } from "./archive.ts";
import { removeCopies, type Surveyor, surveyorOf } from "./copies.ts";
import { protectionOf } from "./protection.ts";
import { copiesGoingWith } from "./remove_copies.ts";
import { isStrayInArchive, protectionBy, straysBeside } from "./strays.ts";

/** A session that is about to go, and what the store has of it. */
interface Going {
  handle: Handle;
  overview: Overview;
  /** Its files in the archive. */
  copies: readonly string[];
}

const MAX_ATTEMPTS = 3;

/** Deletes a session's log, plan, mirror and archived copies, and those of its subagents. */
export async function removeSession(handle: Handle, force: boolean): Promise<void> {
  const { store, abbreviation } = handle;
  if (abbreviation !== undefined) throw notFound({ id: abbreviation }, "whole");
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const family = await familyOf(handle);
    // The session's own lock also holds back a first write, which would make it a companion.
    const locks = family.map(({ handle }) => handle)
      .filter((one) => one === handle ? isOurs(one) : hasJournal(one))
      .map(({ entry }) => store.lockOf(entry.id));
    const run = () => withLocks(store.disk, locks, () => removeFamily(store, family, force));
    const isArchived = family.some(({ copies }) => copies.length > 0);
    if (await (isArchived ? withArchiveLock(store, run) : run())) {
      return await dropCachedText(store);
    }
  }
  const cause = "its subagents keep changing, so end its agent first";
  throw new ConflictError(`Cannot remove session ${quote(handle.entry.id)}: ${cause}`);
}

/** The session, and then those of its subagents of which the store has anything. */
async function familyOf(handle: Handle): Promise<Going[]> {
  const { store, journal } = handle;
  // Since it was found, it may have been archived, or have lost its original.
  const entry = await handle.refresh();
  if (journal.exists()) journal.refuseOtherStore();
  const survey = surveyorOf(store);
  if (!journal.exists() && !await hasCopies(entry, survey)) refuseNothingHere(handle);
  // Even force does not remove a log from a newer release, or one that cannot be read.
  const overview = await overviewOf(handle);
  const entriesOf = async (source: string) => (await survey(source)).entries;
  const subagents = await descendantsOf(store, overview, entriesOf);
  const all = [overview, ...subagents];
  const copies = await copiesGoingWith(store, all.map(({ entry }) => entry), survey);
  const family = all.map((overview, at): Going => ({
    handle: at === 0 ? handle : new Handle(store, overview.entry),
    overview,
    copies: copies[at],
  })).filter(({ handle, copies }, at) => at === 0 || hasJournal(handle) || copies.length > 0);
  if (!journal.exists() && family.every(({ copies }) => copies.length === 0)) {
    refuseNothingHere(handle);
  }
  return family;
}

async function hasCopies(
  { source, id, sightings = [] }: Entry,
  survey: Surveyor,
): Promise<boolean> {
  if (!sightings.some(({ place }) => place.archive)) return false;
  return (await survey(source)).entries.some((other) =>
    other.id === id && other.sightings?.some(({ place }) => place.archived)
  );
}

function refuseNothingHere(handle: Handle): never {
  const { id, log, archived } = handle.entry;
  if (log?.within && archived) {
    throw new ConflictError(
      `Cannot remove session ${quote(id)}: it is a subagent in the log of ` +
        `${quote(log.within)}, and goes only with that session`,
      { code: "still_needed", subject: log.within },
    );
  }
  handle.refuseForeign("remove");
  throw handle.journal.gone();
}

/** Needs the locks. Gives false, and removes nothing, if a subagent has come or gone meanwhile. */
async function removeFamily(store: Store, before: Going[], force: boolean): Promise<boolean> {
  // The first write to another tool's session may have made its companion since.
  const entries = before.map(({ handle }) =>
    hasJournal(handle) && !handle.entry.companion && handle.entry.source !== OWN
      ? { ...handle.entry, companion: handle.journal.log }
      : handle.entry
  );
  const current = await overviews(store, entries, {
    warnings: "unreadable",
    onFailure: refuseUnreadable,
  });
  const childrenIn = (all: Overview[]): number =>
    all.reduce((sum, { journal }) => sum + (journal?.children?.length ?? 0), 0);
  if (current.length < before.length) return false;
  if (childrenIn(current) > childrenIn(before.map(({ overview }) => overview))) return false;

  const family = before.map((going, at) => ({ ...going, overview: current[at] }));
  if (!force) refuseProtected(family);
  // Subagents go first, so that after a crash the same request finds what is left.
  for (const { handle, overview, copies } of family.toReversed()) {
    removeCopies(store, copies);
    if (hasJournal(handle)) await removeLog(handle, overview.journal?.planFile);
    else if (isOurs(handle)) await removeNotes(handle);
  }
  return true;
}

function isOurs({ store, entry }: Handle): boolean {
  return entry.home === store.dir && !entry.machine;
}

function hasJournal(handle: Handle): boolean {
  return isOurs(handle) && handle.journal.exists();
}

/** The first of the family is the session that was named. */
function refuseProtected(family: readonly Going[]): void {
  const ids = family.map(({ handle }) => quote(handle.entry.id));
  for (const [at, going] of family.entries()) {
    const reasons = [protectionOf(going.overview) ?? whyOnlyCopy(going), whyStrays(going)];
    const reason = reasons.filter(Boolean).join(" and ");
    if (!reason) continue;
    const cause = `${at === 0 ? "it" : `its subagent ${ids[at]}`} is ${reason}`;
    throw new ConflictError(`Cannot remove session ${ids[0]}: ${cause}, so only force removes it`, {
      code: "protected",
    });
  }
}

/** Why the store may have the only copy of another tool's session, if it may. */
function whyOnlyCopy({ handle, copies }: Going): string | undefined {
  if (copies.length > 0) return "archived";
  if (!fs.exists(mirrorBeside(handle.journal.path))) return undefined;
  return "stored here by an SDK, which may have no other copy";
}

function whyStrays({ handle, copies }: Going): string | undefined {
  const beside = hasJournal(handle) ? straysBeside(handle.journal.log) : [];
  return protectionBy([...beside, ...copies.filter(isStrayInArchive)]);
}

/** The caller holds the lock. The plan file goes first, or a crash would leave it ownerless. */
export async function removeLog(handle: Handle, planFile: string | undefined): Promise<void> {
  const { store, entry, journal } = handle;
  removeDurably(store.disk, planPathOf(entry, planFile));
  await keepingIndex(store, () => removeFolder(store.disk, dirname(journal.path)));
  await removeNotes(handle);
}

/** What the store keeps about a session outside its folder. A hook's report may hold a command. */
async function removeNotes(handle: Handle): Promise<void> {
  const { store, entry } = handle;
  await writeReport(store, entry, undefined);
  removeFile(store.disk, shownPathOf(handle));
  removeFile(store.disk, store.lockOf(entry.id, "turn"));
  removeFile(store.disk, store.lockOf(entry.id));
}

/** The cache holds text from sessions that have gone, even if this process does not use it. */
export function dropCachedText(store: Store): Promise<void> {
  return (store.cache.folder ? store : store.with({ cache: true })).cache.dropDeadEntries();
}
