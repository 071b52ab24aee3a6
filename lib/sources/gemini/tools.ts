/** The tool calls of Gemini CLI and Qwen Code that read a file, ask a question or show a plan. */
import { asEmbeddedJson, asFields, asText, leavesOf } from "../../base/json.ts";
import { spokenText, type ToolResult, type ToolUse } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import type { RecordContext } from "../decoder.ts";
import {
  answer,
  ask,
  type Dialog,
  interruption,
  judgePlan,
  proposePlan,
  questionsIn,
  withdrawDialog,
} from "../dialogs.ts";

type Context = RecordContext<{ dialog: Dialog; busy?: boolean }>;

/** Emits what follows from the calls and results in a message. */
export function noteTools(context: Context, content: Block[]): void {
  for (const block of content) {
    if (block.type === "tool_use") noteCall(context, block);
    else if (block.type === "tool_result") noteResult(context, block);
  }
}

/** Ends the turn because the user cancelled it. */
export function interrupt(context: Context): void {
  withdrawDialog(context);
  context.state.busy = false;
  context.emit(interruption(context.time));
}

function noteCall(context: Context, { id, name, input }: ToolUse): void {
  const args = asFields(input);
  if (name === "read_file") {
    const path = asText(args.file_path ?? args.absolute_path);
    if (path) context.emit({ type: "file_read", time: context.time, path });
  } else if (name === "ask_user" || name === "ask_user_question") {
    withdrawDialog(context);
    ask(context, id, questionsIn(args));
  } else if (name === "exit_plan_mode") {
    withdrawDialog(context);
    if (args.plan !== undefined) return proposePlan(context, id, asText(args.plan));
    // Gemini CLI logs only where the plan is.
    ask(context, id, `Approve the plan in ${asText(args.plan_filename ?? args.plan_path)}?`);
  }
}

function noteResult(context: Context, result: ToolResult): void {
  const { open } = context.state.dialog;
  if (open?.call !== result.tool_use_id) return;
  const text = spokenText(result.content);
  if (result.is_error || /^User (dismissed|declined|cancelled)/.test(text)) withdrawDialog(context);
  else if (open.plan === undefined) answer(context, answersIn(text));
  else judgePlan(context, { approved: /^User (has )?approved/.test(text) });
}

function answersIn(result: string): string {
  const { answers } = asFields(asEmbeddedJson(result));
  if (answers) return leavesOf(answers).join("\n");
  return result.replace(/^User has provided the following answers:\s*/, "");
}
