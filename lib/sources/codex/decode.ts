/** Follows a thread through its files, and hands each record to the module that decodes it. */
import { asCount, asFields, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import type { Beginning } from "../decoder.ts";
import type { Emit } from "../source.ts";
import { decodeEvent } from "./events.ts";
import { branchPointId, type History, parentOf, type Segment } from "./history.ts";
import { addAgentMessage, addCompaction, decodeItem } from "./items.ts";
import type { RolloutLine, State } from "./line.ts";
import { endExchange } from "./prompts.ts";
import { decodeTokenCount, decodeUsageRecord, REVIEW_ORIGIN, tierOf } from "./usage.ts";

const IGNORE: Emit = () => {};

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

export function decode(record: Fields, state: State, emit: Emit, file: number): void {
  if (file !== state.file) enterFile(state, file, emit);
  const segment = state.segments[file];
  const index = state.records++;
  const ordinal = typeof record.ordinal === "number" ? record.ordinal : index;
  markBranchPoints(segment, ordinal, emit);
  // What another thread did after this one left it is not this one's history.
  if (segment.inherited && segment.branchPoints.length === 0) return;

  const time = toUtc(record.timestamp);
  // The oldest logs have no `payload` around their records, and their header has no type.
  const isWrapped = record.payload !== undefined;
  const payload = isWrapped ? asFields(record.payload) : record;
  const isHeader = record.type === "session_meta" || (index === 0 && record.type === undefined);
  const inheriting = segment.inherited || (index > 0 && index < segment.copied);
  if (state.inheriting && !inheriting) emit({ type: "inherited", time: "" });
  state.inheriting = inheriting;
  if (isHeader) return decodeHeader(payload, state, time, emit);

  const id = `${segment.rollout.slice(-8)}-${ordinal}`;
  const line: RolloutLine = { payload, state, emit, time, id };
  if (ordinal < state.ownFrom) return readParentRecord(record, line);
  if (isWrapped) decodeWrapped(record, line, segment);
  else decodeItem(line, false);
  if (index + 1 === segment.copied) endCopiedHistory(line);
}

/** This cannot wait for the next record, since a fork that has not gone on yet has none. */
function endCopiedHistory(line: RolloutLine): void {
  endExchange(line);
  line.emit({ type: "inherited", time: line.time });
  line.state.inheriting = false;
}

function decodeWrapped(record: Fields, line: RolloutLine, segment: Segment): void {
  const { payload } = line;
  // An inherited reply's tokens count for the thread whose file it is in.
  const usageLine = segment.inherited ? silenced(line) : line;
  switch (record.type) {
    case "response_item":
      // A compaction's summary comes twice: as a reply, and in the `compacted` record.
      if (asFields(record.metadata).compaction_output) return;
      return decodeItem(line, true);
    case "inter_agent_communication":
      return addAgentMessage(line);
    case "compacted":
      return addCompaction(line);
    case "turn_context":
      return decodeTurnContext(line);
    case "token_usage_record":
      return decodeUsageRecord(usageLine);
    case "event_msg":
      if (payload.type === "token_count") return decodeTokenCount(usageLine);
      if (payload.type === "thread_settings_applied") return applySettings(line);
      return decodeEvent(line);
  }
}

/** From its copy of its parent's history, a subagent takes only settings and the running total. */
function readParentRecord({ type }: Fields, line: RolloutLine): void {
  const { payload, state } = line;
  if (type === "turn_context") decodeTurnContext(silenced(line));
  else if (payload.type === "thread_settings_applied") applySettings(line);
  else if (payload.type === "token_count") decodeTokenCount(silenced(line));
  state.limits = undefined;
  state.lastCounts = undefined;
}

/** The same line, to change the state and give no events. */
function silenced(line: RolloutLine): RolloutLine {
  return { ...line, emit: IGNORE };
}

function decodeTurnContext({ payload, state, emit, time }: RolloutLine): void {
  state.model = asText(payload.model) || state.model;
  if (payload.service_tier !== undefined) state.tier = tierOf(payload.service_tier);
  const effort = asText(payload.effort) || undefined;
  const cwd = asText(payload.cwd) || undefined;
  emit({ type: "details", time, model: state.model, effort, cwd });
}

function applySettings({ payload, state }: RolloutLine): void {
  const { model, model_provider_id, service_tier } = asFields(payload.thread_settings);
  // A change of model holds from the next turn, whose context names it.
  state.model ||= asText(model);
  state.provider = asText(model_provider_id) || state.provider;
  state.tier = tierOf(service_tier);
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

/** Names the active node after each branch point up to `ordinal`, for later files to fork to. */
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
}
