/** All that one logbook may ask of another: each call's arguments, and the items that it gives. */
import * as z from "zod";
import { FORMATS } from "../../events/formats/names.ts";
import * as shape from "./shapes.ts";

const text = z.string();
const maybeText = text.optional();
const maybeFlag = z.boolean().optional();
const maybeCount = z.number().optional();

const names = z.array(text).readonly().optional();
const status = { names, all: maybeFlag };
const tail = {
  names,
  count: maybeCount,
  kinds: z.array(shape.LINE_KIND).readonly().optional(),
  since: maybeText,
};
/** `KIND:id`, with the whole id. */
const session = text;
const verdict = { session, revision: maybeCount, comment: maybeText };
const edit = { session, revision: z.number(), content: text };
const usageItem = z.object({
  session: shape.SESSION_USAGE.optional(),
  limit: shape.LIMIT.optional(),
  gap: shape.GAP.optional(),
  turn: shape.TURN.optional(),
});

/** An argument that the far side does not know is refused, since ignoring it would mislead. */
function call<Args extends z.ZodRawShape, Item extends z.ZodType>(
  args: Args,
  item: Item,
): { args: z.ZodObject<Args, z.core.$strict>; item: Item } {
  return { args: z.strictObject(args), item };
}

export const CALLS = {
  names: call({ names: z.array(text) }, text),
  copies: call({ sessions: z.array(shape.REFERENCE) }, shape.COPY),
  status: call(status, shape.STATUS_ROW),
  phases: call(status, shape.PHASE_ROW),
  monitor: call({ ...status, usage: maybeFlag }, shape.SNAPSHOT),
  inbox: call({}, shape.INBOX_ITEM),
  tail: call(tail, shape.TAIL_LINE),
  follow: call(tail, z.array(shape.TAIL_LINE)),
  list: call({
    metadata: z.record(text, text).optional(),
    skipEmpty: maybeFlag,
    limit: maybeCount,
    since: maybeText,
    until: maybeText,
    long: maybeFlag,
  }, shape.LISTED),
  search: call({
    text,
    ignoreCase: maybeFlag,
    regex: maybeFlag,
    words: maybeFlag,
    role: shape.ROLE.optional(),
    roles: z.array(shape.ROLE).optional(),
    since: maybeText,
    limit: maybeCount,
  }, shape.HIT),
  frequencies: call({ text, since: maybeText }, shape.FREQUENCIES),
  recall: call(
    { text, since: maybeText, limit: maybeCount, frequencies: shape.FREQUENCIES },
    shape.RECALL_HIT,
  ),
  usage: call({ titles: maybeFlag }, usageItem),
  session_usage: call({ session, titles: maybeFlag, turns: maybeFlag }, usageItem),

  find: call({ name: text, precision: z.enum(["read", "write", "whole"]) }, shape.REFERENCE),
  nodes: call({ session, last: maybeCount }, shape.NODE),
  tree: call({ session }, shape.TREE_NODE),
  node_id: call({ session, at: text }, text),
  changes: call({ session }, shape.CHANGES),
  info: call({ session }, shape.INFO),
  request: call({ session, format: z.enum(FORMATS), at: maybeText }, z.record(text, z.unknown())),
  answer: call({ session, text, question: maybeText }, text),
  send: call({ session, text, key: maybeText }, z.object({ note: maybeText })),
  dismiss: call({ session }, z.null()),
  stop: call({ session }, z.number()),
  how_to_open: call(
    { session, with: maybeText, cwd: maybeText, force: maybeFlag },
    shape.DESTINATION,
  ),
  plan_read: call({ session, revision: maybeCount }, shape.PLAN_TEXT),
  plan_diff: call({ session, from: maybeCount, to: maybeCount }, shape.PLAN_DIFF),
  plan_approve: call({ ...verdict, acceptEdits: maybeFlag }, shape.PLAN_TEXT),
  plan_reject: call(verdict, shape.PLAN_TEXT),
  plan_approve_edited: call(edit, shape.PLAN_TEXT),
  plan_reject_annotated: call(edit, shape.PLAN_TEXT),
};

export type CallName = keyof typeof CALLS;
export type ArgsOf<Name extends CallName> = z.infer<(typeof CALLS)[Name]["args"]>;
export type ItemOf<Name extends CallName> = z.infer<(typeof CALLS)[Name]["item"]>;

/** JSON has no `Infinity`. */
export function countArg(count: number | undefined): number | undefined {
  return count === Infinity ? Number.MAX_SAFE_INTEGER : count;
}
