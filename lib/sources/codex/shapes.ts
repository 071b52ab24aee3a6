import type { Shape } from "../../disk/kernel.ts";

const COUNTING: Shape = {
  type: true,
  id: true,
  cwd: true,
  model: true,
  parent_thread_id: true,
  subagent_history_start_ordinal: true,
  response_id: true,
  usage: true,
  info: true,
};

export const USAGE: Shape = { type: true, timestamp: true, ordinal: true, payload: COUNTING };

export const OUTLINE: Shape = {
  ...USAGE,
  payload: {
    ...COUNTING,
    model_provider: true,
    effort: true,
    role: true,
    phase: true,
    content: { type: true, text: true },
    summary: { type: true },
    name: true,
    call_id: true,
    arguments: true,
    input: true,
    // The user's answer to a question comes as a tool's output.
    output: { type: true, text: true },
    action: true,
    message: true,
    error: true,
    num_turns: true,
    item: {
      type: true,
      text: true,
      content: { type: true, text: true },
      status: true,
      command: true,
      exit_code: true,
      server: true,
      tool: true,
    },
  },
  metadata: { compaction_output: true },
  // The oldest logs have no wrapper around their items.
  id: true,
  role: true,
  content: { type: true, text: true },
  name: true,
  call_id: true,
  arguments: true,
  action: true,
};
