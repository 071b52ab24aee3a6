import type { Shape } from "../../disk/kernel.ts";

function usageShape(count: true | "vital"): Shape {
  const usage: Shape = {
    input_tokens: count,
    output_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    cache_creation: { ephemeral_1h_input_tokens: true },
  };
  const sessions: Shape = { sessionId: true, session_id: true, requestSessionId: true };
  return { type: true, timestamp: true, ...sessions, message: { id: true, model: true, usage } };
}

/** Until a line has told the session's directory, any line may. After that only replies matter. */
export const FIRST_USAGE: Shape = { ...usageShape(true), cwd: true };
export const USAGE: Shape = usageShape("vital");

export const OUTLINE: Shape = {
  type: true,
  uuid: true,
  parentUuid: true,
  timestamp: true,
  cwd: true,
  sessionId: true,
  requestSessionId: true,
  message: {
    id: true,
    model: true,
    stop_reason: true,
    content: {
      type: true,
      text: true,
      id: true,
      name: true,
      tool_use_id: true,
      is_error: true,
      input: {
        description: true,
        command: true,
        file_path: true,
        pattern: true,
        prompt: true,
        path: true,
        cmd: true,
        plan: true,
        questions: true,
      },
    },
  },
  toolUseResult: { plan: true, answers: true },
  subtype: true,
  effort: true,
  isMeta: true,
  isCompactSummary: true,
  isApiErrorMessage: true,
  origin: { kind: true },
  attachment: { type: true, commandMode: true, prompt: true },
  compactMetadata: { preservedMessages: { uuids: true } },
  customTitle: true,
  aiTitle: true,
  summary: true,
  leafUuid: true,
};
