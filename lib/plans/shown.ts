/**
 * An edit of a plan's file has a revision before any writer has logged it. Readers change no log,
 * so they note beside the lock which text they showed under that number, and any other text gets
 * another. Without the note, a write that names such a revision is refused.
 */
import { hashText } from "../base/hash.ts";
import { asCount, asEmbeddedJson, asFields, toJson } from "../base/json.ts";
import { smallText } from "../disk/documents.ts";
import { storableName } from "../disk/file_names.ts";
import { replaceFile } from "../disk/write.ts";
import { folderName } from "../sources/logbook.ts";
import type { Handle } from "../store/handle.ts";

interface Shown {
  revision: number;
  hash: number;
}

export function shownPathOf({ store, entry }: Handle): string {
  return store.path("locks", storableName(`${folderName(entry.source, entry.id)}.shown`));
}

/** The revision of a text that is not logged yet, and whether a reader was shown it so. */
export function numberText(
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
  // A store that cannot be written takes no write that this could guard.
  await replaceFile(handle.store.disk, shownPathOf(handle), toJson(shown)).catch(() => {});
}
