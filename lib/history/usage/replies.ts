/** The cached fold behind `usage`: one row of numbers for each model reply in a log. */
import { hashText } from "../../base/hash.ts";
import { hasTokens, sideRequestsOf } from "../../events/content.ts";
import type { EventOf, LimitWindow } from "../../events/types.ts";
import type { View } from "../../store/view.ts";

// The columns of a reply's row. A log can have a great many replies, so its rows follow one
// another in a single list of numbers, each `ROW` long.
/** A hash of the reply's id, or 0 if it has none. */
export const KEY = 0;
export const TIME = 1;
/** An index into `models`. */
export const MODEL = 2;
export const INPUT = 3;
export const OUTPUT = 4;
export const CACHE_READ = 5;
export const CACHE_WRITE = 6;
export const CACHE_WRITE_1H = 7;
/** -1 where the log records none. */
export const COST = 8;
/** 1 if the log says that another session made the reply. */
export const COPIED = 9;
/** A second hash of what names the reply, since `KEY` is too short to be unique across machines. */
export const CHECK = 10;
export const ROW = 11;

/** What a reply's price depends on. What the log does not say is "". */
export interface Served {
  model: string;
  provider: string;
  tier: string;
}

export interface LimitsSeen {
  seen: string;
  windows: LimitWindow[];
}

export interface Replies {
  began: string;
  agent?: string;
  cwd?: string;
  parent?: string;
  /** The session's model, for replies that do not name theirs. */
  model: string;
  provider?: string;
  /** The git branch that the log named last, which the next reply is made on. */
  branch?: string;
  /** What replies have in common, so that a row needs one number for it all. */
  models: (Served & { branch?: string })[];
  /** The tool's latest running total for each model. */
  reckonings?: Pick<EventOf<"reckoning">, "model" | "usage">[];
  limits?: LimitsSeen;
  /** How many replies lack some of their tokens in the log. */
  incomplete?: number;
  /** Its copies have the time of their copying, so that their originals may be of any age. */
  hasRedatedCopies?: boolean;
  /** They come from the cache as a typed array, which becomes a list when a reply is added. */
  rows: number[] | Float64Array;
}

export const REPLIES: View<Replies> = {
  name: "usage",
  depth: "usage",
  start: () => ({ began: "", model: "", models: [], rows: [] }),
  step(replies, event) {
    if (event.type === "usage") addReply(replies, event);
    else if ((event.type === "message" || event.type === "compaction") && event.usage) {
      addReply(replies, {
        ...event,
        type: "usage",
        reply: "",
        model: event.model ?? "",
        usage: event.usage,
      });
      if (event.type === "message") {
        for (const request of sideRequestsOf(event)) addReply(replies, request);
      }
    } else if (event.type === "checkout") {
      replies.branch = event.branch || undefined;
    } else if (event.type === "reckoning") {
      const { model, usage } = event;
      const others = replies.reckonings?.filter((earlier) => earlier.model !== model) ?? [];
      replies.reckonings = [...others, { model, usage }];
    } else if (event.type === "tokens_missing") {
      replies.incomplete = (replies.incomplete ?? 0) + event.replies;
    } else if (event.type === "limits" && event.windows.length > 0) {
      replies.limits = { seen: event.time, windows: event.windows };
    } else if (event.type === "inherited") {
      // A fork may give the records that it copies its own time, which would make them look fresh.
      replies.limits = undefined;
      const isRedated = replies.rows.at(TIME - ROW)! >= Date.parse(replies.began);
      // Where the fork has no time of its own, the session "began" with the first record copied.
      if (isRedated && event.time) replies.hasRedatedCopies = true;
    } else if (event.type === "session" || event.type === "details") {
      replies.began ||= event.time;
      replies.agent = event.agent ?? replies.agent;
      replies.cwd = event.cwd ?? replies.cwd;
      replies.parent = event.parent ?? replies.parent;
      replies.model = event.model ?? replies.model;
      replies.provider = event.provider ?? replies.provider;
    }
  },
};

/** One number of each reply. */
export function columnOf({ rows }: Replies, column: number): number[] {
  const numbers: number[] = [];
  for (let at = column; at < rows.length; at += ROW) numbers.push(rows[at]);
  return numbers;
}

/** A reply's `CHECK`. One with neither a name nor a `seq` goes by its place among the replies. */
export function checkOf(
  { reply, id = "", time, seq }: { reply?: string; id?: string; time: string; seq?: number },
  place = -1,
): number {
  return hashText(`#${reply || `${id} ${time} ${seq ?? place}`}`);
}

function addReply(replies: Replies, event: EventOf<"usage">): void {
  const { usage } = event;
  if (!Array.isArray(replies.rows)) replies.rows = Array.from(replies.rows);
  const { rows } = replies;
  const cost = usage.cost_usd ?? -1;
  if (cost <= 0 && !hasTokens(usage)) return;
  const key = event.reply ? hashText(event.reply) : 0;
  // The records of one reply come one after another, and the one with most output is final.
  if (key !== 0 && rows[rows.length - ROW + KEY] === key) {
    if (rows[rows.length - ROW + OUTPUT] >= usage.output) return;
    rows.length -= ROW;
  }
  rows.push(
    key,
    Date.parse(event.time || replies.began) || 0,
    indexOfModel(replies, event),
    usage.input,
    usage.output,
    usage.cache_read,
    usage.cache_write,
    event.cache_write_1h ?? usage.cache_write_1h ?? 0,
    cost,
    event.copied ? 1 : 0,
    checkOf(event, rows.length / ROW),
  );
}

/** Adds the reply's model to `models` if it is new. */
function indexOfModel(replies: Replies, event: EventOf<"usage">): number {
  const model = event.model || replies.model;
  // A reply from another model than the session's may be from another provider too.
  const isUsual = !replies.model || model === replies.model;
  const provider = event.provider || (isUsual && replies.provider) || "";
  const tier = event.tier ?? "";
  const { branch } = replies;
  const index = replies.models.findIndex((known) =>
    known.model === model && known.provider === provider && known.tier === tier &&
    known.branch === branch
  );
  if (index >= 0) return index;
  replies.models.push({ model, provider, tier, branch });
  return replies.models.length - 1;
}
