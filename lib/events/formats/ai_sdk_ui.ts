/**
 * Cuts a `UIMessage` of the AI SDK into logbook's messages. Each step gives a reply, which is the
 * same whatever becomes of its calls, and then their decisions and results. So a message that goes
 * on after an approval only adds to what is stored.
 */
import {
  asFields,
  asList,
  asText,
  type Fields,
  isFields,
  parseJson,
  stringify,
} from "../../base/json.ts";
import { checkGiven, Flaw, listOf, name, object, type Rule, text } from "../rules.ts";
import type { Block, Role } from "../types.ts";
import { typedValuesIn } from "../values.ts";
import { mediaAt, thinking, toolResult, toolUse } from "./blocks.ts";
import { oneOf, tagged, unknownType } from "./checks.ts";
import type { BareMessage } from "./codec.ts";
import { keepAll, makeNative, opaqueBlock, withNative } from "./native.ts";

export const UI = "ai-sdk-ui";
export const APPROVAL_REQUEST = "tool-approval-request";
export const APPROVAL_RESPONSE = "tool-approval-response";

export type UiFields = Fields & { id: string; role: string; parts: Fields[] };

/** The fields that a tool's part gains with its result. */
const RESULT_FIELDS = ["preliminary", "resultProviderMetadata"];

const messageId: Rule = (value, from) => {
  if (value === "") throw new Flaw("it is empty, so give the stream a `generateMessageId`");
  return text(value, from);
};

const PART = tagged("type", {
  text: { text },
  reasoning: { text },
  file: { url: text, mediaType: text },
  "dynamic-tool": { toolName: name, toolCallId: text },
}, object({ type: unknownType }));

const MESSAGE = object({
  parts: listOf(PART, "a list of parts"),
  role: oneOf("system", "user", "assistant"),
  id: messageId,
});

/** The message as a browser gets it: its parts in JSON, and no key. An error names it by `label`. */
export function checkUiMessage(value: unknown, label: () => string): UiFields {
  return checkGiven(value, () => `${label()} as ${UI}`, ({ key: _key, ...message }) => {
    MESSAGE(message, "caller");
    typedValuesIn({ ...message, parts: undefined }, 2);
    const parts = asJson(message.parts);
    typedValuesIn({ parts }, 2);
    return { ...message, parts } as UiFields;
  });
}

function asJson(parts: unknown): unknown {
  try {
    return parseJson(stringify(parts));
  } catch {
    throw new Flaw("it is inside itself or nested too deep, so give plain data", ["parts"]);
  }
}

export function isToolPart({ type, toolCallId }: Fields): boolean {
  return (type === "dynamic-tool" || /^tool-./.test(asText(type))) && !!asText(toolCallId);
}

export function isApproval({ type }: { type: string }): boolean {
  return type === APPROVAL_REQUEST || type === APPROVAL_RESPONSE;
}

export function toolNameOf({ type, toolName }: Fields): string {
  return type === "dynamic-tool" ? asText(toolName) : asText(type).slice("tool-".length);
}

/** Each piece has the message's id. Its other fields are for the last piece that is stored. */
export function piecesOf({ id, role, parts }: UiFields): BareMessage[] {
  const piece = (role: Role, content: Block[], form?: string): BareMessage => (
    { role, content, native: makeNative(UI, { fields: { id }, form }) }
  );
  if (role !== "assistant") return [piece(role as Role, parts.map(decodePart))];

  const pieces: BareMessage[] = [];
  let reply: BareMessage | undefined;
  let outcomes: Block[] = [];
  const endStep = (): void => {
    if (reply) pieces.push(reply);
    if (outcomes.length > 0) pieces.push(piece("tool_result", outcomes));
    reply = undefined;
    outcomes = [];
  };
  for (const part of parts) {
    const isStepStart = part.type === "step-start" && Object.keys(part).length === 1;
    if (isStepStart || part.type === "steering-message") endStep();
    if (isStepStart) reply = piece("assistant", [], "step");
    else if (part.type === "steering-message") pieces.push(steeringPiece(part, id));
    else {
      reply ??= piece("assistant", []);
      reply.content.push(...isCall(part) ? callBlocks(part) : [decodePart(part)]);
      if (isCall(part)) outcomes.push(...outcomeBlocks(part));
    }
  }
  endStep();
  return pieces.length > 0 ? pieces : [piece("assistant", [])];
}

/** What the user said between two steps. */
function steeringPiece(part: Fields, id: string): BareMessage {
  const native = makeNative(UI, { fields: { id }, item: keepAll(part, ["parts"]) });
  return { role: "user", content: asList(part.parts).map(asFields).map(decodePart), native };
}

/** A call with half its input must never be run, and the provider runs its own unless it asks. */
function isCall(part: Fields): boolean {
  return isToolPart(part) && part.state !== "input-streaming" &&
    (part.providerExecuted !== true || !!part.approval);
}

function decodePart(part: Fields): Block {
  const withUnused = (block: Block, ...used: string[]): Block =>
    withNative(block, UI, { fields: keepAll(part, ["type", ...used]) });
  if (part.type === "text") return withUnused({ type: "text", text: asText(part.text) }, "text");
  if (part.type === "reasoning") return withUnused(thinking(part.text), "text");
  if (part.type !== "file") return opaqueBlock(part, UI);
  const mediaType = asText(part.mediaType);
  const file = mediaAt(mediaType.startsWith("image") ? "image" : "document", asText(part.url));
  if (file.url !== undefined) file.mime_type = mediaType;
  if (typeof part.filename === "string") file.name = part.filename;
  return withUnused(file, "url");
}

function callBlocks(part: Fields): Block[] {
  const { type, toolCallId, input, approval } = part;
  const used = ["type", "toolCallId", "toolName", "input", "state", "approval"];
  const fields = keepAll(part, [...used, "output", "errorText", ...RESULT_FIELDS]);
  const form = type === "dynamic-tool" ? "dynamic" : undefined;
  const call = withNative(toolUse(toolCallId, toolNameOf(part), input), UI, { fields, form });
  if (!isFields(approval)) return [call];
  const rest = keepAll(approval, ["id", "approved", "reason"]);
  const request = { ...rest, type: APPROVAL_REQUEST, approvalId: approval.id, toolCallId };
  return [call, opaqueBlock(request, UI)];
}

/** The forms of a result are the types of output that `ai-sdk` has. */
function outcomeBlocks(part: Fields): Block[] {
  const { toolCallId, state, output, errorText } = part;
  const { id: approvalId, approved, reason } = asFields(part.approval);
  const response = keepAll({ type: APPROVAL_RESPONSE, approvalId, approved, reason }, [])!;
  const decision = typeof approved === "boolean" ? [opaqueBlock(response, UI)] : [];
  const fields = keepAll(Object.fromEntries(RESULT_FIELDS.map((name) => [name, part[name]])), []);
  const withResult = (form: string, content: string, failed: boolean): Block[] => [
    ...decision,
    withNative(toolResult(toolCallId, content, failed), UI, { fields, form }),
  ];
  if (state === "output-error") return withResult("error-text", asText(errorText), true);
  if (state === "output-denied") return withResult("execution-denied", asText(reason), true);
  if (state !== "output-available") return decision;
  if (typeof output === "string") return withResult("text", output, false);
  return output === undefined
    ? withResult("absent", "", false)
    : withResult("json", stringify(output), false);
}
