/**
 * An edit of a plan's file is given a revision number before any writer has logged it. Readers
 * change no log, so they leave a note beside the lock of which text they showed under that number.
 * If the file changes again, the new text gets the next number. A write that names such a revision
 * is refused if there is no note.
 */
import { smallText } from "../base/disk/documents.ts";
import { storableName } from "../base/disk/file_names.ts";
import { replaceFile } from "../base/disk/write.ts";
import { hashText } from "../base/hash.ts";
import { asCount, asEmbeddedJson, asFields, toJson } from "../base/json.ts";
import { folderName } from "../sources/logbook.ts";
import type { Handle } from "../store/handle.ts";

interface Shown {
  revision: number;
  hash: number;
}

export function shownPathOf({ store, entry }: Handle): string {
  return store.path("locks", storableName(`${folderName(entry.source, entry.id)}.shown`));
}

/** The revision of a text that is not logged yet, and whether a reader has been shown it. */
export function revisionFor(
  handle: Handle,
  next: number,
  text: string,
): { revision: number; seen: boolean } {
  const shown = shownFrom(handle, next);
  if (shown?.hash === hashText(text)) return { revision: shown.revision, seen: true };
  return { revision: shown ? shown.revision + 1 : next, seen: false };
}

/** The note, unless the log has gone past it. `next` is the log's next revision. */
function shownFrom(handle: Handle, next: number): Shown | undefined {
  if (handle.entry.home !== handle.store.dir) return undefined;
  const note = asFields(asEmbeddedJson(smallText(shownPathOf(handle))));
  const revision = asCount(note.revision);
  return revision >= next ? { revision, hash: Number(note.hash) } : undefined;
}

export async function noteShown(handle: Handle, revision: number, text: string): Promise<void> {
  if (handle.entry.home !== handle.store.dir) return;
  const shown: Shown = { revision, hash: hashText(text) };
  // If the store cannot be written, there will be no write for the note to guard either.
  await replaceFile(handle.store.disk, shownPathOf(handle), toJson(shown)).catch(() => {});
}
