/** The AI SDK's tool approvals on a path, which both of its formats store as the same blocks. */
import { hashText } from "../../base/hash.ts";
import { asText, canonicalJson, type Fields } from "../../base/json.ts";
import type { Decision } from "../permissions.ts";
import type { Node } from "../tree.ts";
import type { Block } from "../types.ts";
import { FORMAT } from "./ai_sdk_files.ts";
import { APPROVAL_REQUEST, APPROVAL_RESPONSE, isApproval, UI } from "./ai_sdk_ui.ts";
import { uiIdOf } from "./ai_sdk_ui_messages.ts";
import type { BareMessage } from "./codec.ts";
import { isInFormat, keepAll, makeNative, nativeOf, opaqueBlock, withNative } from "./native.ts";

export interface Approval {
  /** The SDK's id for it. */
  id: string;
  /** Its id in the inbox, which also depends on the call, so that it cannot allow another. */
  permission: string;
  callId: string;
  tool: string;
  input: unknown;
  providerExecuted?: boolean;
  /** The index of the message that asks. */
  at: number;
  /** The first response that is stored. */
  response?: Decision;
  hasResult?: boolean;
  /** A prompt or another reply came after it. */
  isPast?: boolean;
}

/** Whether the conversation has gone on, so that the calls before this message are over. */
function goesOn({ role, content }: Pick<BareMessage, "role" | "content">): boolean {
  return role !== "tool_result" && role !== "system" && content.length > 0;
}

export function responseIn({ type, approved, reason }: Fields): Decision | undefined {
  if (type !== APPROVAL_RESPONSE) return undefined;
  return { allowed: approved === true, reason: asText(reason) || null };
}

export function approvalsIn(messages: readonly BareMessage[]): Approval[] {
  const approvals: Approval[] = [];
  let latest: Approval[] = [];
  for (const [at, message] of messages.entries()) {
    if (latest.length > 0 && goesOn(message)) {
      for (const approval of latest) approval.isPast = true;
      latest = [];
    }
    for (const block of message.content as Fields[]) {
      const asked = block.type === APPROVAL_REQUEST && approvalFrom(block, message.content, at);
      if (asked) {
        approvals.push(asked);
        latest.push(asked);
      }
      for (const approval of latest) {
        if (block.approvalId === approval.id) approval.response ??= responseIn(block);
        if (block.tool_use_id === approval.callId) approval.hasResult = true;
      }
    }
  }
  return approvals;
}

function approvalFrom(request: Fields, blocks: readonly Fields[], at: number): Approval | false {
  const [id, callId] = [asText(request.approvalId), asText(request.toolCallId)];
  // A call that the provider runs itself is stored as it came.
  const call = blocks.find(({ type, id, toolCallId }) =>
    (type === "tool_use" && id === callId) || (type === "tool-call" && toolCallId === callId)
  );
  if (!call || !id) return false;
  const tool = asText(call.name ?? call.toolName) || "tool";
  const { input } = call;
  const permission = `call-${hashText(canonicalJson([id, callId, tool, input])).toString(36)}`;
  const { providerExecuted } = nativeOf(call as Block, UI).fields ?? call;
  const byProvider = providerExecuted === true ? { providerExecuted } : {};
  return { id, permission, callId, tool, input, at, ...byProvider };
}

/** Whether the SDK has yet to run the call, or to tell the model that it was denied. */
export function isPending({ hasResult, isPast }: Approval): boolean {
  return !hasResult && !isPast;
}

/**
 * The path with the decisions that were made in the inbox, which come before any stored response.
 * Those of one reply go in one message, since the SDK reads only the last. They are held back while
 * one is missing, because the SDK would run the allowed calls and then throw.
 */
export function withDecisions(
  path: readonly Node[],
  approvals: readonly Approval[],
  decided: Readonly<Record<string, Decision>>,
): Node[] {
  const decisionOn = ({ permission, response }: Approval): Decision | undefined =>
    decided[permission] ?? response;
  const pending = approvals.filter(isPending);
  const isHeld = !pending.every(decisionOn);
  const unstored = approvals.filter((one) => !one.response && !isPending(one) && decisionOn(one));
  const byReply = Map.groupBy(unstored, ({ at }) => at);
  const responses = (some: readonly Approval[], after: Node): Node => {
    const reply = path[some[0].at];
    const format = isInFormat(reply, UI) ? UI : FORMAT;
    const content = some.map((one) => responseBlock(one, decisionOn(one)!, format));
    const fields = uiIdOf(after) === undefined ? undefined : nativeOf(after, UI).fields;
    const native = makeNative(format, format === UI ? { fields } : { form: "list" });
    return { ...after, role: "tool_result", content, usage: null, model: null, native };
  };
  const nodes = path.flatMap((node, at) =>
    byReply.has(at) ? [node, responses(byReply.get(at)!, node)] : [node]
  );
  if (pending.length === 0 || (isHeld && isInFormat(path[pending[0].at], UI))) return nodes;

  const isAsStored = !isHeld &&
    pending.every((one) =>
      one.response?.allowed === decisionOn(one)!.allowed &&
      path.at(-1)!.content.some((block: Fields) => responseIn(block) && block.approvalId === one.id)
    );
  if (isAsStored) return nodes;
  const ids = new Set<unknown>(pending.map(({ id }) => id));
  const others = nodes.flatMap((node) => {
    const content = node.content.filter((one: Fields) =>
      !responseIn(one) || !ids.has(one.approvalId)
    );
    if (content.length === node.content.length) return [node];
    return content.length > 0 || uiIdOf(node) ? [{ ...node, content }] : [];
  });
  return isHeld ? others : [...others, responses(pending, path.findLast(uiIdOf) ?? path.at(-1)!)];
}

function responseBlock(approval: Approval, { allowed, reason }: Decision, format: string): Block {
  const { id: approvalId, providerExecuted } = approval;
  const part = { type: APPROVAL_RESPONSE, approvalId, approved: allowed, providerExecuted };
  return opaqueBlock(keepAll({ ...part, reason: reason ?? undefined }, [])!, format);
}

/** A piece of an assistant's UI message as `ai-sdk` would hold it, with approvals and signatures. */
export function asModelMessage(node: Node): Node | [] {
  if (!isInFormat(node, UI) || (node.role !== "assistant" && node.role !== "tool_result")) {
    return node;
  }
  const content = node.content.flatMap((block): Block | [] => {
    const { native: _, ...bare } = block;
    const { fields: given = {}, form } = nativeOf(block, UI);
    const providerOptions = given.providerMetadata ?? given.callProviderMetadata;
    const fields = keepAll({ providerOptions }, []);
    if (block.type === "tool_result") {
      return withNative(bare as Block, FORMAT, { form: form === "absent" ? "text" : form });
    }
    if (["text", "thinking", "tool_use"].includes(block.type)) {
      return withNative(bare as Block, FORMAT, { fields });
    }
    return isApproval(block) ? opaqueBlock(bare, FORMAT) : [];
  });
  const native = makeNative(FORMAT, { form: "list" });
  return content.length > 0 ? { ...node, content, native } : [];
}
