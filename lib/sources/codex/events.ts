/** Decodes a rollout's events, which are what the user saw. */
import { asCount, asFields, asList, asText, type Fields, leavesOf } from "../../base/json.ts";
import { spokenText, textBlocks } from "../../events/content.ts";
import { mediaAt } from "../../events/formats/blocks.ts";
import { addPlan, interruption } from "../dialogs.ts";
import { endsInFailure } from "./failures.ts";
import { contentBlocks } from "./items.ts";
import type { HeldText, RolloutLine } from "./line.ts";
import { addUserEvent, endExchange, releasePrompt, rollBack } from "./prompts.ts";
import { holdText } from "./replies.ts";

const MAX_FAILED_CALLS = 20;

export function decodeEvent(line: RolloutLine): void {
  const { payload, emit, time } = line;
  switch (payload.type) {
    case "user_message": {
      const images = asList(payload.images).map((url) => mediaAt("image", asText(url)));
      return addUserEvent(line, [...textBlocks(asText(payload.message)), ...images], payload.type);
    }
    case "agent_message":
      return addModelText(line, "text", asText(payload.message));
    case "agent_reasoning":
    case "agent_reasoning_raw_content":
      return addModelText(line, "thinking", asText(payload.text));
    case "item_completed":
      return decodeCompleted(line, asFields(payload.item));
    case "exec_command_end":
    case "patch_apply_end":
    case "mcp_tool_call_end":
      if (endsInFailure(payload)) noteFailure(line, payload.call_id);
      return;
    case "entered_review_mode":
      return enterReview(line);
    case "exited_review_mode":
      return exitReview(line, payload);
    case "thread_rolled_back":
      return rollBack(line, asCount(payload.num_turns));
    case "thread_name_updated":
      return emit({ type: "details", time, name: asText(payload.thread_name) });
    case "error":
      return emit({ type: "activity", time, kind: "error", text: asText(payload.message) });
    case "task_started":
    case "turn_started":
      return emit({ type: "activity", time, phase: "running", marks_turns: true });
    case "task_complete":
    case "turn_complete": {
      endTurn(line);
      if (!payload.error) return emit({ type: "activity", time, phase: "open" });
      const text = asText(asFields(payload.error).message) || asText(payload.error);
      return emit({ type: "activity", time, phase: "failed", kind: "error", text });
    }
    case "turn_aborted":
      endTurn(line);
      return emit(interruption(time));
  }
}

function decodeCompleted(line: RolloutLine, item: Fields): void {
  const { emit, time } = line;
  switch (item.type) {
    case "UserMessage":
      return addUserEvent(line, contentBlocks(item.content), item.type);
    case "AgentMessage":
      return addModelText(line, "text", spokenText(contentBlocks(item.content), ""));
    case "Reasoning":
      for (const text of asList(item.summary_text)) addModelText(line, "thinking", asText(text));
      return;
    case "EnteredReviewMode":
      return enterReview(line);
    case "ExitedReviewMode":
      return exitReview(line, item);
    case "Plan":
      return addPlan(line, asText(item.text));
  }
  if (item.status !== "failed") return;
  noteFailure(line, item.id);
  // A command can fail inside a script whose result says that all went well, so it is shown here.
  const what = leavesOf(item.command).at(-1) ?? leavesOf([item.server, item.tool]).join(" ");
  emit({ type: "activity", time, kind: "error", text: `failed: ${what}` });
}

function addModelText(line: RolloutLine, type: HeldText["type"], text: string): void {
  releasePrompt(line);
  holdText(line, type, text);
}

function noteFailure({ state }: RolloutLine, call: unknown): void {
  state.failedCalls = [...state.failedCalls?.slice(1 - MAX_FAILED_CALLS) ?? [], asText(call)];
}

function endTurn(line: RolloutLine): void {
  endExchange(line);
  line.state.reviewing = undefined;
}

function enterReview(line: RolloutLine): void {
  endExchange(line);
  line.state.reviewing = true;
}

/** Early versions follow a review with no reply that gives its findings. */
function exitReview(line: RolloutLine, { review_output }: Fields): void {
  line.state.reviewing = undefined;
  const { overall_explanation, findings } = asFields(review_output);
  const found = asList(findings).map(asFields).flatMap(({ title, body }) => [title, body]);
  addModelText(line, "text", [overall_explanation, ...found].map(asText).join("\n\n").trim());
}
