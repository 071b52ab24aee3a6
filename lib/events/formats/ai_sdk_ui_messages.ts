/** Joins a path's nodes into the AI SDK's `UIMessage`s, whichever format they were stored in. */
import { asEmbeddedJson, asFields, type Fields } from "../../base/json.ts";
import { spokenText, type ToolResult, type ToolUse } from "../content.ts";
import { startPairing, stepPairing } from "../pairing.ts";
import { leadingSystemCount, type Node } from "../tree.ts";
import type { Block, Role } from "../types.ts";
import { aiSdk } from "./ai_sdk.ts";
import { FORMAT } from "./ai_sdk_files.ts";
import { APPROVAL_REQUEST, isApproval, isToolPart, UI, type UiFields } from "./ai_sdk_ui.ts";
import { urlOf } from "./blocks.ts";
import type { BareMessage } from "./codec.ts";
import { keepAll, nativeOf, opaquePartOf } from "./native.ts";
import { portableBlocks } from "./portable.ts";
import { NO_RESULT } from "./request.ts";
import { withValidThinking } from "./signed_thinking.ts";

/** A message as `useChat` has it, and the nodes that hold it. */
export interface Joined<Piece = Node> {
  message: UiFields;
  nodes: Piece[];
}

type Piece = BareMessage & Partial<Pick<Node, "id" | "compacted_count">>;

const NOT_DECIDED = "The conversation went on without a decision.";
const CODEC = { ...aiSdk, format: UI };

export function uiRequestFrom(
  path: readonly Node[],
  { awaitsResults = true }: { awaitsResults?: boolean },
): { messages: UiFields[] } {
  const joined = joinNodes(withValidThinking(path, UI));
  const last = awaitsResults ? joined.length - 1 : joined.length;
  return { messages: joined.map(({ message }, at) => at < last ? gonePast(message) : message) };
}

/** The id of the UI message that a node is a piece of, if it was given as one. */
export function uiIdOf(node: BareMessage): string | undefined {
  const id = nativeOf(node, UI).fields?.id;
  return typeof id === "string" ? id : undefined;
}

export function joinNodes<P extends Piece>(path: readonly P[]): Joined<P>[] {
  const joined: Joined<P>[] = [];
  const pairing = startPairing<Fields>();
  const takenIds = new Set<unknown>();
  // The messages that their pieces could not give back.
  const exact = new Map<Joined<P>, UiFields>();
  const systemCount = leadingSystemCount(path);
  for (const [at, node] of path.entries()) {
    if (node.role === "error") continue;
    const id = uiIdOf(node);
    const { content, calls } = stepPairing(pairing, node, (call) => {
      const part = callPart(call, id !== undefined, takenIds);
      takenIds.add(part.toolCallId);
      return part;
    });
    const { form, item, fields, whole } = nativeOf(node, UI);
    let role: Role = node.role === "tool_result" || item ? "assistant" : node.role;
    const isForUser = node.compacted_count || (role === "system" && at >= systemCount);
    if (id === undefined && isForUser) role = "user";

    for (const block of content) {
      const part = block.type === "tool_result" ? calls.get(block) : undefined;
      if (part) Object.assign(part, outcomeOf(block as ToolResult, part));
    }
    const isReply = role === "assistant" && node.role === "assistant";
    const parts = node.role === "tool_result" ? [] : content.flatMap((block) => {
      if (block.type === "tool_use") return isReply ? [calls.get(block)!] : [];
      if (block.type === "tool_result" || isApproval(block)) return [];
      return (id === undefined ? portableBlocks([block], role, CODEC) : [block]).map(encodePart);
    });

    const last = joined.at(-1);
    const goesOn = id === undefined
      ? last?.message.role === "assistant" &&
        (isReply ? !last.nodes.some(uiIdOf) : parts.length === 0)
      : last?.message.id === id;
    if (!goesOn && id === undefined && parts.length === 0) continue;
    if (!goesOn) joined.push({ message: { id: id ?? node.id!, role, parts: [] }, nodes: [] });
    const current = joined.at(-1)!;
    const { message } = current;
    const isNewStep = id === undefined && isReply && current.nodes.at(-1)?.role !== "assistant";
    if (form === "step" || isNewStep) message.parts.push({ type: "step-start" });
    message.parts.push(...item ? [{ ...item, parts }] : parts);
    for (const block of content.filter(isApproval)) addApproval(block, message.parts);
    current.nodes.push(node);
    if (id !== undefined) {
      current.message = { ...fields, id, role: message.role, parts: message.parts };
    }
    if (whole) exact.set(current, whole as UiFields);
    else exact.delete(current);
  }
  return joined.map((one) => ({ ...one, message: exact.get(one) ?? one.message }));
}

