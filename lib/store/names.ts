/** Tells which session a name means, and which name means a session. */
import { dirname } from "@std/path";
import { isReachable, otherSpellingOf } from "../base/disk/folders.ts";
import { ConflictError, InputError, NotFoundError } from "../base/errors.ts";
import { isWithin } from "../base/host.ts";
import { checkId, isId, SHORT_ID } from "../base/ids.ts";
import { fs } from "../base/platform/mod.ts";
import { quote } from "../base/text.ts";
import { OWN } from "../sources/logbook.ts";
import { SOURCES } from "../sources/mod.ts";
import { findEntries, warnOfMissingHomes } from "./catalog.ts";
import { type Entry, keyOf, ownEntry, pathOf, type Reference } from "./entry.ts";
import { folderNamed, LOCAL, type Place } from "./places.ts";
import { inScopeOf, isScope, originMeant } from "./scopes.ts";
import type { Store } from "./store.ts";

/** A session as a user names it: `[ORIGIN/][KIND:]id`, where `id` may be the start of one. */
export type Name = Partial<Reference> & { id: string };

/**
 * How much of an id is enough: any unique start, the first 8 characters or more of a hexadecimal id
 * or a UUID, or all of it.
 */
export type Precision = "read" | "write" | "whole";

/** rune's ids may have letters of any script. */
const RUNE_ID = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u;

/** Takes a name apart, without checking its id. */
export function splitName(store: Store, text: string): Name {
  const slash = text.lastIndexOf("/");
  const origin = slash > 0 ? originNamed(store, text.slice(0, slash)) : store.scope;
  const rest = slash > 0 ? text.slice(slash + 1) : text;
  const source = SOURCES.find(({ kind }) => rest.toLowerCase().startsWith(`${kind}:`))?.kind;
  return { origin, source, id: source ? rest.slice(source.length + 1) : rest };
}

/** A word that is no origin's name is taken as the path of a folder. */
function originNamed(store: Store, word: string): string {
  if (store.scope && word === LOCAL) return store.scope;
  if (isScope(word)) return originMeant(word);
  const isKnown = word === LOCAL || store.places().some(({ origin }) => origin === word);
  return isKnown ? word : folderNamed(store, word);
}

/** Takes a name apart, and throws if it could mean no session. */
export function parseName(store: Store, text: string): Name {
  if (typeof text !== "string") checkId(text);
  const name = splitName(store, text);
  const { origin = LOCAL } = name;
  const isKnown = (place: Place): boolean =>
    place.origin === origin || isWithin(place.root, origin);
  // A path that leads to no source is a bad id, and must not pass for its last part.
  if (origin !== LOCAL && !isScope(origin) && !store.places().some(isKnown)) {
    // This also tells of a bad `config.json`, which is the likelier cause.
    const machine = store.sshOrigins().find(({ name }) => text.startsWith(`${name}/`));
    if (machine) {
      const message = `Cannot do that to ${quote(text)} from here: do it on ${machine.name}`;
      throw new ConflictError(message, { code: "other_machine" });
    }
    checkId(text);
  }
  if (!RUNE_ID.test(name.id)) checkId(name.id);
  return name;
}

export function formatName({ origin, source, id }: Name): string {
  return `${origin ? `${origin}/` : ""}${source ? `${source}:` : ""}${id}`;
}

/** Gives the shortest name that none of the other entries answers to. */
export function nameAmong(entries: readonly Reference[]): (entry: Reference) => string {
  const byId = Map.groupBy(entries, (entry) => inScopeOf(entry, entry.id));
  return ({ origin, source, id }) => {
    // A scope's session answers only to a name with its origin.
    const scope = isScope(origin) ? origin : undefined;
    const namesakes = byId.get(inScopeOf({ origin }, id)) ?? [];
    const ofSource = namesakes.filter((entry) => entry.source === source);
    return formatName({
      origin: ofSource.length > 1 ? origin : scope,
      source: ofSource.length < namesakes.length ? source : undefined,
      id,
    });
  };
}

