/** Which tool calls of a reply must not be run, because the model did not finish the reply. */
import type { Block, EventOf } from "./types.ts";

/** The stop reasons, in every provider's words, that can come in the middle of a call. */
const BREAKS = new Set([
  "max_tokens",
  "model_context_window_exceeded",
  "server_timeout",
  "schema_enforcement_failed",
  "length",
  "error",
  "incomplete",
  "max_output_tokens",
  "max_messages",
  "steered",
  "reasoning_deadline_exceeded",
  "failed",
  "cancelled",
]);

/** After these the provider has withdrawn the reply, so its whole calls are not run either. */
const REFUSALS = new Set(["refusal", "content_filter", "content-filter"]);

/** Half an input can be valid JSON, so only the reply's end tells that a call is not whole. */
export function isCutShort(
  call: Block,
  { content, stop_reason }: Pick<EventOf<"message">, "content" | "stop_reason">,
): boolean {
  if (call.native?.item?.status === "incomplete") return true;
  if (!stop_reason) return false;
  const reason = stop_reason.toLowerCase();
  return REFUSALS.has(reason) || (BREAKS.has(reason) && call === content.findLast(isModels));
}

/** An SDK may add parts of its own after the last call, such as a request for approval. */
function isModels(block: Block): boolean {
  return block.type === "text" ? block.text !== "" : /^(tool_use|thinking)$/.test(block.type);
}
