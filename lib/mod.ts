/**
 * The session store for AI agents: branching conversations, plans under review, questions for a
 * person and transcripts, on plain files. Begin with {@linkcode openLogbook}.
 *
 * @module
 */

export { type Logbook, openLogbook } from "./logbook.ts";
export type { Session } from "./session.ts";
export type { ReachedPlan, ReachedSession } from "./remote/types.ts";
export type { LogbookOptions } from "./store/store.ts";
export type { Precision } from "./store/names.ts";
export type { WaitOptions } from "./base/wait.ts";
export type { Warning } from "./disk/folders.ts";
export type { Signal } from "./platform/types.ts";
export type { Env } from "./base/host.ts";
export type { SetupChange, SetupOptions, SetupStep, SetupTool } from "./setup/types.ts";
export { VERSION } from "./base/version.ts";

export {
  ConflictError,
  type ErrorCode,
  InputError,
  LogbookError,
  type LogbookErrorOptions,
  NotFoundError,
  TimeoutError,
} from "./base/errors.ts";
export { InvalidIdError } from "./base/ids.ts";

export type { NewEvent, NewMessage } from "./events/input.ts";
export type { Node } from "./events/tree.ts";
export type {
  Block,
  DecodedEvent,
  Details,
  Ending,
  Event,
  LimitWindow,
  LineKind,
  Native,
  PlanningStatus,
  Process,
  Report,
  Role,
  StoredEvent,
  SubagentTask,
  Usage,
} from "./events/types.ts";
export type { Format } from "./formats/names.ts";
export type { NativeInputs, NativeRequests } from "./formats/types.ts";
export type { NativeSession } from "./sessions/native.ts";
export type { RecordLinesOptions } from "./sessions/record_lines.ts";
export type { CutOptions } from "./sessions/cut.ts";
export type {
  CompactOptions,
  CostedSummary,
  ModelSummarizer,
  Summarizer,
} from "./sessions/compact.ts";
export type { NewSession } from "./sessions/create.ts";
export type { NumberedEvent } from "./sessions/event_reader.ts";
export type { OpenCall, SessionInfo, SessionStats } from "./sessions/info.ts";
export type { ListOptions, SessionSummary } from "./sessions/list.ts";
export type { TreeNode } from "./sessions/nodes.ts";
export type { Taken } from "./sessions/queue.ts";
export type { SubscribeOptions } from "./sessions/subscribe.ts";
export type { AppendOptions } from "./sessions/write.ts";

export { parseKinds } from "./events/line_kinds.ts";
export { foldProgress, type Progress, type ProgressLine } from "./folds/progress.ts";
export type { Cursor, Followed } from "./progress/follow.ts";
export type { InboxAction } from "./progress/actions.ts";
export type { InboxItem } from "./progress/inbox.ts";
export type { Need, Phase } from "./overview/overview.ts";
export type { Where } from "./overview/select.ts";
export type { Alert } from "./progress/alerts.ts";
export type { StatusCounts, StatusOptions, StatusRow } from "./progress/status.ts";
export { formatTailLine, type TailLine, type TailOptions } from "./progress/tail.ts";
export { type GitCounts, gitCounts } from "./progress/git.ts";

export {
  defaultPlanDir,
  planFilePath,
  PlanNotFoundError,
  readPlanFile,
  sweepPlanFiles,
  writePlanFile,
} from "./plans/files.ts";
export type { Plan, PlanText, VerdictOptions } from "./plans/plan.ts";
export type { PlanRevision } from "./folds/plan.ts";
export type { PlanState } from "./folds/review.ts";
export type { ConversationEntry } from "./folds/questions.ts";
export type { Planning } from "./questions/planning.ts";
export type { AskOptions } from "./questions/questions.ts";

export type { ExportOptions } from "./transcripts/export.ts";
export type { ExportFormat } from "./transcripts/export_formats.ts";
export {
  findAgentsDir,
  type NewTranscript,
  NoProjectError,
  saveTranscript,
  type Transcript,
  TRANSCRIPT_DIR_NAME,
  TRANSCRIPT_SCHEMA_VERSION,
} from "./transcripts/files.ts";
export { readTranscript, type TranscriptSummary } from "./transcripts/read.ts";

export type { SearchHit, SearchOptions } from "./search/search.ts";
export type { Grouping } from "./usage/groupings.ts";
export type { UsageEstimate } from "./usage/estimates.ts";
export type { Skipped, UsageGaps } from "./usage/gaps.ts";
export type { UsageOptions, UsageReport, UsageRow } from "./usage/report.ts";
export type { OpenBlock } from "./usage/blocks.ts";
export type { UsageLimit } from "./usage/limits.ts";
export type { ReplyRow } from "./usage/rows.ts";
export type { UsageSpan } from "./usage/scope.ts";
export type { UsageTotals } from "./usage/totals.ts";
export type { Statusline } from "./agents/statusline.ts";
export type { SaveOptions } from "./transcripts/save.ts";
export type { ArchiveReport } from "./upkeep/archive.ts";
export type { CheckReport, PassedOver } from "./upkeep/check.ts";
export type { SweepOptions } from "./upkeep/policy.ts";
export type { SweepReport } from "./upkeep/sweep.ts";

export type { HookOptions } from "./agents/hook.ts";
export type { Destination, OpenOptions } from "./agents/open.ts";
export type { MissingFile } from "./upkeep/restore.ts";
export type { MonitoredRow, MonitorOptions, Snapshot } from "./agents/monitor.ts";
export type { RunOptions, RunResult } from "./agents/run.ts";
export {
  EXIT_PLAN_MODE_TOOL,
  READ_SESSION_PLAN_TOOL,
  WRITE_SESSION_PLAN_TOOL,
} from "./mcp/tool_names.ts";
export type { Tool, ToolCall, Toolset, ToolsetOptions } from "./mcp/types.ts";
