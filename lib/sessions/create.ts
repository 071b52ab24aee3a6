/** Creates, resumes and clones sessions. */
import { InputError } from "../base/errors.ts";
import { checkId, randomId } from "../base/ids.ts";
import { quote } from "../base/text.ts";
import type { Details } from "../events/types.ts";
import { loggedOf, modelOf } from "../progress/overview.ts";
import { SUMMARY } from "../progress/summary.ts";
import { OWN } from "../sources/logbook.ts";
import { keyOf, ownEntry } from "../store/entry.ts";
import { Handle } from "../store/handle.ts";
import type { Draft } from "../store/journal_lines.ts";
import type { Store } from "../store/store.ts";
import { noteChild } from "./children.ts";
import { checkDetails, DETAIL_OPTIONS } from "./details.ts";
import { lazyPath } from "./nodes.ts";
import { claimEvent, resumeEvents, type Resumer } from "./owner.ts";

/** A new session. Its `cwd` is by default the current directory, and its `id` a random one. */
export type NewSession = Details & {
  id?: string;
  /** Reopens the session with this id if there is one, unless its process still runs. */
  resume?: boolean;
  /**
   * Makes this process the owner until it calls `end` or exits. No other can resume the session
   * meanwhile, and it shows as `lost` if this one dies in the middle of a turn. After an exit
   * between turns it stays `open`, and a turn that is begun without resuming shows as `lost`. Plain
   * writes stay open to all, and an `end` from another process frees nothing. The owner may resume
   * again. A process inside `logbook run` may own that run's session, unless another inside it
   * does.
   */
  own?: boolean;
};

/** What every call that makes a session takes. */
export const NEW_SESSION_OPTIONS = ["id", ...DETAIL_OPTIONS] as const;

/** Creates a session that begins with `first`, or adds `first` to one that is resumed. */
export async function createSession(
  store: Store,
  { id, resume, own, ...given }: NewSession,
  first: Iterable<Draft> = [],
  clonedFrom?: string,
): Promise<Handle> {
  if (resume && id === undefined) {
    throw new InputError("Cannot resume a session without its id: give that too", {
      code: "missing_id",
    });
  }
  if (typeof (own ?? false) !== "boolean") {
    throw new InputError(`Cannot set own to ${quote(own)}: give true or false`);
  }
  const handle = new Handle(store, ownEntry(store, OWN, checkId(id ?? randomId())));
  const { details, parent } = await checkDetails(handle, given);
  function* firstEvents(): Generator<Draft> {
    yield* first;
    if (own) yield claimEvent(handle);
  }
  const { journal } = handle;
  await journal.locked(async () => {
    const writer = resume ? journal.writer() : undefined;
    if (!writer) {
      const header = { cwd: store.cwd, ...details, cloned_from: clonedFrom };
      return await journal.create(header, firstEvents());
    }

    journal.refuseOtherSpelling();
    const drafts = [...first];
    const { memory } = (await writer.look(SUMMARY)).progress;
    const reopening = await resumeEvents(handle, memory, resumerOf(drafts, own));
    writer.write([{ type: "details", ...details }, ...reopening, ...drafts]);
  }, { views: resume ? [SUMMARY] : [] });
  if (parent) await noteChild(parent, handle);
  return handle;
}

/** Only `run` resumes a session with events of its own. */
function resumerOf(first: readonly Draft[], own: boolean | undefined): Resumer {
  if (first.length > 0) return "run";
  return own ? "owner" : "guest";
}

/** A new session with the active path of another, from any source, and none of its usage. */
export async function cloneSession(handle: Handle, options: NewSession): Promise<Handle> {
  const overview = await loggedOf(handle);
  const { name, provider, cwd } = overview.details;
  const path = await lazyPath(handle);
  function* drafts(): Generator<Draft> {
    for (const { role, content, model, stop_reason, ends_turn, native } of path) {
      const said = { role, content, model: model ?? undefined, stop_reason, ends_turn, native };
      yield { type: "message", id: randomId(), ...said };
    }
    yield { type: "inherited" };
  }
  const inherited = { name, provider, model: modelOf(overview) || undefined, cwd };
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const clone = { ...inherited, ...Object.fromEntries(given), resume: false };
  return await createSession(handle.store, clone, drafts(), keyOf(handle.entry));
}
