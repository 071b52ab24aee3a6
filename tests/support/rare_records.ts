/** Logs that take the decoders where the samples do not, by their paths under each tool's root. */
import { ClaudeLog } from "./builders.ts";
import { CopilotLog } from "./copilot_log.ts";

export const rejection = (comment: string) =>
  `The user doesn't want to proceed. To tell you how to proceed, the user said:\n${comment}`;

const timestamp = "2026-03-01T10:00:00.000Z";
const image = { type: "image", source: { media_type: "image/png", data: "AAAA" } };

const claude = new ClaudeLog("rare").user([{ type: "text", text: "look" }, image, { type: "new" }])
  .call("t1", "ExitPlanMode", { plan: "# One" })
  .result("t1", rejection("too long"), { is_error: true })
  .call("t2", "ExitPlanMode", { plan: "# Two" })
  .result("t2", [{ type: "text", text: rejection("still too long") }], { is_error: true })
  .call("t3", "ExitPlanMode", { plan: "# Three" })
  .result("t3", "approved", {}, { toolUseResult: { plan: "# Three, edited" } })
  .call("t4", "AskUserQuestion", { questions: [{ question: "Which?" }] })
  .result("t4", "declined", { is_error: true })
  .call("t5", "Shell", { cmd: "ls" }).result("t5", [image])
  .reply("overloaded", {}, { isApiErrorMessage: true })
  .reply("copied", {}, { requestSessionId: "other", effort: "high" })
  .user("from a peer", { origin: { kind: "peer" } })
  .line({ attachment: { type: "queued_command", commandMode: "prompt", prompt: "and this" } })
  .line({ uuid: undefined, summary: "A title", leafUuid: "rare-line-14" })
  .line({ uuid: undefined, agentType: "scout", description: "Search" });

const counts = { input_tokens: 1, output_tokens: 2, cache_creation: {} };
const advised = { ...counts, iterations: [{ type: "advisor_message", model: "large", ...counts }] };
const echoed = { message: { id: "sub", model: "small", usage: advised } };
claude.reply("advised", { usage: advised }).line({ type: "progress", data: { message: echoed } })
  .call("t6", "ExitPlanMode", {});

const parts = [{ type: "input_text", text: "look" }, {
  type: "input_image",
  image_url: "data:image/png;base64,AAAA",
}];
const question = { type: "function_call", name: "request_user_input" };
const questions = { questions: [{ question: "Which?" }] };
const items = [
  { type: "message", role: "user", content: parts },
  { type: "reasoning", summary: [{ type: "summary_text", text: "hm" }] },
  { type: "message", role: "assistant", phase: "commentary", content: parts },
  { type: "custom_tool_call", call_id: "c1", name: "apply_patch", input: "a patch" },
  { type: "custom_tool_call_output", call_id: "c1", output: parts },
  { type: "web_search_call", id: "c2", action: { pattern: "coupons" } },
  { ...question, call_id: "c3", arguments: JSON.stringify(questions) },
  { type: "function_call_output", call_id: "c3", output: '{"answers":["this"]}' },
  { ...question, call_id: "c4", arguments: questions },
  { type: "function_call_output", call_id: "c4", output: { answers: ["that"] } },
  { type: "function_call_output", call_id: "c5", output: { content: "no", success: false } },
  { type: "tool_search_output", call_id: "c6", tools: [{ name: "calendar" }] },
];
const review_output = { overall_explanation: "One fault.", findings: [{ title: "a", body: "b" }] };
const events = [
  { type: "user_message", message: "go" },
  { type: "item_completed", item: { type: "UserMessage", content: parts } },
  { type: "item_completed", item: { type: "Plan", text: "# One" } },
  { type: "item_completed", item: { status: "failed", server: "shop", tool: "pay" } },
  { type: "task_complete", error: { message: "overloaded" } },
  { type: "thread_rolled_back", num_turns: 1 },
  { type: "exited_review_mode", review_output },
  { type: "item_completed", item: { type: "ExitedReviewMode", review_output } },
  { type: "thread_name_updated", thread_name: "Coupons" },
  { type: "mcp_tool_call_end", call_id: "c7", result: { Ok: { isError: true } } },
  { type: "token_count", input_tokens: 5, rate_limits: { primary_used_percent: 1 } },
];
const header = {
  timestamp,
  cwd: "/shop",
  model_provider: "openai",
  parent_thread_id: "parent",
  git: { branch: "main" },
};

const usage = { input: 1, output: 2, cacheWrite1h: 3, cost: { total: 0.5 } };
const piEntries = [
  { type: "session", cwd: "/shop" },
  { type: "message", message: { role: "assistant", stopReason: "error", errorMessage: "no" } },
  { type: "message", message: { role: "bashExecution", command: "ls", output: "a" } },
  { type: "custom_message", content: "a note" },
  { type: "context_edit", targetId: "1" },
  {
    type: "message",
    message: {
      role: "toolResult",
      details: { results: [{ messages: [{ model: "auto", usage }] }] },
    },
  },
  { type: "compaction", summary: "so far", model: "small", usage },
];

const copilot = new CopilotLog("rare", {})
  .add("session.info", { infoType: "folder_trust", message: "Folder /shop has been added to…" })
  .user("look", { attachments: [{ mimeType: "image/png", data: "AAAA" }] })
  .add("assistant.reasoning", { content: "Hm" })
  .call("t1", "ask_user", { question: "Which?" }).result("t1", "User selected: This")
  .add("permission.requested", { requestId: "p", permissionRequest: { kind: "shell" } })
  .add("permission.completed", { requestId: "p", result: { kind: "approved" } })
  .add("tool.execution_start", { toolCallId: "t2", toolName: "bash", arguments: {} })
  .add("session.task_complete", { summary: "Done" })
  .call("t3", "exit_plan_mode", { summary: "A plan" })
  .add("permission.requested", { requestId: "q", permissionRequest: { intention: "Edit" } })
  .add("permission.completed", { requestId: "q", result: { kind: "denied" } })
  .add("session.compaction_complete", { summaryContent: "So far", compactionTokensUsed: {} });

export const RARE_RECORDS = {
  "claude-code": { "projects/-shop/rare.jsonl": claude.lines },
  codex: {
    "sessions/rollout-bare.jsonl": [{ id: "bare", ...header }, ...items],
    "sessions/rollout-wrapped.jsonl": [
      { timestamp, type: "session_meta", payload: { id: "wrapped", ...header } },
      ...items.map((payload) => ({ timestamp, type: "response_item", payload })),
      ...events.map((payload) => ({ timestamp, type: "event_msg", payload })),
    ],
  },
  copilot: {
    "session-state/rare.jsonl": copilot.lines,
    "session-state/moved.jsonl": [
      ...new CopilotLog("moved", {}).lines,
      { type: "session.context_changed", data: { branch: "fix" } },
    ],
    "session-state/quiet.jsonl": new CopilotLog("quiet", {}).shutdown({}).lines,
  },
  pi: {
    "sessions/2026-03-01T10-00-00-000Z_rare.jsonl": piEntries.map((entry) => ({
      timestamp,
      ...entry,
    })),
  },
};
