/** The events that callers may give a session, and the check that puts them in their stored form. */
import { InputError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { checkGiven, Flaw, key as keyRule } from "./rules.ts";
import { recordedEvent } from "./stored.ts";
import type { Block, Native, Report, Role, SideRequest, Usage } from "./types.ts";

/** A message to append. */
export type NewMessage = {
  role: Role;
  content: string | (Block | { type: string; [field: string]: unknown })[];
  model?: string;
  usage?: Partial<Usage>;
  /** The speed or tier of service, if it is not the usual one, such as `fast` or `batch`. */
  tier?: string;
  /** Who served it, if not the session's provider. */
  provider?: string;
  side_requests?: SideRequest[];
  duration_ms?: number;
  /** Why the model stopped, in its provider's words. */
  stop_reason?: string;
  /** Left out, a reply ends its turn if it calls no tool. */
  ends_turn?: boolean;
  /** When it happened, if not now. */
  time?: string;
  /** A write whose key is already in the log stores nothing and gives the first result. */
  key?: string;
};

/** An event to record. */
export type NewEvent =
  | { type: "message" } & NewMessage
  | Report & { time?: string; key?: string };

/** An event that passed its check, in the form that is stored. */
export type CheckedEvent =
  | Exclude<NewEvent, { type: "message" }>
  | Omit<NewMessage, "content" | "usage"> & {
    type: "message";
    content: Block[];
    usage?: Usage;
    native?: Native;
  };

/** Checks an event from outside. The error names it by `label`, and its field. */
export function checkEvent(event: unknown, label: () => string): CheckedEvent {
  return checkGiven(event, label, recordedEvent) as CheckedEvent;
}

/** The key of a write, if it has one. An empty key is most often a variable that was not set. */
export function checkKey(key: unknown, label?: () => string): string | undefined {
  try {
    return keyRule(key, "caller") as string | undefined;
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    const use = label ? `the key of ${label()}` : "a key";
    throw new InputError(`Cannot use ${quote(key)} as ${use}: ${error.message}`);
  }
}
