/** The two tools with which Claude Code puts a plan or a question before its user. */
import { basename, join } from "@std/path";
import { smallText } from "../../base/disk/documents.ts";
import { listFolder } from "../../base/disk/folders.ts";
import { hashText } from "../../base/hash.ts";
import { asFields, asText, leavesOf } from "../../base/json.ts";
import { spokenText, type ToolUse } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import {
  addPlan,
  answer,
  ask,
  judgePlan,
  proposePlan,
  questionsIn,
  withdrawDialog,
} from "../dialogs.ts";
import type { SharedFiles } from "../source.ts";
import type { ClaudeRecord, State } from "./state.ts";

export const DIALOG_TOOLS = ["ExitPlanMode", "AskUserQuestion"];

const IMPLEMENT = "Implement the following plan:";
const AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode";

/** A plan's file is `<slug>.md`, and a subagent's `<slug>-agent-<id>.md`. */
function slugOfPlan(fileName: string): string | undefined {
  return /^(.+?)(-agent-[0-9a-f]{7,})?\.md$/.exec(fileName)?.[1];
}

/** Claude Code keeps all plans in one folder. Each is named by a slug that its sessions log. */
export const planFiles: SharedFiles = {
  under: (root) =>
    listFolder(join(root, "plans"), () => {}).flatMap(({ name, path, isFolder }) => {
      const slug = slugOfPlan(name);
      return slug && !isFolder ? { name: slug, path } : [];
    }),
  usedBy: (cursor) => (cursor as { decoder: State }).decoder.slugs,
};

export function noteSlug(state: State, slug: string | undefined): void {
  if (!slug || slug === state.slugs.at(-1)) return;
  state.slugs = [...state.slugs.filter((known) => known !== slug), slug];
}

export function openDialog(record: ClaudeRecord, call: ToolUse): void {
  const input = asFields(call.input);
  if (call.name === "ExitPlanMode") {
    const file = basename(asText(input.planFilePath).replaceAll("\\", "/"));
    noteSlug(record.state, slugOfPlan(file));
    proposePlan(record, call.id, asText(input.plan) || planInFile(record.state, file));
  } else if (call.name === "AskUserQuestion") ask(record, call.id, questionsIn(input));
}

/** Ends the open dialog if its result is among these. */
export function closeDialog(record: ClaudeRecord, results: Block[]): void {
  const { open } = record.state.dialog;
  if (!open) return;
  const result = results.find((block) =>
    block.type === "tool_result" && block.tool_use_id === open.call
  );
  if (result?.type !== "tool_result") return;
  const outcome = asFields(record.fields.toolUseResult);
  if (open.plan === undefined) {
    if (result.is_error) return withdrawDialog(record);
    return answer(record, leavesOf(outcome.answers).join("\n"));
  }
  // The user can edit the plan in the dialog.
  const final = asText(outcome.plan) || open.plan;
  if (final.trim() !== open.plan.trim()) addPlan(record, final);
  const comment = result.is_error ? feedbackIn(spokenText(result.content)) : "";
  judgePlan(record, { approved: !result.is_error, comment });
}

/** The plan in the prompt with which Claude Code goes on after "approve and clear context". */
export function planToImplement(prompt: string): string | undefined {
  if (!prompt.startsWith(`${IMPLEMENT}\n`)) return undefined;
  return prompt.slice(IMPLEMENT.length).split(AFTER_PLAN)[0].trim() || undefined;
}

export function approvePlan(record: ClaudeRecord, plan: string): void {
  if (hashText(plan) !== record.state.dialog.latest) addPlan(record, plan);
  judgePlan(record, { approved: true, comment: "" });
}

/** Some versions leave the text out of the call. No file outside the plan folder is read. */
function planInFile({ planFolder, slugs }: State, file: string): string {
  const name = file || `${slugs.at(-1) ?? ""}.md`;
  return /^[\w.-]+\.md$/.test(name) ? smallText(join(planFolder, name)) : "";
}

/** What the user typed, without the words that Claude Code wraps it in. */
function feedbackIn(rejection: string): string {
  if (!rejection.startsWith("The user doesn't want")) return rejection;
  return /the user said:\s*([^]*?)(\n\nNote: [^]*)?$/.exec(rejection)?.[1] ?? "";
}
