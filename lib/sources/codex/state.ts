/** What the decoder remembers from one record to the next. */
import type { Fields } from "../../base/json.ts";
import type { Block, LimitWindow, Usage } from "../../events/types.ts";
import type { RecordContext } from "../decoder.ts";
import type { Dialog } from "../dialogs.ts";
import type { Segment } from "./history.ts";

export interface State {
  gitBranch?: string;
  segments: Segment[];
  /** The file being read, and how many of its records have gone by. */
  file: number;
  records: number;
  /** A subagent's file begins with its parent's history, up to this ordinal. */
  ownFrom: number;

  model: string;
  isSubagent?: boolean;
  /** Whether the next item of the model's belongs to the reply before it. */
  replying: boolean;
  /** The latest prompts, which can be rolled back. */
  promptIds: string[];
  /** The latest prompt, until something follows it, and the kind of record that gave it. */
  lastPrompt?: { hash: number; kind: string; time: string };
  /** A prompt's item, held back until the event that repeats it. */
  heldPrompt?: { id: string; time: string; content: Block[] };
  /** The model's words from events, held back until the items that repeat them. */
  heldTexts?: HeldText[];
  /** A hash of how each text of the model's latest item begins, in case its event comes after it. */
  openings?: number[];
  /** The calls that events say have failed, until their results. */
  failedCalls?: string[];
  dialog: Dialog;
  /** A review is going on. It is a thread of its own, whose events are echoed in this one. */
  reviewing?: boolean;

  provider: string;
  tier?: string;
  /** The thread in which this history began. Old forks repeat its token counts. */
  origin: string;
  /** Whether the latest record was another thread's work. */
  inheriting: boolean;
  /** The log has given tokens. The oldest never do, and nor do some providers. */
  hasCounts?: boolean;
  /** How many replies have come before any tokens. */
  uncounted?: number;
  /** The log has a record for each reply, so running totals are not needed. */
  hasUsageRecords?: boolean;
  /** The thread's latest running total, and that of the review which it last echoed. */
  total?: Total;
  reviewTotal?: Total;
  /** The `countsKey` of the reply that last changed a total. */
  lastCounts?: string;
  limits?: LimitWindow[];
}

interface Total {
  /** The same for equal totals. */
  key: string;
  usage: Usage;
}

export interface HeldText {
  id: string;
  time: string;
  type: "text" | "thinking";
  text: string;
}

export type RolloutRecord = RecordContext<State> & { payload: Fields };
