/** A person's decision on one call of another tool's agent, which goes to the hook that waits. */
import { ConflictError, InputError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { whereToReply } from "../progress/inbox.ts";
import { handOver, type Waiter } from "../progress/presence/waiters.ts";
import type { Handle } from "../store/handle.ts";

export async function decide(handle: Handle, waiter: Waiter, answer: string): Promise<void> {
  await refuseAgentsDecision(handle);
  if (!await handOver(handle.store, waiter, answer)) throw dialogClosed(handle, waiter.id);
}

export async function refuseAgentsDecision({ store }: Handle): Promise<void> {
  const { refuseInsideAgent } = await import("../progress/presence/inside_agent.ts");
  await refuseInsideAgent(store, "decide on a permission");
}

export function dialogClosed({ entry }: Handle, id: string): ConflictError {
  return new ConflictError(
    `Cannot answer ${quote(id)}: its dialog has closed or takes no reply from here; ` +
      `if it is still open, ${whereToReply(entry)}`,
    { code: "reply_elsewhere" },
  );
}

/** Without its id, a decision could go to a dialog that opened after the one that was read. */
export function idRequired(): InputError {
  return new InputError(
    "Cannot answer a permission without its id: give --id, as `logbook inbox` shows it",
    { code: "ambiguous_question" },
  );
}
