/** Decodes a rollout's events, which are what the user saw. */
import { asCount, asFields, asList, asText, type Fields, leavesOf } from "../../base/json.ts";
import { spokenText, textBlocks } from "../../events/content.ts";
import { mediaAt } from "../../events/formats/blocks.ts";
import { addPlan, interruption } from "../dialogs.ts";
import { endsInFailure } from "./failures.ts";
import { contentBlocks } from "./items.ts";
import { addUserEvent, endExchange, releasePrompt, rollBack } from "./prompts.ts";
import { holdText } from "./replies.ts";
import type { HeldText, RolloutRecord } from "./state.ts";

const MAX_FAILED_CALLS = 20;

export function decodeEvent(record: RolloutRecord): void {
  const { payload, emit, time } = record;
  switch (payload.type) {
    case "user_message": {
      const images = asList(payload.images).map((url) => mediaAt("image", asText(url)));
      return addUserEvent(
        record,
        [...textBlocks(asText(payload.message)), ...images],
        payload.type,
      );
    }
    case "agent_message":
      return addModelText(record, "text", asText(payload.message));
    case "agent_reasoning":
    case "agent_reasoning_raw_content":
      return addModelText(record, "thinking", asText(payload.text));
    case "item_completed":
      return decodeCompleted(record, asFields(payload.item));
    case "exec_command_end":
    case "patch_apply_end":
    case "mcp_tool_call_end":
      if (endsInFailure(payload)) noteFailure(record, payload.call_id);
      return;
    case "entered_review_mode":
      return enterReview(record);
    case "exited_review_mode":
      return exitReview(record, payload);
    case "thread_rolled_back":
      return rollBack(record, asCount(payload.num_turns));
    case "thread_name_updated":
      return emit({ type: "details", time, name: asText(payload.thread_name) });
    case "error":
      return emit({ type: "activity", time, kind: "error", text: asText(payload.message) });
    case "task_started":
    case "turn_started":
      return emit({ type: "activity", time, phase: "running", marks_turns: true });
    case "task_complete":
    case "turn_complete": {
      endTurn(record);
      if (!payload.error) return emit({ type: "activity", time, phase: "open" });
      const text = asText(asFields(payload.error).message) || asText(payload.error);
      return emit({ type: "activity", time, phase: "failed", kind: "error", text });
    }
    case "turn_aborted":
      endTurn(record);
      return emit(interruption(time));
  }
}

function decodeCompleted(record: RolloutRecord, item: Fields): void {
  const { emit, time } = record;
  switch (item.type) {
    case "UserMessage":
      return addUserEvent(record, contentBlocks(item.content), item.type);
    case "AgentMessage":
      return addModelText(record, "text", spokenText(contentBlocks(item.content), ""));
    case "Reasoning":
      for (const text of asList(item.summary_text)) addModelText(record, "thinking", asText(text));
      return;
    case "EnteredReviewMode":
      return enterReview(record);
    case "ExitedReviewMode":
      return exitReview(record, item);
    case "Plan":
      return addPlan(record, asText(item.text));
  }
  if (item.status !== "failed") return;
  noteFailure(record, item.id);
  // A command can fail inside a script whose result says that all went well, so it is shown here.
  const what = leavesOf(item.command).at(-1) ?? leavesOf([item.server, item.tool]).join(" ");
  emit({ type: "activity", time, kind: "error", text: `failed: ${what}` });
}

function addModelText(record: RolloutRecord, type: HeldText["type"], text: string): void {
  releasePrompt(record);
  holdText(record, type, text);
}

function noteFailure({ state }: RolloutRecord, call: unknown): void {
  state.failedCalls = [...state.failedCalls?.slice(1 - MAX_FAILED_CALLS) ?? [], asText(call)];
}

function endTurn(record: RolloutRecord): void {
  endExchange(record);
  record.state.reviewing = undefined;
}

function enterReview(record: RolloutRecord): void {
  endExchange(record);
  record.state.reviewing = true;
}

/** Early versions follow a review with no reply that gives its findings. */
function exitReview(record: RolloutRecord, { review_output }: Fields): void {
  record.state.reviewing = undefined;
  const { overall_explanation, findings } = asFields(review_output);
  const found = asList(findings).map(asFields).flatMap(({ title, body }) => [title, body]);
  addModelText(record, "text", [overall_explanation, ...found].map(asText).join("\n\n").trim());
}
