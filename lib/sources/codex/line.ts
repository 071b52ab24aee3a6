/** The line that is being decoded, and what the decoder remembers of the conversation. */
import type { Fields } from "../../base/json.ts";
import type { Block } from "../../events/types.ts";
import type { RecordContext } from "../decoder.ts";

export interface ConversationState {
  model: string;
  isSubagent?: boolean;
  /** Whether the next item of the model's belongs to the reply before it. */
  replying: boolean;
  /** The latest prompts, which can be rolled back. */
  promptIds: string[];
  /** The latest prompt, until something follows it, and the kind of record that gave it. */
  lastPrompt?: { hash: number; record: string; time: string };
  /** A prompt's item, held back until the event that repeats it. */
  heldPrompt?: { id: string; time: string; content: Block[] };
  /** The model's words from events, held back until the items that repeat them. */
  heldTexts?: HeldText[];
  /** A hash of how each text of the model's latest item begins, in case its event comes after it. */
  openings?: number[];
  /** The calls that events say have failed, until their results. */
  failedCalls?: string[];
  /** How many plans there have been. */
  plans: number;
  /** The call that is waiting for the user. */
  question?: string;
  /** A review is going on. It is a thread of its own, whose events are echoed in this one. */
  reviewing?: boolean;
}

export interface HeldText {
  id: string;
  time: string;
  type: "text" | "thinking";
  text: string;
}

export type RolloutLine<State = ConversationState> = RecordContext<State> & { payload: Fields };
