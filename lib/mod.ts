/**
 * The session store for AI agents: branching conversations, plans under review, questions for a
 * person and transcripts, on plain files. Begin with {@linkcode openLogbook}.
 *
 * @module
 */

export { type Logbook, openLogbook } from "./logbook.ts";
export type { Session } from "./session.ts";
export type { ReachedPlan, ReachedSession } from "./connect/remote/types.ts";
export type { LogbookOptions } from "./store/options.ts";
export type { Precision } from "./store/names.ts";
export type { WaitOptions } from "./base/wait.ts";
export type { Warning } from "./base/disk/folders.ts";
export type { Signal } from "./base/platform/types.ts";
export type { Env } from "./base/host.ts";
export type {
  SetupChange,
  SetupOptions,
  SetupStep,
  SetupTool,
  ToolSetup,
  WriteSetupOptions,
} from "./connect/setup/types.ts";
export { VERSION } from "./base/version.ts";

export {
  ConflictError,
  type ErrorCode,
  InputError,
  LogbookError,
  NotFoundError,
  TimeoutError,
} from "./base/errors.ts";
export { InvalidIdError } from "./base/ids.ts";

export type { NewEvent, NewMessage } from "./events/input.ts";
export type { OpenCall } from "./events/pairing.ts";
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
  SideRequest,
  StoredEvent,
  SubagentTask,
  Usage,
  UsageLimit,
  UsageTotals,
} from "./events/types.ts";
export type { Format } from "./events/formats/names.ts";
export type {
  NativeInputs,
  NativeRequests,
  StepStartHandler,
  UiMessage,
} from "./events/formats/types.ts";
export type { Next } from "./sessions/loop.ts";
export type { NativeSession } from "./sessions/native.ts";
export type { ReceiveOptions } from "./sessions/ui_request.ts";
export type { RecordLinesOptions } from "./sessions/record_lines.ts";
export type { CutOptions } from "./sessions/cut.ts";
export type { CompactOptions, CostedSummary, Summarizer } from "./sessions/compact.ts";
export type { NewSession } from "./sessions/create.ts";
export type { NumberedEvent } from "./sessions/event_reader.ts";
export type { SessionInfo, SessionStats } from "./sessions/info.ts";
export type { ListOptions, SessionSummary } from "./sessions/list.ts";
export type { PageOptions } from "./sessions/pages.ts";
export type { TreeNode } from "./sessions/nodes.ts";
export type { Sent, Taken } from "./sessions/queue.ts";
export type { SubscribeOptions } from "./sessions/subscribe.ts";
export type { AppendOptions } from "./sessions/write.ts";

export { parseKinds } from "./events/line_kinds.ts";
export { foldProgress, type Progress, type ProgressLine } from "./progress/progress.ts";
export type { Cursor, Followed } from "./progress/follow.ts";
export type { InboxAction } from "./progress/actions.ts";
export type { InboxItem } from "./progress/inbox.ts";
export type { Need, Phase } from "./progress/overview.ts";
export type { Where } from "./progress/select.ts";
export type { Alert } from "./progress/alerts.ts";
export type { StatusCounts, StatusOptions, StatusRow } from "./progress/status.ts";
export { formatTailLine, type TailLine, type TailOptions } from "./progress/tail.ts";
export type { ChangedFile, Changes } from "./progress/git/diff.ts";
export { type GitCounts, gitCounts } from "./progress/git/counts.ts";

export {
  defaultPlanDir,
  planFilePath,
  PlanNotFoundError,
  readPlanFile,
  sweepPlanFiles,
  writePlanFile,
} from "./plans/files.ts";
export type { ApproveOptions, Plan, PlanText, VerdictOptions } from "./plans/plan.ts";
export type { PlanRevision } from "./plans/plan_fold.ts";
export type { PlanState } from "./events/review.ts";
export type { ConversationEntry } from "./plans/questions_fold.ts";
export type { Planning } from "./plans/planning.ts";
export type { Decision, PermissionRequest } from "./events/permissions.ts";
export type { AnswerOptions, AskOptions } from "./plans/questions.ts";

export type { ExportOptions } from "./transcripts/export.ts";
export type { PassagePart } from "./transcripts/passages.ts";
export type { Diff, InputPiece } from "./transcripts/tool_input.ts";
export type { Conversation, ReadOptions, Turn, TurnPart } from "./transcripts/turns.ts";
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
export type { SaveOptions } from "./transcripts/save.ts";
export { readTranscript, type TranscriptSummary } from "./transcripts/read.ts";

export type { BlameRow } from "./history/blame/blame.ts";
export type { RecallHit, RecallOptions } from "./history/recall/recall.ts";
export type { SearchHit, SearchOptions } from "./history/search/search.ts";
export type { Grouping } from "./history/usage/groupings.ts";
export type { Commit } from "./sources/edits/commits.ts";
export type { Digest, HistoryOptions, ListedSession } from "./history/digest.ts";
export type { TurnUsage } from "./history/usage/turns.ts";
export type { UsageEstimate } from "./history/usage/estimates.ts";
export type { Skipped, UsageGaps } from "./history/usage/gaps.ts";
export type { UsageOptions, UsageReport, UsageRow } from "./history/usage/report.ts";
export type { OpenBlock } from "./history/usage/blocks.ts";
export type { ReplyRow } from "./history/usage/rows.ts";
export type { UsageSpan } from "./history/usage/scope.ts";
export type { Statusline } from "./connect/hooks/statusline.ts";
export type { ArchiveReport } from "./history/upkeep/archive.ts";
export type { CheckReport, PassedOver } from "./history/upkeep/check.ts";
export type { SweepOptions } from "./history/upkeep/policy.ts";
export type { SweepReport } from "./history/upkeep/sweep.ts";

export type { HookOptions } from "./connect/hooks/hook.ts";
export type { Destination, OpenOptions } from "./connect/open/open.ts";
export type { MissingFile } from "./history/upkeep/restore.ts";
export type { MonitoredRow, MonitorOptions, Snapshot } from "./progress/monitor.ts";
export type { RunOptions, RunResult } from "./connect/run.ts";
export {
  EXIT_PLAN_MODE_TOOL,
  READ_SESSION_PLAN_TOOL,
  WRITE_SESSION_PLAN_TOOL,
} from "./connect/mcp/tool_names.ts";
export type { Tool, ToolCall, Toolset, ToolsetOptions } from "./connect/mcp/types.ts";
