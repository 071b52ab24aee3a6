/** Parents and their subagents. A parent's log names its children, so that no scan has to find them. */
import { InputError, NotFoundError } from "../base/errors.ts";
import { isId } from "../base/ids.ts";
import { memoized } from "../base/memoized.ts";
import { quote } from "../base/text.ts";
import { compareTimes } from "../base/time.ts";
import { latestOf } from "../progress/by_file_time.ts";
import { type Logged, type Overview, overviews } from "../progress/overview.ts";
import { SUMMARY } from "../progress/summary.ts";
import { OWN } from "../sources/logbook.ts";
import { findEntries } from "../store/catalog.ts";
import { type Entry, keyOf, ownEntry } from "../store/entry.ts";
import { refuseUnreadable } from "../store/fold.ts";
import type { Handle } from "../store/handle.ts";
import { isReplaced } from "../store/places.ts";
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
  if (parent.store.scope !== child.store.scope) {
    const cause = "it is in another scope, so name one of this session's own";
    throw new InputError(`Cannot make ${quote(name)} the parent: ${cause}`);
  }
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

/** Gives all the sessions of a source. */
type EntriesOf = (source: string) => Promise<readonly Entry[]>;

/** The sessions whose parent this is now, oldest first. */
export async function childrenOf(store: Store, parent: Logged): Promise<Overview[]> {
  const began = Date.parse(parent.summary.created) || 0;
  const mayBeChild = (entry: Entry): boolean => {
    const { log, companion } = entry;
    // A companion can give a session any parent.
    if (companion || !log) return true;
    return (log.source.mayBeSubagentOf?.(log, parent.entry.id) ?? true) && latestOf(entry) >= began;
  };
  const theirs = childFinder(store, (source) => findEntries(store, { source }), mayBeChild);
  const own = await overviews(store, ownCandidates(parent), { warnings: "unreadable" });
  return [...own.filter((child) => isChildOf(parent, child)), ...await theirs(parent)]
    .sort((a, b) => compareTimes(a.summary.created, b.summary.created));
}

/**
 * A session's subagents at any depth, each after its parent. It leaves out those of its namesakes,
 * and throws if one of logbook's own cannot be read.
 */
export async function descendantsOf(
  store: Store,
  ancestor: Overview,
  entriesOf: EntriesOf,
): Promise<Overview[]> {
  const theirs = childFinder(store, entriesOf);
  // A map is also walked through what is added to it, and its keys end a circle of parents.
  const family = new Map([[keyOf(ancestor.entry), ancestor]]);
  for (const parent of family.values()) {
    const candidates = ownCandidates(parent);
    const options = { warnings: "unreadable", onFailure: refuseUnreadable } as const;
    const own = candidates.length > 0 ? await overviews(store, candidates, options) : [];
    const children = own.filter((child) => isChildOf(parent, child))
      .concat((await theirs(parent)).filter(({ entry }) => isOfThisNamesake(parent, entry)));
    for (const child of children) {
      if (!family.has(keyOf(child.entry))) family.set(keyOf(child.entry), child);
    }
  }
  return [...family.values()].slice(1);
}

/** A child that the parent's log names may have been given another parent since. */
function isChildOf(parent: Logged, { details }: Overview): boolean {
  return details.parent === parent.entry.id;
}

/** Sessions in different places may have one id. A tool keeps a subagent where its parent is. */
function isOfThisNamesake({ entry: parent, journal }: Overview, child: Entry): boolean {
  const isNamed = journal?.children?.some(({ source, id }) =>
    source === child.source && id === child.id
  );
  if (isNamed) return !child.shadowed && child.machine === parent.machine;
  // A copy that was set aside leaves the subagents to the session that has taken its place.
  const places = (parent.sightings ?? []).map(({ place }) => place)
    .filter((place) => !(parent.shadowed && isReplaced(place)));
  return !!child.sightings?.some(({ place }) =>
    places.some(({ origin }) => origin === place.origin)
  );
}

/** logbook's own sessions that the parent's log names. They are in the same store as that log. */
function ownCandidates({ entry: { home, machine, scope }, journal }: Logged): Entry[] {
  const named = (journal?.children ?? []).filter(({ source, id }) => source === OWN && isId(id));
  return named.map(({ id }) => {
    const child = ownEntry({ dir: home, scope }, OWN, id);
    return machine ? { ...child, origin: machine, machine } : child;
  });
}

/** Gives a function that finds a session's children among other tools'. It reads a tool's once. */
function childFinder(
  store: Store,
  entriesOf: EntriesOf,
  mayBeChild: (entry: Entry) => boolean = () => true,
): (parent: Logged) => Promise<Overview[]> {
  const byParentIn = memoized(async (source: string) => {
    const entries = await entriesOf(source);
    const chosen = entries.filter(mayBeChild);
    const beside = chosen.length === entries.length ? [] : undefined;
    const all = await overviews(store, chosen, { warnings: "unreadable", beside });
    return Map.groupBy(all, ({ details }) => details.parent);
  });
  return async (parent) => {
    const { entry, journal } = parent;
    const children: Overview[] = [];
    // Other tools name the parent only in the child, so any session of that tool may be one.
    const scanned = entry.log?.source.hasSubagents ? entry.source : undefined;
    if (scanned) children.push(...(await byParentIn(scanned)).get(entry.id) ?? []);

    for (const [source, named] of Map.groupBy(journal?.children ?? [], ({ source }) => source)) {
      if (source === OWN || source === scanned) continue;
      const ids = new Set(named.map(({ id }) => id));
      const candidates = (await entriesOf(source)).filter(({ id }) => ids.has(id));
      const found = await overviews(store, candidates, { warnings: "unreadable" });
      children.push(...found.filter((child) => isChildOf(parent, child)));
    }
    return children;
  };
}
