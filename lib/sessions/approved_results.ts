/**
 * The AI SDK runs approved calls before its first step, and no step has their results. They are
 * stored as that step starts, so that a failed model call or a kill cannot make them run again.
 */
import { asFields, isSameJson } from "../base/json.ts";
import { aiSdk } from "../events/formats/ai_sdk.ts";
import { approvalsIn, isPending } from "../events/formats/ai_sdk_approvals.ts";
import { joinNodes, outcomeOf, uiIdOf } from "../events/formats/ai_sdk_ui_messages.ts";
import { eventsFrom } from "../events/formats/events.ts";
import type { CheckedEvent } from "../events/input.ts";
import type { Node } from "../events/tree.ts";
import type { StepStartHandler } from "../events/formats/types.ts";
import type { Handle } from "../store/handle.ts";
import { endOfPath } from "./nodes.ts";
import { changeChat } from "./ui_messages.ts";
import { type AppendOptions, storeEvents } from "./write.ts";

/** What the SDK shows a browser of a tool's error, whose own words are for the server. */
const MASKED_ERROR = "An error occurred.";

/** The SDK's callback for a request on `path`, if that has approvals to act on. */
export function resultKeeper(handle: Handle, path: readonly Node[]): StepStartHandler | undefined {
  const pending = approvalsIn(path).filter(isPending);
  if (pending.length === 0) return undefined;
  let isKept = false;
  return async ({ messages }) => {
    const last = asFields(messages.at(-1));
    if (isKept || last.role !== "tool") return;
    isKept = true;
    const [event] = eventsFrom(last, aiSdk, () => "the results of the approved calls");
    const content = event.type === "message" ? event.content : [];
    const results = content.filter((block) => block.type === "tool_result");
    if (!results.some(({ tool_use_id }) => pending.some(({ callId }) => callId === tool_use_id))) {
      return;
    }
    if (uiIdOf(path[pending[0].at]) === undefined) return void await storeEvents(handle, [event]);

    const { message } = joinNodes(path).at(-1)!;
    const parts = message.parts.map((part) => {
      const result = results.find(({ tool_use_id }) => tool_use_id === part.toolCallId);
      if (!result || part.state !== "approval-responded") return part;
      const outcome = outcomeOf(result, part);
      return { ...part, ...outcome, ..."errorText" in outcome && { errorText: MASKED_ERROR } };
    });
    await changeChat(handle, (chat) => chat.add([{ message: { ...message, parts } }]));
  };
}

/** Stores a run's events, less the results at their start if those are stored already. */
export async function storeAfterResults(
  handle: Handle,
  events: readonly CheckedEvent[],
  { ifActive, key }: AppendOptions & { key?: string },
): Promise<string | null> {
  const [first, ...rest] = events;
  const hasResults = first?.type === "message" && first.role === "tool_result" && rest.length > 0;
  const [last] = hasResults ? await endOfPath(handle, 1) : [];
  const isKept = hasResults &&
    (isSameJson(last?.content, first.content) || await handle.has(key!));
  const isOwnMove = isKept && last !== undefined && last.parent === ifActive;
  const acks = await storeEvents(handle, isKept ? rest : events, {
    ifActive: isOwnMove ? last.id : ifActive,
  });
  return acks.at(-1)?.id ?? null;
}
