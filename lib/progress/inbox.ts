/** What waits for a person in all sessions, and what can be done about each item. */
import { NotFoundError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { compareTimes } from "../base/time.ts";
import { canResume, resumeWords } from "../sources/mod.ts";
import { findEntries } from "../store/catalog.ts";
import type { Entry } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import { formatName, nameAmong } from "../store/names.ts";
import { LOCAL } from "../store/places.ts";
import type { Store } from "../store/store.ts";
import { commandFor, type InboxAction } from "./actions.ts";
import { type Need, overviewOf, overviews } from "./overview.ts";
import { mayBeLive } from "./presence/may_be_live.ts";
import { waitersFor, withdraw } from "./presence/waiters.ts";

/** Something that needs a person. A prompt without a `tool` can be answered only in its own tool. */
export type InboxItem = {
  session: string;
  origin: string;
  source: string;
  kind: "question" | "plan" | "prompt";
  /** The id of a question or a permission. */
  id: string | null;
  /** The revision of a plan. */
  revision: number | null;
  text: string;
  /** The answers that a question suggests. Any other is allowed too. */
  choices: string[];
  /** The tool that a permission is for, if logbook can pass the decision on. */
  tool?: string;
  /** The whole input of that call. */
  input?: unknown;
  since: string;
  /** No process vouches that it is still open. */
  guessed: boolean;
  /** The origin to reply on, if only a copy of the session is here. Its actions then only read. */
  reply_on: string | null;
  /** The command that deals with it. For a prompt it is the tool's own, so prefer `actions`. */
  command: string;
  /** All that can be done about it, in the order of doing. For a prompt, the best way first. */
  actions: InboxAction[];
};

/** What is open in all sessions, the longest waiting first. */
export async function inbox(store: Store): Promise<InboxItem[]> {
  const entries = await findEntries(store);
  const all = await overviews(store, await mayBeLive(store, entries), { beside: [] });
  // An action names its store, so a session needs no origin in its name.
  const nameOf = nameAmong(entries.filter(({ shadowed }) => !shadowed));
  return all.flatMap(({ entry, needs, details, guessed }) => {
    const target = {
      session: nameOf(entry),
      store: entry.home === store.dir || entry.scope ? null : entry.home,
    };
    return needs.map((need): InboxItem => {
      const actions = entry.machine
        ? [readOnlyAction(need, entry)]
        : actionsFor(need, entry, target, canOpen(entry, details.parent, entries));
      const main = actions.find(({ type }) => type !== "show_plan" && type !== "open");
      return {
        session: entry.id,
        origin: entry.origin,
        source: entry.source,
        kind: need.kind,
        id: need.id,
        revision: need.revision,
        text: need.text,
        choices: [...need.choices ?? []],
        ...need.tool !== undefined && { tool: need.tool, input: need.input },
        since: need.since,
        guessed: guessed && need.kind === "prompt" && !need.tool,
        reply_on: entry.machine ?? null,
        command: commandFor(main ?? actions[0]),
        actions,
      };
    });
  }).sort(longestWaitingFirst);
}

export function longestWaitingFirst(a: InboxItem, b: InboxItem): number {
  return compareTimes(a.since, b.since);
}

/** A subagent is opened by way of its parent. */
function canOpen(entry: Entry, parent: string | undefined, all: readonly Entry[]): boolean {
  if (!canResume(entry.source)) return false;
  return resumeWords(entry).length > 0 ||
    all.some(({ id, source, machine }) =>
      id === parent && id !== entry.id && source === entry.source && !machine
    );
}

/** What can be done about a question, a permission or a plan. */
export function replyActions(
  { kind, id, revision }: Need,
  target: Pick<InboxAction, "session" | "store">,
): InboxAction[] {
  if (kind !== "plan") return [{ type: "answer", ...target, question: id! }];
  const types = ["show_plan", "approve", "reject"] as const;
  return types.map((type) => ({ type, ...target, revision: revision! }));
}

function actionsFor(
  need: Need,
  entry: Entry,
  target: Pick<InboxAction, "session" | "store">,
  opens: boolean,
): InboxAction[] {
  if (need.kind !== "prompt") return replyActions(need, target);
  const inLog = logTarget(entry, target.session);
  const command = resumeWords(entry);
  return [
    ...need.tool ? replyActions(need, target) : [],
    ...opens ? [{ type: "open", ...inLog } as const] : [],
    command.length > 0
      ? { type: "resume", ...target, store: null, command }
      : { type: "show_session", ...inLog },
  ];
}

/** All that can be done here about an item of another machine. */
function readOnlyAction({ kind, revision }: Need, entry: Entry): InboxAction {
  const target = { session: formatName(entry), store: null };
  if (kind === "plan") return { type: "show_plan", ...target, revision: revision! };
  return { type: "show_session", ...target, from: null };
}

/** A prompt is in the tool's own log, so it is the log's place that has to be named. */
function logTarget(
  entry: Entry,
  localName: string,
): { session: string; store: null; from: string | null } {
  const session = entry.origin === LOCAL ? localName : formatName(entry);
  const place = entry.sightings?.[0].place;
  const isElsewhere = place && !place.archived && place.origin !== LOCAL;
  return { session, store: null, from: isElsewhere ? `${entry.source}=${place.root}` : null };
}

/** Where a reply has to go that logbook cannot deliver. */
export function whereToReply(entry: Entry): string {
  const open = commandFor({ type: "open", ...logTarget(entry, entry.id) });
  return `give it in ${entry.source} itself${canResume(entry.source) ? ` (\`${open}\`)` : ""}`;
}

export async function dismiss(handle: Handle): Promise<void> {
  const { store, entry } = handle;
  if ((await overviewOf(handle)).needs.length === 0) {
    const message = `Cannot dismiss session ${quote(entry.id)}: it has nothing open`;
    throw new NotFoundError(message, { code: "question_not_found" });
  }
  for (const waiter of await waitersFor(store, entry, "permission")) {
    withdraw(store, waiter);
  }
  await handle.append([{ type: "dismissed" }]);
}
