/** The tool calls of Gemini CLI and Qwen Code that read a file, ask a question or show a plan. */
import { asEmbeddedJson, asFields, asList, asText, leavesOf } from "../../base/json.ts";
import { spokenText, type ToolResult, type ToolUse } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import type { Emit } from "../source.ts";

export interface Dialog {
  /** How many plans the log has shown. */
  plans: number;
  /** The call that is waiting for the user. */
  open?: { call: string; isPlan: boolean };
}

/** Emits what follows from the calls and results in a message. */
export function noteTools(content: Block[], dialog: Dialog, time: string, emit: Emit): void {
  for (const block of content) {
    if (block.type === "tool_use") noteCall(block, dialog, time, emit);
    else if (block.type === "tool_result") noteResult(block, dialog, time, emit);
  }
}

export function withdrawDialog(dialog: Dialog, time: string, emit: Emit): void {
  if (dialog.open) emit({ type: "dismissed", time });
  dialog.open = undefined;
}

/** Ends the turn because the user cancelled it. */
export function interrupt(
  { state, emit, time }: { state: { dialog: Dialog; busy?: boolean }; emit: Emit; time: string },
): void {
  withdrawDialog(state.dialog, time, emit);
  state.busy = false;
  emit({ type: "activity", time, phase: "open", kind: "turn", text: "interrupted" });
}

function noteCall({ id, name, input }: ToolUse, dialog: Dialog, time: string, emit: Emit): void {
  const args = asFields(input);
  const ask = (text: string): void => {
    withdrawDialog(dialog, time, emit);
    dialog.open = { call: id, isPlan: false };
    emit({ type: "question", time, id, text, mirrored: true });
  };
  if (name === "read_file") {
    const path = asText(args.file_path ?? args.absolute_path);
    if (path) emit({ type: "file_read", time, path });
  } else if (name === "ask_user" || name === "ask_user_question") {
    ask(asList(args.questions).map((item) => asText(asFields(item).question)).join("\n"));
  } else if (name === "exit_plan_mode" && args.plan === undefined) {
    // Gemini CLI logs only where the plan is.
    ask(`Approve the plan in ${asText(args.plan_filename ?? args.plan_path)}?`);
  } else if (name === "exit_plan_mode") {
    withdrawDialog(dialog, time, emit);
    dialog.open = { call: id, isPlan: true };
    dialog.plans++;
    emit({ type: "plan", time, revision: dialog.plans, text: asText(args.plan), mirrored: true });
    emit({ type: "plan_ready", time, revision: dialog.plans });
  }
}

function noteResult(result: ToolResult, dialog: Dialog, time: string, emit: Emit): void {
  const { open } = dialog;
  if (open?.call !== result.tool_use_id) return;
  const text = spokenText(result.content);
  if (result.is_error || /^User (dismissed|declined|cancelled)/.test(text)) {
    return withdrawDialog(dialog, time, emit);
  }
  dialog.open = undefined;
  if (open.isPlan) {
    const approved = /^User (has )?approved/.test(text);
    emit({ type: "verdict", time, revision: dialog.plans, approved, mirrored: true });
  } else emit({ type: "answer", time, id: open.call, text: answersIn(text), mirrored: true });
}

function answersIn(result: string): string {
  const { answers } = asFields(asEmbeddedJson(result));
  if (answers) return leavesOf(answers).join("\n");
  return result.replace(/^User has provided the following answers:\s*/, "");
}
