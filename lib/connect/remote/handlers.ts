/** What each call does, on the machine that is asked. None of it reaches a further machine. */
import { followAll } from "../../progress/follow.ts";
import { inbox } from "../../progress/inbox.ts";
import { monitor } from "../../progress/monitor.ts";
import { status } from "../../progress/status.ts";
import { tail } from "../../progress/tail.ts";
import { Session } from "../../session.ts";
import { listSessions } from "../../sessions/list.ts";
import { locate } from "../../sessions/locate.ts";
import type { Store } from "../../store/store.ts";
import type { ArgsOf, CallName, ItemOf } from "./calls.ts";
import { copiesIn } from "./copies.ts";
import { knownNames } from "./names.ts";

type Items<Item> = AsyncIterable<Item> | Promise<Iterable<Item>>;

export type Handler<Name extends CallName> = (
  store: Store,
  args: ArgsOf<Name>,
  signal: AbortSignal,
) => Items<ItemOf<Name>>;

export const HANDLERS: { [Name in CallName]: Handler<Name> } = {
  names: (store, { names }) => knownNames(store, names),
  copies: (store, { sessions }) => copiesIn(store, sessions),
  status,
  async *monitor(store, options, signal) {
    for await (const { partial, ...snapshot } of monitor(store, { ...options, signal })) {
      if (!partial) yield snapshot;
    }
  },
  inbox: async (store) =>
    (await inbox(store)).map((item) => ({
      ...item,
      has_namesake: item.actions[0].session !== item.session,
      can_open: item.actions.some(({ type }) => type === "open"),
    })),
  tail,
  follow: (store, options, signal) => followAll(store, { ...options, signal }),
  list: listSessions,
  async *search(store, { text, ...options }, signal) {
    const { lazySearch } = await import("../../history/search/search.ts");
    for await (const hits of lazySearch(store, text, options)) {
      yield* hits;
      signal.throwIfAborted();
    }
  },
  async *usage(store, { titles }) {
    yield* (await import("./usage_items.ts")).usageItems(store, titles);
  },

  async find(store, { name, precision }) {
    const { id, source } = (await locate(store, name, precision)).entry;
    return [{ id, source }];
  },
  async nodes(store, { session: name, last }) {
    const session = await sessionIn(store, name);
    return await (last === undefined ? session.lazyNodes() : session.lastNodes(last));
  },
  tree: async (store, { session }) => (await sessionIn(store, session)).lazyTree(),
  info: onSession((session) => session.info()),
  request: onSession((session, { format }) => session.as(format).request()),
  answer: onSession((session, { text, question }) => session.answer(text, { id: question })),
  dismiss: onSession((session) => session.dismiss().then(() => null)),
  stop: onSession((session) => session.stop()),
  how_to_open: onSession(async (found, { session: _, ...options }) => {
    const { action, session, pane } = await found.howToOpen(options);
    return { action, session, pane };
  }),
  plan_read: onSession(({ plan }, { revision }) => plan.read(revision)),
  plan_diff: onSession(({ plan }, { from, to }) => plan.diff(from, to)),
  plan_approve: onSession(({ plan }, { revision, comment }) => plan.approve({ revision, comment })),
  plan_reject: onSession(({ plan }, { revision, comment }) => plan.reject({ revision, comment })),
  plan_approve_edited: onSession(({ plan }, args) =>
    plan.approveEdited(args.content, args.revision)
  ),
  plan_reject_annotated: onSession(({ plan }, args) =>
    plan.rejectAnnotated(args.content, args.revision)
  ),
};

async function sessionIn(store: Store, name: string): Promise<Session> {
  return new Session(await locate(store, name, "whole"));
}

/** The handler of a call that works on one session and gives one item. */
function onSession<Args extends { session: string }, Item>(
  work: (session: Session, args: Args) => Promise<Item>,
): (store: Store, args: Args) => Promise<Item[]> {
  return async (store, args) => [await work(await sessionIn(store, args.session), args)];
}
