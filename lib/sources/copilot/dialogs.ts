/** What Copilot waits on its user for: a question, a plan, or permission to run a tool. */
import { asFields, asText } from "../../base/json.ts";
import type { ToolUse } from "../../events/content.ts";
import { permissionText } from "../../events/permissions.ts";
import type { CopilotRecord } from "./state.ts";

export const ASKING_TOOLS = ["ask_user", "exit_plan_mode"];

export function askQuestion(record: CopilotRecord, call: ToolUse): void {
  if (!ASKING_TOOLS.includes(call.name)) return;
  const { question, message, summary } = asFields(call.input);
  const text = call.name === "ask_user" ? asText(question ?? message) : `plan: ${asText(summary)}`;
  ask(record, call.id, text);
}

export function closeQuestion(record: CopilotRecord, result: string): void {
  answer(
    record,
    asText(record.data.toolCallId),
    result.replace(/^User (responded|selected): /, ""),
  );
}

export function askPermission(record: CopilotRecord): void {
  const { data } = record;
  if (data.resolvedByHook === true) return;
  const { intention, kind } = asFields(data.permissionRequest);
  ask(record, asText(data.requestId), permissionText(asText(intention) || asText(kind)));
}

export function closePermission(record: CopilotRecord): void {
  const { feedback, kind } = asFields(record.data.result);
  answer(record, asText(record.data.requestId), asText(feedback) || asText(kind));
}

export function withdrawQuestions({ time, state, emit }: CopilotRecord): void {
  if (state.asked.length > 0) emit({ type: "dismissed", time });
  state.asked = [];
}

function ask({ time, state, emit }: CopilotRecord, id: string, text: string): void {
  state.asked.push(id);
  emit({ type: "question", time, id, text, mirrored: true });
}

function answer({ time, state, emit }: CopilotRecord, id: string, text: string): void {
  if (!state.asked.includes(id)) return;
  state.asked = state.asked.filter((other) => other !== id);
  emit({ type: "answer", time, id, text, mirrored: true });
}