/** The message once the conversation has gone on: no call of it is left to decide on or to run. */
export function gonePast(message: UiFields): UiFields {
  return { ...message, parts: message.parts.map((part) => isToolPart(part) ? closed(part) : part) };
}

function closed(part: Fields): Fields {
  const approval = asFields(part.approval);
  if (part.state === "approval-requested") {
    const denial = { ...approval, approved: false, reason: NOT_DECIDED };
    return { ...part, state: "output-denied", approval: denial };
  }
  if (part.state === "approval-responded" && !approval.approved) {
    return { ...part, state: "output-denied" };
  }
  const isUnrun = part.state === "approval-responded" ||
    (part.state === "input-available" && !part.providerExecuted);
  return isUnrun ? { ...part, state: "output-error", errorText: NO_RESULT } : part;
}

/** A call from elsewhere gets an id and a name that a provider will take. */
function callPart(call: ToolUse, isOwn: boolean, takenIds: ReadonlySet<unknown>): Fields {
  const { name, input } = isOwn ? call : portableBlocks([call], "assistant", CODEC)[0] as ToolUse;
  let toolCallId = call.id;
  if (!isOwn) {
    toolCallId = call.id.replace(/[^\w-]/g, "_").slice(0, CODEC.accepts.callIdLength);
    for (let count = takenIds.size; !toolCallId || takenIds.has(toolCallId); count++) {
      toolCallId = `call_${count}`;
    }
  }
  const { form, fields } = nativeOf(call, UI);
  // Only a dynamic tool passes the SDK's validation without being among the application's tools.
  const isDynamic = !isOwn || form === "dynamic";
  const tool = isDynamic ? { type: "dynamic-tool", toolName: name } : { type: `tool-${name}` };
  return { ...tool, toolCallId, state: "input-available", input, ...fields };
}

export function outcomeOf(result: ToolResult, part: Fields): Fields {
  const { fields } = nativeOf(result, UI);
  const form = nativeOf(result, UI).form ?? nativeOf(result, FORMAT).form;
  const text = spokenText(result.content, "\n");
  if (form === "execution-denied" && part.approval) return { state: "output-denied", ...fields };
  if (result.is_error) return { state: "output-error", errorText: text, ...fields };
  if (form === "absent") return { state: "output-available", ...fields };
  const output = form === "json" ? asEmbeddedJson(text) : text;
  return { state: "output-available", output, ...fields };
}

function addApproval(block: Block, parts: readonly Fields[]): void {
  const { type, approvalId: id, toolCallId, ...rest } = opaquePartOf(block);
  if (type === APPROVAL_REQUEST) {
    const part = parts.findLast((part) => part.toolCallId === toolCallId);
    const approval = keepAll({ id, requestReason: rest.reason, ...rest }, ["reason"]);
    if (part) Object.assign(part, { state: "approval-requested", approval });
    return;
  }
  const part = parts.findLast((part) => asFields(part.approval).id === id);
  if (!part) return;
  const { approved, reason } = rest;
  part.approval = keepAll({ ...asFields(part.approval), approved, reason }, []);
  if (part.state === "approval-requested") part.state = "approval-responded";
}

function encodePart(block: Block): Fields {
  const { fields } = nativeOf(block, UI);
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text, ...fields };
    case "thinking":
      return { type: "reasoning", text: block.text, ...fields };
    case "image":
    case "document": {
      const named = block.name === undefined ? {} : { filename: block.name };
      const mediaType = block.mime_type || "image/*";
      return { type: "file", mediaType, ...named, url: urlOf(block), ...fields };
    }
    default:
      return opaquePartOf(block);
  }
}
