import { InputError, NotFoundError } from "../base/errors.ts";
import { checkId, isChosenId, SHORT_ID } from "../base/ids.ts";
import { overviews, readLogs } from "../progress/overview.ts";
import { findUnprompted, PROCESS_ID } from "../progress/presence/unprompted.ts";
import { callerOf, meantBy } from "../progress/select.ts";
import { candidates } from "../progress/status.ts";
import { OWN } from "../sources/logbook.ts";
import { type Entry, ownEntry } from "../store/entry.ts";
import { Handle } from "../store/handle.ts";
import {
  ambiguous,
  findMatches,
  matching,
  type Name,
  notFound,
  parseName,
  type Precision,
} from "../store/names.ts";
import { LOCAL } from "../store/places.ts";
import type { Store } from "../store/store.ts";

/**
 * The session that a user's name for it means: `[ORIGIN/][KIND:]id`, a prefix, or `.`.
 * With `mayBeNew`, a name that means nothing gives the session that a write would create.
 */
export async function locate(
  store: Store,
  text: string,
  precision: Precision,
  mayBeNew = false,
): Promise<Handle> {
  if (text !== ".") return await locateName(store, parseName(store, text), precision, mayBeNew);
  const caller = callerOf(store);
  // Another tool's agent can call logbook before that tool has written its log.
  if (caller) return await locateName(store, caller, "whole", mayBeNew || !!caller.source);
  if (precision !== "read") {
    throw new InputError(
      'Cannot tell which session "." is: no agent names one in the environment, ' +
        "so give an id or set LOGBOOK_SESSION",
    );
  }
  const [newest] = meantBy(store, await readLogs(store), ".");
  if (newest) return new Handle(store, newest.entry);
  throw new NotFoundError(
    `Cannot find a session in ${store.cwd}: give an id`,
    { code: "session_not_found" },
  );
}

async function locateName(
  store: Store,
  name: Name,
  precision: Precision,
  mayBeNew: boolean,
): Promise<Handle> {
  if (store.readsScope(name.origin)) store = store.within(name.origin);
  // An agent that names its own session means one here, whatever ids other machines have.
  const isCaller = mayBeNew && precision === "whole" && !name.origin;
  const found = await findMatches(store, name, precision);
  let matches = isCaller ? found.filter(({ machine }) => !machine) : found;
  if (!mayBeNew && !matches.some(({ log }) => log)) {
    const unprompted = await unpromptedNamed(store, name, precision);
    if (unprompted.length > 0 && matches.every(({ id }) => id === unprompted[0].id)) {
      matches = unprompted;
    }
  }
  // `user-123` is not short for `user-1234`, unless a person asks only to read it.
  const isLookalike = ({ id }: Entry): boolean => id !== name.id && isChosenId(id);
  const lookalikes = precision === "read" ? [] : matches.filter(isLookalike);
  if (lookalikes.length === 0) {
    if (matches.length === 1) return new Handle(store, matches[0], { namedAs: name.id });
    if (matches.length > 1) throw ambiguous(name, matches);
  }
  checkId(name.id);
  const isHere = (name.origin ?? LOCAL) === store.origin && store.readsLocal;
  if (!mayBeNew || !isHere) throw notFound(name, precision);
  const entry = ownEntry(store, name.source ?? OWN, name.id);
  const handle = new Handle(store, entry, { isNew: true, lookalikes });
  handle.journal.refuseOtherSpelling();
  return handle;
}

/** The agents with no log yet that a name means. */
async function unpromptedNamed(store: Store, name: Name, precision: Precision): Promise<Entry[]> {
  // Only the sessions tell whether a process is one of theirs. A claim needs no such proof.
  const isProcess = name.id.startsWith(PROCESS_ID);
  const live = isProcess ? await candidates(store, {}) : [];
  const sessions = await overviews(store, live, { warnings: "none", beside: [] });
  const mayBePrefix = !isProcess && precision !== "whole" &&
    (precision === "read" || name.id.length >= SHORT_ID);
  return matching(await findUnprompted(store, sessions), name)
    .filter(({ id, unprompted }) => id === name.id || (mayBePrefix && !unprompted!.isNameless));
}
