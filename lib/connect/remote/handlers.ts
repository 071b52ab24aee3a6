/** What each call does, on the machine that is asked. None of it reaches a further machine. */
import { followAll } from "../../progress/follow.ts";
import { inbox } from "../../progress/inbox.ts";
import { phases, status } from "../../progress/status.ts";
import { tail } from "../../progress/tail.ts";
import { locate } from "../../sessions/locate.ts";
import { findEntries } from "../../store/catalog.ts";
import type { Handle } from "../../store/handle.ts";
import type { Store } from "../../store/store.ts";
import type { ArgsOf, CallName, ItemOf } from "./calls.ts";
import { copiesAmong, knownNames, listHere, monitorWithCosts } from "./machine.ts";
import type { ReachedSession } from "./types.ts";

export type SessionOf = (handle: Handle) => ReachedSession;

export type Handler<Args, Item> = (
  store: Store,
  args: Args,
  signal: AbortSignal,
  sessionOf: SessionOf,
) => AsyncIterable<Item> | Promise<Iterable<Item>>;

export const HANDLERS: { [Name in CallName]: Handler<ArgsOf<Name>, ItemOf<Name>> } = {
  names: (store, { names }) => knownNames(store, names),
  // All that is sent gets one origin, so the side that asks could not tell namesakes apart.
  copies: async (store, { sessions }) =>
    copiesAmong(store, (await findEntries(store)).filter(({ shadowed }) => !shadowed), sessions),
  status,
  phases,
  monitor: (store, options, signal) => monitorWithCosts(store, { ...options, signal }, "whole"),
  inbox: async (store) =>
    (await inbox(store)).map((item) => ({
      ...item,
      has_namesake: item.actions[0].session !== item.session,
      can_open: item.actions.some(({ type }) => type === "open"),
    })),
  tail,
  follow: (store, options, signal) => followAll(store, { ...options, signal }),
  list: listHere,
  async *search(store, { text, roles, ...options }, signal) {
    const { lazySearch } = await import("../../history/search/search.ts");
    for await (const hits of lazySearch(store, text, { role: roles, ...options })) {
      yield* hits;
      signal.throwIfAborted();
    }
  },
  async *frequencies(store, { text, since }) {
    const { frequenciesFor } = await import("../../history/recall/recall.ts");
    yield await frequenciesFor(store, text, { since });
  },
  async *recall(store, { text, frequencies, ...options }) {
    const { recall } = await import("../../history/recall/recall.ts");
    yield* await recall(store, text, options, { frequencies });
  },
  async *usage(store, { titles }) {
    const scope = await (await import("../../history/usage/scope.ts")).readScope(store);
    yield* (await import("./usage_items.ts")).usageItems(store, scope, titles);
  },
  async *session_usage(store, { session, titles, turns = false }) {
    const { sessionScope } = await import("../../history/usage/session_scope.ts");
    const scope = await sessionScope(await locate(store, session, "whole"), turns);
    yield* (await import("./usage_items.ts")).usageItems(store, scope, titles);
  },

  async find(store, { name, precision }) {
    const { id, source } = (await locate(store, name, precision)).entry;
    return [{ id, source }];
  },
  nodes: fromSession((session, { last }) =>
    last === undefined ? session.lazyNodes() : session.lastNodes(last)
  ),
  tree: fromSession((session) => session.lazyTree()),
  node_id: onSession(async (session, { at }) => (await session.read({ at })).at!.node),
  changes: onSession((session) => session.changes()),
  info: onSession((session) => session.info()),
  request: onSession((session, { format, at }) => session.as(format).request({ at })),
  answer: onSession((session, { text, question }) =>
    session.answer(text, { id: question, refuseAgents: true })
  ),
  send: onSession((session, { text, key }) => session.send(text, { key })),
  dismiss: onSession((session) => session.dismiss().then(() => null)),
  stop: onSession((session) => session.stop()),
  how_to_open: onSession(async (found, { session: _, ...options }) => {
    const { action, session, pane } = await found.howToOpen(options);
    return { action, session, pane };
  }),
  plan_read: onSession(({ plan }, { revision }) => plan.read(revision)),
  plan_diff: onSession(({ plan }, { from, to }) => plan.diff(from, to)),
  plan_approve: onSession(({ plan }, { revision, comment, acceptEdits }) =>
    plan.approve({ revision, comment, acceptEdits })
  ),
  plan_reject: onSession(({ plan }, { revision, comment }) => plan.reject({ revision, comment })),
  plan_approve_edited: onSession(({ plan }, args) =>
    plan.approveEdited(args.content, args.revision)
  ),
  plan_reject_annotated: onSession(({ plan }, args) =>
    plan.rejectAnnotated(args.content, args.revision)
  ),
};

/** The handler of a call that works on one session. */
function fromSession<Args extends { session: string }, Item>(
  work: (session: ReachedSession, args: Args) => Promise<Iterable<Item>>,
): Handler<Args, Item> {
  return async (store, args, _, sessionOf) =>
    await work(sessionOf(await locate(store, args.session, "whole")), args);
}

/** Such a handler that gives one item. */
function onSession<Args extends { session: string }, Item>(
  work: (session: ReachedSession, args: Args) => Promise<Item>,
): Handler<Args, Item> {
  return fromSession(async (session, args) => [await work(session, args)]);
}
