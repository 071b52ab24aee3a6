/** Finds the sessions under a root, in all its layouts and in the archive. */
import { join } from "@std/path";
import { skippedFile } from "../../base/disk/folders.ts";
import { quote } from "../../base/text.ts";
import type { Discovery, Extract, Log, Source } from "../source.ts";
import { copiesIn } from "./copy.ts";
import { FileLayout } from "./files.ts";
import { extractOf, SessionLog } from "./log.ts";
import { SessionIndex } from "./session_index.ts";
import { databasesIn, tablesIn } from "./tables.ts";

// An id becomes the name of a file in the archive.
const ID = /^[\w-]+$/;

export function discover(source: Source, root: string, context: Discovery): Log[] {
  const { warn, archives } = context;
  const originals = originalsIn(root, context);
  const own = copiesIn(root, warn);
  const ids = new Set([...originals.keys(), ...own.keys()]);
  if (ids.size === 0) return [];
  const copies = [own, ...(archives?.() ?? []).map((archive) => copiesIn(archive, warn))];
  return [...ids].map((id) =>
    new SessionLog(source, id, originals.get(id), copies.flatMap((some) => some.get(id) ?? []))
  );
}

export function extracts(root: string, context: Discovery): Extract[] {
  return [...originalsIn(root, context)].map(([id, index]) => extractOf(id, index));
}

/** An upgrade leaves the old layout behind, so a session is read where it was last updated. */
function originalsIn(
  root: string,
  { warn, revise, copyOfDatabase }: Discovery,
): Map<string, SessionIndex> {
  const originals = new Map<string, SessionIndex>();
  const orWarn = (path: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      warn(skippedFile(path, error));
    }
  };
  for (const path of databasesIn(root, warn)) {
    orWarn(path, () => {
      const database = copyOfDatabase?.(path) ?? path;
      for (const index of tablesIn(database).map((tables) => new SessionIndex(tables, revise))) {
        for (const [id, { sessionStamp }] of index.entries) {
          const other = originals.get(id)?.entries.get(id)?.sessionStamp;
          if (!other || other.updated <= sessionStamp.updated) originals.set(id, index);
        }
      }
    });
  }
  orWarn(root, () => {
    const files = new FileLayout(join(root, "storage"), (id) => !originals.has(id), warn);
    if (files.ids().length === 0) return;
    const index = new SessionIndex(files, revise);
    for (const id of index.entries.keys()) originals.set(id, index);
  });
  for (const [id, { layout }] of originals) {
    if (ID.test(id)) continue;
    originals.delete(id);
    warn({ path: layout.pathOf(id), message: `skipped: ${quote(id)} is no session id` });
  }
  return originals;
}
