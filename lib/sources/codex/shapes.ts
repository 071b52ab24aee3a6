/** The fields of a record that the decoder needs at each depth. The rest is never parsed. */
import type { Shape } from "../../base/disk/kernel.ts";

const HEADER: Shape = {
  type: true,
  id: true,
  cwd: true,
  git: { branch: true },
  model_provider: true,
  source: true,
  parent_thread_id: true,
  subagent_history_start_ordinal: true,
};

const COUNTS: Shape = {
  input_tokens: true,
  cached_input_tokens: true,
  cache_write_input_tokens: true,
  output_tokens: true,
};

const LIMITS: Shape = {
  limit_id: true,
  primary: true,
  secondary: true,
  primary_used_percent: true,
  primary_window_minutes: true,
  primary_reset_after_seconds: true,
  secondary_used_percent: true,
  secondary_window_minutes: true,
  secondary_reset_after_seconds: true,
};

const USAGE_PAYLOAD: Shape = {
  ...HEADER,
  ...COUNTS,
  role: true,
  model: true,
  service_tier: true,
  thread_settings: { model: true, model_provider_id: true, service_tier: true },
  response_id: true,
  usage: COUNTS,
  info: { total_token_usage: { ...COUNTS, total_tokens: true }, last_token_usage: COUNTS },
  rate_limits: LIMITS,
  item: { type: true },
};

const PARTS: Shape = { type: true, text: true, refusal: true };
const REVIEW: Shape = { overall_explanation: true, findings: { title: true, body: true } };

const HEADER_AND_ITEM: Shape = {
  ...HEADER,
  role: true,
  phase: true,
  content: PARTS,
  summary: { text: true },
  name: true,
  call_id: true,
  status: true,
  arguments: true,
  input: true,
  action: true,
  revised_prompt: true,
  // The user's answer to a question comes as a tool's output.
  output: { ...PARTS, answers: true, content: true, success: true },
};

// The oldest logs have no `payload` around their header and items, so both shapes name those twice.

export const USAGE: Shape = {
  ...HEADER,
  role: true,
  timestamp: true,
  ordinal: true,
  payload: USAGE_PAYLOAD,
};

export const OUTLINE: Shape = {
  ...USAGE,
  ...HEADER_AND_ITEM,
  payload: {
    ...USAGE_PAYLOAD,
    ...HEADER_AND_ITEM,
    effort: true,
    message: true,
    text: true,
    error: true,
    thread_name: true,
    recipient: true,
    review_output: REVIEW,
    replacement_history: { type: true, role: true, content: PARTS },
    num_turns: true,
    item: {
      type: true,
      text: true,
      content: PARTS,
      summary_text: true,
      review_output: REVIEW,
      status: true,
      command: true,
      server: true,
      tool: true,
    },
  },
  metadata: { compaction_output: true },
};
