/** The two tools with which Claude Code puts a plan or a question before its user. */
import { basename, join } from "@std/path";
import { smallText } from "../../base/disk/documents.ts";
import { hashText } from "../../base/hash.ts";
import { asFields, asList, asText, type Fields, leavesOf } from "../../base/json.ts";
import { spokenText, type ToolUse } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import type { Emit } from "../source.ts";

export interface Dialog {
  /** How many plans the log has shown. */
  plans: number;
  /** The hash of the latest plan. */
  latest?: number;
  planFolder: string;
  /** The names that the session's file in that folder has had, without `.md`. The last is its own. */
  slugs: string[];
  /** The call that is waiting for the user, and its text if it is a plan. */
  open?: { call: string; plan?: string };
}

const IMPLEMENT = "Implement the following plan:";
const AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode";

/** A plan's file is `<slug>.md`, and a subagent's `<slug>-agent-<id>.md`. */
export function slugOfPlan(fileName: string): string | undefined {
  return /^(.+?)(-agent-[0-9a-f]{7,})?\.md$/.exec(fileName)?.[1];
}

export function noteSlug(dialog: Dialog, slug: string | undefined): void {
  if (!slug || slug === dialog.slugs.at(-1)) return;
  dialog.slugs = [...dialog.slugs.filter((known) => known !== slug), slug];
}

export function openDialog(call: ToolUse, dialog: Dialog, time: string, emit: Emit): void {
  const input = asFields(call.input);
  if (call.name === "ExitPlanMode") {
    const file = basename(asText(input.planFilePath).replaceAll("\\", "/"));
    noteSlug(dialog, slugOfPlan(file));
    const plan = asText(input.plan) || planInFile(dialog, file);
    dialog.open = { call: call.id, plan };
    addRevision(plan, dialog, time, emit);
    emit({ type: "plan_ready", time, revision: dialog.plans });
  } else if (call.name === "AskUserQuestion") {
    dialog.open = { call: call.id };
    const questions = asList(input.questions).map((item) => asText(asFields(item).question));
    emit({ type: "question", time, id: call.id, text: questions.join("\n"), mirrored: true });
  }
}

/** Ends the open dialog if its result is among these. `outcome` is the line's `toolUseResult`. */
export function closeDialog(
  results: Block[],
  outcome: Fields,
  dialog: Dialog,
  time: string,
  emit: Emit,
): void {
  const { open } = dialog;
  if (!open) return;
  const result = results.find((block) =>
    block.type === "tool_result" && block.tool_use_id === open.call
  );
  if (result?.type !== "tool_result") return;
  dialog.open = undefined;
  if (open.plan === undefined) {
    if (result.is_error) return emit({ type: "dismissed", time });
    const text = leavesOf(outcome.answers).join("\n");
    return emit({ type: "answer", time, id: open.call, text, mirrored: true });
  }
  // The user can edit the plan in the dialog.
  const final = asText(outcome.plan) || open.plan;
  if (final.trim() !== open.plan.trim()) addRevision(final, dialog, time, emit);
  const comment = result.is_error ? feedbackIn(spokenText(result.content)) : "";
  emit({
    type: "verdict",
    time,
    revision: dialog.plans,
    approved: !result.is_error,
    comment,
    mirrored: true,
  });
}

/** The plan in the prompt with which Claude Code goes on after "approve and clear context". */
export function planToImplement(prompt: string): string | undefined {
  if (!prompt.startsWith(`${IMPLEMENT}\n`)) return undefined;
  return prompt.slice(IMPLEMENT.length).split(AFTER_PLAN)[0].trim() || undefined;
}

export function approvePlan(plan: string, dialog: Dialog, time: string, emit: Emit): void {
  if (hashText(plan) !== dialog.latest) addRevision(plan, dialog, time, emit);
  const revision = dialog.plans;
  emit({ type: "verdict", time, revision, approved: true, comment: "", mirrored: true });
}

function addRevision(text: string, dialog: Dialog, time: string, emit: Emit): void {
  dialog.latest = hashText(text.trim());
  dialog.plans++;
  emit({ type: "plan", time, revision: dialog.plans, text, mirrored: true });
}

/** Some versions leave the text out of the call. No file outside the plan folder is read. */
function planInFile({ planFolder, slugs }: Dialog, file: string): string {
  const name = file || `${slugs.at(-1) ?? ""}.md`;
  return /^[\w.-]+\.md$/.test(name) ? smallText(join(planFolder, name)) : "";
}

/** What the user typed, without the words that Claude Code wraps it in. */
function feedbackIn(rejection: string): string {
  if (!rejection.startsWith("The user doesn't want")) return rejection;
  return /the user said:\s*([^]*?)(\n\nNote: [^]*)?$/.exec(rejection)?.[1] ?? "";
}

export function withdrawDialog(dialog: Dialog, time: string, emit: Emit): void {
  if (dialog.open) emit({ type: "dismissed", time });
  dialog.open = undefined;
}
