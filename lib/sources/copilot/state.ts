/** What the decoder remembers from one record to the next. */
import type { Fields } from "../../base/json.ts";
import type { EventOf, Usage } from "../../events/types.ts";
import type { Beginning, RecordContext } from "../decoder.ts";
import type { Seen } from "../repeats.ts";

export interface State {
  gitBranch?: string;
  /** The id of the session whose file this is. */
  session: string;
  /** The subagent whose records are read, or "" for the session's own. */
  agent: string;
  /** When the session began. It is unset until the first record is read. */
  began?: string;
  /** The directory in `workspace.yaml`, for versions that do not log one. */
  cwd?: string;
  model: string;
  replied?: boolean;
  /** The latest record is a fork's copy of one of its parent's. */
  copied?: boolean;
  /** A turn is under way. */
  busy?: boolean;
  /** The id of the latest message. */
  node?: string;
  /** The latest message is a reply that the next record may add to. */
  replying?: boolean;
  /** A hash of the latest reasoning, which can be both in a reply and in a record of its own. */
  reasoning?: number;
  /** The calls of the latest reply. */
  calls: string[];
  /** The questions and permission prompts that wait for the user. */
  asked: string[];
  /** During a compaction: the first message since it began, or "" until there is one. */
  firstKept?: string;
  /** The subagents that have been announced. */
  subagents: string[];
  /** What to call a subagent if its prompt turns out not to be logged. */
  title?: string;
  ledger: Ledger;
  seen: Seen;
}

/** The tokens that have been counted, so that the totals at an exit add only the rest. */
export interface Ledger {
  /** Which run last logged a request's tokens, if any did. */
  itemized?: "this run" | "earlier";
  /** The tokens of a request whose reply is still to come. */
  pending?: EventOf<"usage">;
  /** The replies that no totals cover yet, and the output that was counted from them. */
  replies: number;
  output: { model: string; tokens: number }[];
  /** The totals that were logged at the latest exit. */
  totals: Total[];
}

export interface Total {
  model: string;
  requests: number;
  usage: Usage;
}

/** One record, and what it is decoded with. */
export type CopilotRecord = RecordContext<State> & { data: Fields };

export function begin(session: string, agent: string, cwd?: string): Beginning<State> {
  const ledger = { replies: 0, output: [], totals: [] };
  const seen = { fingerprints: "" };
  return {
    state: { session, agent, cwd, model: "", calls: [], asked: [], subagents: [], ledger, seen },
  };
}
