/** The parts of the Agent Trajectory Interchange Format that logbook writes. */
import type { Fields } from "../../base/json.ts";

/** Later versions add nothing that logbook writes, and more readers take this one. */
export const ATIF_VERSION = "ATIF-v1.7";

export type ContentPart =
  | { type: "text"; text: string }
  | { type: "image"; source: { media_type: string; path: string } };

export type Content = string | ContentPart[];

export interface ToolCall {
  tool_call_id: string;
  function_name: string;
  arguments: unknown;
}

export interface ObservationResult {
  source_call_id?: string;
  content?: Content;
  subagent_trajectory_ref?: { trajectory_id: string; session_id: string }[];
  extra?: Fields;
}

export interface Metrics {
  prompt_tokens: number;
  completion_tokens: number;
  cached_tokens: number;
  cost_usd?: number;
  extra?: Fields;
}

/** A step without its `step_id`, which is its place in the trajectory. */
export interface Step {
  timestamp?: string;
  source: "system" | "user" | "agent";
  model_name?: string;
  message: Content;
  reasoning_content?: string;
  tool_calls?: ToolCall[];
  observation?: { results: ObservationResult[] };
  metrics?: Metrics;
  llm_call_count?: number;
  is_copied_context?: boolean;
  extra?: Fields;
}