/** The sessions that a name could mean. A whole id wins over a prefix. */
export function matching(entries: readonly Entry[], { origin, source, id }: Name): Entry[] {
  const candidates = entries.filter((entry) =>
    entry.id.startsWith(id) &&
    (!source || entry.source === source) &&
    (origin ? isAt(entry, origin) : !entry.scope) &&
    (!!entry.unprompted || isReachable(pathOf(entry)))
  );
  const withWholeId = candidates.filter((entry) => entry.id === id);
  if (withWholeId.length === 0) return candidates;
  const withSameOrigin = withWholeId.filter((entry) => entry.origin === origin);
  return withSameOrigin.length > 0 ? withSameOrigin : withWholeId;
}

/** A session that was found in several places answers to each of them, but not to an archive. */
function isAt(entry: Entry, origin: string): boolean {
  if (entry.origin === origin) return true;
  return (entry.sightings ?? []).some(({ place }) => {
    if (place.archived) return false;
    return place.root === origin || (!!place.theirStore && place.origin === origin);
  });
}

/** The sessions that a name means at this precision: one, unless it is ambiguous. */
export async function findMatches(
  store: Store,
  name: Name,
  precision: Precision,
): Promise<Entry[]> {
  // Writers run in loops, so a whole id in the store is taken without looking anywhere else.
  const inStore = findInStore(store, name);
  if (inStore && precision !== "read") return [inStore];

  const { id, source } = name;
  const entries = await findEntries(store, { source, places: store.places(), ownId: inStore?.id });
  const matches = matching(entries, name);
  // An agent that reads its own session is not stopped by, or warned of, another machine's trouble.
  const isOnThisMachine = matches.some((entry) => entry.id === id && !entry.machine);
  if (precision === "read" && !isOnThisMachine) warnOfMissingHomes(store);
  if (matches.length === 0) return [];
  const mayBePrefix = precision === "read" || (precision === "write" && id.length >= SHORT_ID);
  if (matches[0].id !== id && !mayBePrefix) return [];
  if (!isFirstMeant(matches)) return matches;

  const [first, ...namesakes] = matches;
  for (const other of namesakes.filter(({ isStub }) => !isStub)) {
    // An agent need not hear, at each of its writes, that other machines use the same id.
    if (other.machine && precision !== "read") continue;
    const fullName = formatName({ origin: other.origin, id: other.id });
    const message = `another session has the id ${quote(other.id)}; its name is ${fullName}`;
    store.warn({ path: pathOf(other), message });
  }
  return [first];
}

/** The store's own session with exactly this id, found without a listing. */
function findInStore(store: Store, { origin = LOCAL, source = OWN, id }: Name): Entry | undefined {
  if (origin !== store.origin || source !== OWN || !isId(id)) return undefined;
  if (!store.readsLocal || store.readsOtherStore) return undefined;
  const entry = ownEntry(store, OWN, id);
  const path = pathOf(entry);
  return fs.exists(path) && !otherSpellingOf(dirname(path)) ? entry : undefined;
}

/** Of sessions with one id and source, a name means the local one, or else the only original. */
function isFirstMeant([first, ...others]: readonly Entry[]): boolean {
  if (others.some(({ id, source }) => id !== first.id || source !== first.source)) return false;
  return first.origin === LOCAL || (!first.archived && others.every(({ archived }) => archived));
}

export function ambiguous({ id }: Name, matches: readonly Entry[]): InputError {
  const isWhole = matches[0].id === id;
  const nameOf = isWhole ? nameAmong(matches) : keyOf;
  const examples = matches.slice(0, 4).map(nameOf).join(", ");
  const cause = `it matches ${matches.length} sessions (${examples})`;
  const advice = isWhole ? "name its source or origin as one of these does" : "give more of the id";
  return new InputError(`Cannot find session ${quote(id)}: ${cause}, so ${advice}`, {
    code: "ambiguous_id",
  });
}

export function notFound(name: Name, precision: Precision): NotFoundError {
  const advice = {
    read: "check the id",
    write: `give the whole id, or the first ${SHORT_ID} characters of a random one`,
    whole: "give the whole id",
  }[precision];
  return new NotFoundError(`Cannot find session ${quote(formatName(name))}: ${advice}`, {
    code: "session_not_found",
  });
}

/** For a write that could as well create the session `id` as change one whose id begins so. */
export function similarId(id: string, longer: readonly Reference[]): ConflictError {
  const names = longer.slice(0, 4).map((entry) => quote(entry.id)).join(", ");
  return new ConflictError(
    `Cannot tell whether ${quote(id)} is a new session or the start of ${names}: ` +
      "give the whole id, or create the new session first",
    { code: "similar_id", subject: id },
  );
}
