/** Gives another tool's live agent its next prompt, in the best way that the tool has. */
import { ConflictError, InputError } from "../../base/errors.ts";
import { quote, requireText } from "../../base/text.ts";
import { whereToReply } from "../../progress/inbox.ts";
import { type Overview, overviewOf } from "../../progress/overview.ts";
import { refuseInsideAgent } from "../../progress/presence/inside_agent.ts";
import { aliveBy } from "../../progress/presence/presence.ts";
import { handOver, waitersFor } from "../../progress/presence/waiters.ts";
import type { Sent } from "../../sessions/queue.ts";
import { sourceNamed } from "../../sources/mod.ts";
import { refuseOtherMachine } from "../../store/entry.ts";
import type { Handle } from "../../store/handle.ts";
import { byCodexDaemon } from "../codex/prompt.ts";
import type { Attempt } from "./attempt.ts";
import { byTyping } from "./typing.ts";

/** Gives nothing if the agent's tool does not have this way. */
type Way = (handle: Handle, overview: Overview, text: string) => Promise<Attempt | undefined>;

const WAYS: readonly Way[] = [byTyping, byHook, byCodexDaemon];

export async function sendToAgent(handle: Handle, given: string, key?: string): Promise<Sent> {
  refuseOtherMachine(handle.entry, "send to");
  const text = requireText(given, "send a prompt").toWellFormed();
  const overview = await overviewOf(handle);
  const { entry, details, presence } = overview;
  const action = `Cannot send to session ${quote(entry.id)}`;
  const hasNoAgent = aliveBy(presence) === false || presence.kind === "unknown";
  if (hasNoAgent || !(entry.unprompted || entry.log?.source.program)) {
    const cause =
      `no ${entry.source} is known to have it, so open it first, or change a clone of it`;
    throw new ConflictError(`${action}: ${cause}`, { code: "read_only", subject: entry.id });
  }
  if (key !== undefined) {
    throw new InputError(`${action} with a key: ${entry.source} keeps none, so leave it out`);
  }
  // The agent would take the prompt for its person's word, consent included.
  await refuseInsideAgent(handle.store, "give another tool's agent a prompt");

  const refusal = (cause: string): ConflictError =>
    new ConflictError(`${action}: ${cause}; ${whereToReply(entry)}`, { code: "reply_elsewhere" });
  if (details.parent) throw refusal("it is a subagent");
  const refusals: string[] = [];
  for (const way of WAYS) {
    const attempt = await way(handle, overview, text);
    if (attempt === "sent") return {};
    if (attempt && "note" in attempt) return attempt;
    if (attempt) refusals.push(attempt.refusal);
  }
  throw refusal(refusals.join(", and ") || `${entry.source} takes no prompt from outside`);
}

async function byHook({ store }: Handle, { entry }: Overview, text: string): ReturnType<Way> {
  const { kind, program } = sourceNamed(entry.source);
  const hook = program!.promptHook;
  if (!hook) return undefined;
  const waiter = (await waitersFor(store, entry, "prompt")).at(-1);
  if (!waiter) {
    return {
      refusal: `no hook waits for it, as one does once ${kind} starts after \`logbook setup\``,
    };
  }
  if (!await handOver(store, waiter, text)) return { refusal: "its hook did not take it" };
  return hook.note ? { note: hook.note } : "sent";
}
