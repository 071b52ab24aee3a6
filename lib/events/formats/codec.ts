/**
 * A codec turns one provider's messages into logbook's blocks and back. "Part" is the provider's
 * word for a piece of a message, and "block" is logbook's.
 */
import type { Fields } from "../../base/json.ts";
import type { ToolUse } from "../content.ts";
import type { Path, Rule } from "../rules.ts";
import type { Block, Native, Role, SideRequest, Usage } from "../types.ts";

/** A message in logbook's terms, before it has a place in a session. */
export interface BareMessage {
  role: Role;
  content: Block[];
  native?: Native;
  /** False for a reply that says that more is to come. */
  ends_turn?: boolean;
}

/** What the price of a model call depends on, beside its model. */
export interface Billing {
  usage?: Partial<Usage>;
  tier?: string;
  provider?: string;
  side_requests?: SideRequest[];
}

/** One call of a model, out of a whole response. */
export interface ModelCall extends Billing {
  /** The messages or items that it adds to the conversation. */
  items: unknown[];
  /** Where an item lies in the response, for an error to name. */
  pathOf?(index: number): Path;
  model?: string;
  stop_reason?: string;
  /** False if the model is to be called again even though it called no tool. */
  ends_turn?: false;
}

export interface Codec {
  readonly format: string;
  /** The model calls in a whole response, or nothing if the value is a single message. */
  modelCallsIn(value: Fields): ModelCall[] | undefined;
  /** Throws a `Flaw` for a message that is not of this format. */
  readonly check: Rule;
  decode(message: Fields): BareMessage;
  /** `calls` has the tool calls so far by id, for formats in which a result repeats some of that. */
  encode(message: BareMessage, calls: ReadonlyMap<string, ToolUse>): Fields[];
  /** What the provider takes back of a reply from a whole response, if anything. */
  resend?(reply: BareMessage): BareMessage | undefined;
  /** The SDK deals with calls that have no result, and expects its own messages back unchanged. */
  readonly pairsCallsItself?: boolean;
  /** The conversation's part of a request. */
  request(messages: Fields[]): Fields;
  /** What the provider accepts of a message that was stored in another format. */
  readonly accepts: Accepts;
}

export interface Accepts {
  /** Whether this is reasoning that the provider signed or encrypted, and so takes back. */
  reasoning(block: Block): boolean;
  imagesInResults: boolean;
  documentsByUrl: boolean;
  /** The most characters that a tool call's id may have. */
  callIdLength: number;
  /** Each message of the model is a reply of its own, so its calls' results come right after it. */
  oneMessageReplies?: boolean;
  /** The user speaks first, and then the two alternate. */
  strictOrder?: boolean;
}
