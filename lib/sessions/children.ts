/** Parents and their subagents. A parent's log names its children, so that no scan has to find them. */
import { InputError, NotFoundError } from "../base/errors.ts";
import { isId } from "../base/ids.ts";
import { quote } from "../base/text.ts";
import { compareTimes } from "../base/time.ts";
import { SUMMARY } from "../folds/summary.ts";
import { type Overview, overviews } from "../overview/overview.ts";
import { OWN } from "../sources/logbook.ts";
import { findEntries } from "../store/catalog.ts";
import { type Entry, ownEntry } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import type { Store } from "../store/store.ts";
import { locate } from "./locate.ts";

/** The session that `name` means, checked as a parent for `child`. */
export async function findParent(child: Handle, name: string): Promise<Handle> {
  const parent = await locate(child.store, name, "write").catch((error) => {
    if (!(error instanceof NotFoundError)) throw error;
    const message = error.message.replace("find session", "find the parent session");
    throw new NotFoundError(message, { code: error.code });
  });
  const { source, id } = parent.entry;
  if (source === child.entry.source && id === child.entry.id) {
    throw new InputError(`Cannot make session ${quote(id)} its own parent: name another`);
  }
  parent.journal.refuseOtherStore();
  return parent;
}

/** Names a child in its parent's log, once. */
export function noteChild(parent: Handle, { entry: { source, id } }: Handle): Promise<void> {
  return parent.writeJournal(async ({ write, look }) => {
    const { children = [] } = await look(SUMMARY);
    const isKnown = children.some((child) => child.source === source && child.id === id);
    write(isKnown ? [] : [{ type: "child", source, id }]);
  }, { views: [SUMMARY] });
}

/** The sessions whose parent this is now, oldest first. */
export async function childrenOf(store: Store, parent: Overview): Promise<Overview[]> {
  const candidates = [...ownCandidates(parent), ...await foreignCandidates(store, parent)];
  const found = await overviews(store, candidates, { quiet: true });
  // A child that the parent's log names may have been given another parent since.
  return found.filter(({ details }) => details.parent === parent.entry.id)
    .sort((a, b) => compareTimes(a.summary.created, b.summary.created));
}

/** logbook's own sessions that the parent's log names. They are in the same store as that log. */
function ownCandidates({ entry: { home, machine }, journal }: Overview): Entry[] {
  const named = (journal?.children ?? []).filter(({ source, id }) => source === OWN && isId(id));
  return named.map(({ id }) => {
    const child = ownEntry({ dir: home }, OWN, id);
    return machine ? { ...child, origin: machine, machine } : child;
  });
}

async function foreignCandidates(store: Store, { entry, journal }: Overview): Promise<Entry[]> {
  const named = journal?.children ?? [];
  // Other tools name the parent only in the child, so any session of that tool may be one.
  const scanned = entry.log?.source.hasSubagents ? [entry.source] : [];
  const candidates: Entry[] = [];
  for (const source of new Set([...scanned, ...named.map(({ source }) => source)])) {
    if (source === OWN) continue;
    for (const other of await findEntries(store, { source })) {
      const isNamed = named.some(({ id }) => id === other.id);
      if (isNamed || scanned.includes(source)) candidates.push(other);
    }
  }
  return candidates;
}
