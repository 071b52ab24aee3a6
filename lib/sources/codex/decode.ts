/** Follows a thread through its files, and hands each record to the module that decodes it. */
import { asCount, asFields, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { openAiTier } from "../../events/formats/openai_usage.ts";
import { type Beginning, noteCheckout } from "../decoder.ts";
import type { Emit } from "../source.ts";
import { decodeEvent } from "./events.ts";
import { branchPointId, type History, parentOf, type Segment } from "./history.ts";
import { addAgentMessage, addCompaction, decodeItem } from "./items.ts";
import { endExchange } from "./prompts.ts";
import type { RolloutRecord, State } from "./state.ts";
import { awaitCounts, decodeTokenCount, decodeUsageRecord, REVIEW_ORIGIN } from "./usage.ts";

export function begin({ segments, ...history }: History): Beginning<State> {
  const state: State = {
    segments,
    file: -1,
    records: 0,
    ownFrom: 0,
    inheriting: false,
    origin: "",
    provider: "",
    model: "",
    replying: false,
    promptIds: [],
    dialog: { plans: 0 },
  };
  return { state, ...history };
}

export function decode(fields: Fields, state: State, emit: Emit, file: number): void {
  if (file !== state.file) enterFile(state, file, emit);
  const segment = state.segments[file];
  const index = state.records++;
  const ordinal = typeof fields.ordinal === "number" ? fields.ordinal : index;
  markBranchPoints(segment, ordinal, emit);
  // What another thread did after this one left it is not this one's history.
  if (segment.inherited && segment.branchPoints.length === 0) return;

  const time = toUtc(fields.timestamp);
  // The oldest logs have no `payload` around their records, and their header has no type.
  const isWrapped = fields.payload !== undefined;
  const payload = isWrapped ? asFields(fields.payload) : fields;
  const isHeader = fields.type === "session_meta" || (index === 0 && fields.type === undefined);
  const inheriting = segment.inherited || (index > 0 && index < segment.copied);
  if (state.inheriting && !inheriting) emit({ type: "inherited", time: "" });
  state.inheriting = inheriting;
  if (isHeader) return decodeHeader(payload, state, time, emit);

  const id = `${segment.rollout.slice(-8)}-${ordinal}`;
  const record: RolloutRecord = { payload, state, emit, time, id };
  if (ordinal < state.ownFrom) return readParentRecord(fields, record);
  if (payload.role === "assistant") awaitCounts(record);
  if (isWrapped) decodeWrapped(fields, record, segment);
  else decodeItem(record, false);
  if (index + 1 === segment.copied) endCopiedHistory(record);
}

/** This cannot wait for the next record, since a fork that has not gone on yet has none. */
function endCopiedHistory(record: RolloutRecord): void {
  endExchange(record);
  record.emit({ type: "inherited", time: record.time });
  record.state.inheriting = false;
}

function decodeWrapped(fields: Fields, record: RolloutRecord, segment: Segment): void {
  const { payload } = record;
  // An inherited reply's tokens count for the thread whose file it is in.
  const counted = segment.inherited ? silenced(record) : record;
  switch (fields.type) {
    case "response_item":
      // A compaction's summary comes twice: as a reply, and in the `compacted` record.
      if (asFields(fields.metadata).compaction_output) return;
      return decodeItem(record, true);
    case "inter_agent_communication":
      return addAgentMessage(record);
    case "compacted":
      return addCompaction(record);
    case "turn_context":
      return decodeTurnContext(record);
    case "token_usage_record":
      return decodeUsageRecord(counted);
    case "event_msg":
      if (payload.type === "token_count") return decodeTokenCount(counted);
      if (payload.type === "thread_settings_applied") return applySettings(record);
      return decodeEvent(record);
  }
}

/** From its copy of its parent's history, a subagent takes only settings and the running total. */
function readParentRecord({ type }: Fields, record: RolloutRecord): void {
  const { payload, state } = record;
  if (type === "turn_context") decodeTurnContext(silenced(record));
  else if (payload.type === "thread_settings_applied") applySettings(record);
  else if (payload.type === "token_count") decodeTokenCount(silenced(record));
  state.limits = undefined;
  state.lastCounts = undefined;
}

/** The same record, to change the state and give no events. */
function silenced(record: RolloutRecord): RolloutRecord {
  return { ...record, emit() {} };
}

function decodeTurnContext({ payload, state, emit, time }: RolloutRecord): void {
  state.model = asText(payload.model) || state.model;
  if (payload.service_tier !== undefined) state.tier = openAiTier(payload.service_tier);
  const effort = asText(payload.effort) || undefined;
  const cwd = asText(payload.cwd) || undefined;
  emit({ type: "details", time, model: state.model, effort, cwd });
}

function applySettings({ payload, state }: RolloutRecord): void {
  const { model, model_provider_id, service_tier } = asFields(payload.thread_settings);
  // A change of model holds from the next turn, whose context names it.
  state.model ||= asText(model);
  state.provider = asText(model_provider_id) || state.provider;
  state.tier = openAiTier(service_tier);
}

function enterFile(state: State, file: number, emit: Emit): void {
  // A branch point past the last record of a file is at its end.
  for (const passed of state.segments.slice(Math.max(state.file, 0), file)) {
    markBranchPoints(passed, Infinity, emit);
  }
  endExchange({ payload: {}, state, emit, time: "", id: "" });
  if (state.file >= 0) emit({ type: "fork", time: "", node: state.segments[file].base ?? null });
  state.file = file;
  state.records = 0;
  state.ownFrom = 0;
}

/** Names the active node after each branch point up to `ordinal`, for later files to start at. */
function markBranchPoints({ rollout, branchPoints }: Segment, ordinal: number, emit: Emit): void {
  while (branchPoints.length > 0 && branchPoints[0] <= ordinal) {
    const reached = branchPoints.shift()!;
    emit({ type: "link", time: "", id: branchPointId(rollout, reached) });
  }
}

function decodeHeader(header: Fields, state: State, time: string, emit: Emit): void {
  const isReview = asFields(header.source).subagent === "review";
  state.origin = isReview ? REVIEW_ORIGIN : asText(header.id);
  // A header further down is the parent's, copied with its history.
  if (state.records > 1) return;
  const segment = state.segments[state.file];
  const parent = parentOf(header);
  state.ownFrom = asCount(header.subagent_history_start_ordinal);
  if (parent && segment.copied > 0) {
    // A fork shows the history that it copied, but a subagent leaves it out.
    state.ownFrom = segment.copied;
    segment.copied = 0;
  }
  state.isSubagent = !!parent;
  state.provider = asText(header.model_provider);
  emit({ type: "details", time, cwd: asText(header.cwd), provider: state.provider, parent });
  noteCheckout(state, asText(asFields(header.git).branch), emit);
}
