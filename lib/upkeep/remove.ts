/** Removes one session on request. */
import { dirname } from "@std/path";
import { ConflictError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { removeDurably, removeFile, removeFolder } from "../disk/write.ts";
import { overviewOf } from "../overview/overview.ts";
import { shownPathOf } from "../plans/shown.ts";
import { fs } from "../platform/mod.ts";
import { OWN } from "../sources/logbook.ts";
import { mirrorBeside } from "../sources/mirror.ts";
import { type Entry, planPathOf } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import { notFound } from "../store/names.ts";
import { withArchiveLock } from "./archive.ts";
import { copiesOf, readersOf, removeCopies, type Survey, surveyOf } from "./copies.ts";
import { protectionOf } from "./protection.ts";

/** Deletes logbook's own files for a session: its log, its plan, its mirror and its archived copies. */
export async function removeSession(handle: Handle, force: boolean): Promise<void> {
  const { store, journal, abbreviation } = handle;
  if (abbreviation !== undefined) throw notFound({ id: abbreviation }, "whole");
  // Since it was found, it may have been archived, or have lost its original.
  const entry = await handle.refresh();
  const hasJournal = journal.exists();
  if (hasJournal) journal.refuseOtherStore();
  const copies = await archivedCopiesOf(handle);
  if (!hasJournal && copies.length === 0) {
    const parent = entry.log?.within;
    if (parent && entry.archived) {
      throw new ConflictError(
        `Cannot remove session ${quote(entry.id)}: it is a subagent in the log of ` +
          `${quote(parent)}, and goes only with that session`,
        { code: "still_needed", subject: parent },
      );
    }
    handle.refuseForeign("remove");
    throw journal.gone();
  }
  const removeJournal = async (): Promise<void> => {
    // Even force does not remove a log from a newer release, or one that cannot be read.
    const overview = await overviewOf(handle);
    const reason = protectionOf(overview) ?? whyOnlyCopy(journal.path, copies);
    if (reason && !force) {
      const cause = `it is ${reason}, so only force removes it`;
      const message = `Cannot remove session ${quote(entry.id)}: ${cause}`;
      throw new ConflictError(message, { code: "protected" });
    }
    if (journal.exists()) await removeLog(handle, overview.journal?.planFile);
  };
  if (entry.home !== store.dir) await removeJournal();
  else await journal.locked(removeJournal, { prepare: () => overviewOf(handle) });
  if (copies.length > 0) await withArchiveLock(store, () => removeCopies(store, copies));
  // The cache holds its messages, or their starts.
  await store.cache.dropDeadEntries();
}

/** Why the store may have the only copy of another tool's session, if it may. */
function whyOnlyCopy(journalPath: string, copies: readonly string[]): string | undefined {
  if (copies.length > 0) return "archived";
  if (!fs.exists(mirrorBeside(journalPath))) return undefined;
  return "stored here by an SDK, which may have no other copy";
}

/** The caller holds the lock. The plan file goes first, or a crash would leave it ownerless. */
export async function removeLog(handle: Handle, planFile: string | undefined): Promise<void> {
  const { store, entry, journal } = handle;
  removeDurably(store.disk, planPathOf(entry, planFile));
  await removeFolder(store.disk, dirname(journal.path));
  removeFile(store.disk, shownPathOf(handle));
  removeFile(store.disk, store.lockOf(entry.id));
}

/** The archive's files that go with a session. Throws if another session reads one of them. */
async function archivedCopiesOf({ store, entry }: Handle): Promise<string[]> {
  if (!entry.log || entry.source === OWN) return [];
  if (!entry.sightings?.some(({ place }) => place.archive)) return [];
  const survey = await surveyOf(store, entry.log.source);
  const going = sessionsMeantBy(entry, survey);
  const staying = survey.entries.filter((other) => !going.includes(other));
  // Namesakes in one archive share their folders.
  const shared = new Set(
    staying.filter(({ id }) => id === entry.id).flatMap((other) => copiesOf(other, survey)),
  );
  const copies = going.flatMap((one) => copiesOf(one, survey)).filter((path) => !shared.has(path));
  if (copies.length === 0) return [];

  const readers = await readersOf(staying);
  const needed = copies.find((path) => readers.has(path));
  if (needed === undefined) return copies;
  const reader = readers.get(needed)!;
  throw new ConflictError(
    `Cannot remove session ${quote(entry.id)}: its archived copy holds the start of ` +
      `${quote(reader.id)}, which was forked from it, so remove that one first`,
    { code: "still_needed", subject: reader.id },
  );
}

/** The latest session with an id takes along those that were archived from the same file before. */
function sessionsMeantBy({ id, log, shadowed }: Entry, { entries }: Survey): Entry[] {
  const namesakes = entries.filter((other) => other.id === id);
  const named = namesakes.find(({ sightings }) =>
    sightings?.some((sighting) => sighting.log.path === log!.path)
  );
  if (!named) return [];
  if (shadowed) return [named];
  const archives = new Set(named.sightings!.map(({ place }) => place.archive));
  return namesakes.filter((other) =>
    other === named || (other.archived && archives.has(other.sightings![0].place.archive))
  );
}
