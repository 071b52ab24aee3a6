/** Takes from what `useChat` posts only what a user may say. The rest of the list is never trusted. */
import { ConflictError, InputError } from "../base/errors.ts";
import { asFields, asList, asText, type Fields } from "../base/json.ts";
import { quote } from "../base/text.ts";
import {
  checkUiMessage,
  isToolPart,
  toolNameOf,
  UI,
  type UiFields,
} from "../events/formats/ai_sdk_ui.ts";
import { keepAll } from "../events/formats/native.ts";
import { requestIn } from "../events/formats/mod.ts";
import type { StepStartHandler, UiMessage } from "../events/formats/types.ts";
import type { Handle } from "../store/handle.ts";
import { decidedPath } from "./approvals.ts";
import { resultKeeper } from "./approved_results.ts";
import type { Chat } from "./chat.ts";
import { activePath } from "./nodes.ts";
import { changeChat } from "./ui_messages.ts";

/** What a browser may give beside prompts and decisions. */
export type ReceiveOptions = {
  /** The tools that run in the browser, whose results it may therefore give. */
  clientTools?: readonly string[];
};

const ACTION = "Cannot take the request";

export async function receive(
  handle: Handle,
  body: unknown,
  options: ReceiveOptions,
): Promise<{ messages: UiMessage[]; onStepStart?: StepStartHandler }> {
  await changeChat(handle, (chat) => takeRequest(chat, body, options));
  const path = await decidedPath(handle, await activePath(handle));
  const { messages } = requestIn(UI, path);
  requireModelsTurn(messages.at(-1)!);
  return { messages, onStepStart: resultKeeper(handle, path) };
}

function takeRequest(chat: Chat, body: unknown, { clientTools = [] }: ReceiveOptions): void {
  const { messages, message } = asFields(body);
  // A transport may be set to send only the last message.
  const list = messages === undefined && message ? [message] : asList(messages);
  if (list.length === 0) {
    throw new InputError(`${ACTION}: it has no messages, so give the body that useChat posts`);
  }
  const start = list.findLastIndex((one) => asFields(one).role !== "user") + 1;
  const check = (at: number): UiFields => checkUiMessage(list[at], () => `message ${at + 1}`);
  if (start === list.length) return takeOutcomes(chat, check(start - 1), clientTools);

  for (let at = start; at < list.length; at++) {
    const prompt = check(at);
    const isLast = at === list.length - 1;
    // An earlier prompt is one whose request failed, perhaps before it got here.
    if (!isLast && chat.has(prompt.id)) continue;
    refuseUnlessPrompt(chat, prompt);
    chat.add([{ message: prompt }]);
    if (isLast) chat.endAt(prompt.id);
  }
}

function refuseUnlessPrompt(chat: Chat, { id, parts }: UiFields): void {
  if ((chat.roleOf(id) ?? "user") !== "user") {
    throw new InputError(`${ACTION}: ${quote(id)} is not the user's message, so use another id`);
  }
  const other = parts.find(({ type }) => !/^(text$|file$|data-)/.test(asText(type)));
  if (other) {
    throw new InputError(
      `${ACTION}: a prompt has text, files and data, and no ${quote(other.type)}`,
    );
  }
}

/** The stored reply, with the browser's decisions and its own tools' results where they are due. */
function takeOutcomes(chat: Chat, given: UiFields, clientTools: readonly string[]): void {
  if (given.role !== "assistant") {
    throw new InputError(`${ACTION}: it ends with a ${given.role} message, so send a prompt`);
  }
  const stored = chat.last?.message;
  if (stored?.id !== given.id || stored.role !== "assistant") throw outOfDate();
  const parts = stored.parts.map((part): Fields => {
    const theirs = given.parts.findLast(({ toolCallId }) => toolCallId === part.toolCallId);
    if (!isToolPart(part) || !theirs) return part;
    const approval = asFields(part.approval);
    const { id, approved, reason } = asFields(theirs.approval);
    if (
      part.state === "approval-requested" && id === approval.id && typeof approved === "boolean"
    ) {
      const decision = keepAll({ approved, reason: asText(reason) || undefined }, []);
      part = { ...part, state: "approval-responded", approval: { ...approval, ...decision } };
    }
    const mayRun = part.state === "input-available" ||
      (part.state === "approval-responded" && asFields(part.approval).approved);
    if (!mayRun || !clientTools.includes(toolNameOf(part))) return part;
    const { state, output, errorText } = theirs;
    if (state === "output-error") return { ...part, state, errorText: asText(errorText) };
    return state === "output-available" ? { ...part, state, output } : part;
  });
  chat.add([{ message: { ...stored, parts } }]);
}

/** Throws unless the model can be called on messages that end with this one. */
function requireModelsTurn({ role, parts }: UiFields): void {
  if (role !== "assistant") return;
  const step = parts.slice(parts.findLastIndex(({ type }) => type === "step-start") + 1);
  const calls = step.filter((part) =>
    isToolPart(part) && (!part.providerExecuted || part.approval)
  );
  if (calls.length === 0) throw outOfDate();
  const open = calls.find(({ state }) => /^(input-|approval-requested)/.test(asText(state)));
  if (!open) return;
  const cause = open.approval
    ? "waits for a decision, so approve or deny it"
    : "has no result; if the browser runs that tool, name it in clientTools";
  throw new ConflictError(`${ACTION}: the call of ${quote(toolNameOf(open))} ${cause}`);
}

function outOfDate(): ConflictError {
  return new ConflictError(`${ACTION}: the conversation has gone on, so load it again`, {
    code: "active_moved",
  });
}
