/** What the decoder remembers from one record to the next. */
import type { Fields } from "../../base/json.ts";
import type { Beginning, RecordContext } from "../decoder.ts";
import type { Dialog } from "../dialogs.ts";
import type { Seen } from "../repeats.ts";
import type { Queue } from "./queue.ts";

export interface State {
  cwd?: string;
  lastCwd?: string;
  gitBranch?: string;
  effort?: string;
  /** The id of the latest reply, whose blocks come one to a record. */
  reply?: string;
  /** That reply's calls that have no result yet. */
  calls: string[];
  /** What the turn under way last saw. Between turns there is none. */
  turn?: "prompt" | "command" | "reply" | "result";
  /** The hooks at the end of a turn have run since the latest reply. */
  hasStopped?: boolean;
  /** The first record that the compaction under way keeps. */
  kept?: string;
  /** Where the session's title comes from so far. */
  titledBy?: "title" | "prompt" | "sender";
  /** Where Claude Code keeps the text of plans. */
  planFolder: string;
  /** The names that the session's file there has had, without `.md`. The last is its own. */
  slugs: string[];
  chain: Chain;
  dialog: Dialog;
  queue: Queue;
  seen: Seen;
}

interface Chain {
  subagent: boolean;
  /** Hashes of the ids of the latest records, from the latest prompt on. */
  turn: number[];
  /** The same for the end of the branch that was left last. */
  left: number[];
  /** The links since the latest message that lead out of the turn, as after a rewind. */
  away: string[];
  /** The latest reply's parent, if that was not in its turn, and so may be yet to come. */
  awaited?: string;
  /** The latest record that is not a message. */
  link?: string;
  /** The notes that Claude Code puts before local commands. Later records may name them. */
  caveats: string[];
  /** The latest message that is not a subagent's. */
  head?: string;
}

/** A record, with all that is needed to decode it. */
export type ClaudeRecord = RecordContext<State> & { fields: Fields };

export function begin(id: string, planFolder: string): Beginning<State> {
  return {
    state: {
      calls: [],
      planFolder,
      slugs: [],
      chain: { subagent: id.startsWith("agent-"), turn: [], left: [], away: [], caveats: [] },
      dialog: { plans: 0 },
      queue: { waiting: [], sent: [], shown: [], count: 0 },
      seen: { fingerprints: "" },
    },
  };
}
