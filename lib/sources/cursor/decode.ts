/**
 * Turns Cursor's records into events. They have no ids, so a message is named by a hash of itself
 * and all before it. Two versions of a transcript then share their start, and branch where they differ.
 */
import { hashMore, hashText } from "../../base/hash.ts";
import { asFields, asList, asText, type Fields, isTooDeep, toJson } from "../../base/json.ts";
import { spokenText, textBlocks, type ToolUse } from "../../events/content.ts";
import { thinking, toolUse } from "../../events/formats/blocks.ts";
import type { Block } from "../../events/types.ts";
import type { RecordContext } from "../decoder.ts";
import { interruption } from "../dialogs.ts";
import { isRepeat, type Seen } from "../repeats.ts";
import type { Emit } from "../source.ts";
import { foldersThatFit } from "./directory.ts";
import { promptIn } from "./prompts.ts";

export interface State {
  /** The name of the project's folder. */
  project: string;
  /** It is "" once the calls have shown that it cannot be told. */
  cwd?: string;
  /** The hash of the messages so far. */
  chain: number;
  /** The records of earlier versions, if there are any. */
  seen?: Seen;
  /** A later version has begun, and has so far only repeated the earlier ones. */
  isBehind?: boolean;
  /** Only prompts have a time. What follows one shares it, so that the order holds. */
  time: string;
}

/** Stands in for each result, so that no call stays open. It has no word for a search to find. */
const NOT_LOGGED = "[…]";
/** What Cursor leaves in the place of a model's reasoning. */
const HIDDEN_REASONING = "[REDACTED]";
const ABORTED = /^User aborted/i;

export function decode(fields: Fields, state: State, emit: Emit): string | void {
  if (fields.$version) {
    state.seen ??= { fingerprints: "" };
    state.isBehind ||= state.chain !== 0;
    state.chain = 0;
    return;
  }
  const before = state.chain;
  if (fields.type === "turn_ended") {
    // The next prompt may take this record away, so it is no part of the chain.
    const id = `e${idOf(before)}`;
    if (!state.seen || !isRepeat(state.seen, id, [])) endTurn(fields, id, state, emit);
    return;
  }
  if (fields.role !== "user" && fields.role !== "assistant") return;
  const { content } = asFields(fields.message);
  if (typeof content !== "string" && !Array.isArray(content)) return 'the message lacks "content"';
  state.chain = hashMore(
    before,
    hashText(fields.role + (isTooDeep(content) ? "" : toJson(content))),
  );
  const id = idOf(state.chain);
  if (state.seen && isRepeat(state.seen, id, [])) return;
  if (state.isBehind) {
    emit({ type: "fork", time: "", node: before ? `after-${idOf(before)}` : null });
  }
  state.isBehind = false;

  const record = { id, time: state.time, state, emit };
  const parts = typeof content === "string" ? textBlocks(content) : asList(content).map(asFields);
  if (fields.role === "user") decodePrompt(record, parts);
  else decodeReply(record, parts);
  if (state.seen) emit({ type: "link", time: "", id: `after-${id}` });
}

function idOf(hash: number): string {
  return hash.toString(16).padStart(14, "0");
}

function decodePrompt({ id, state, emit }: RecordContext<State>, parts: Fields[]): void {
  const sent = spokenText(parts.flatMap(({ text }) => textBlocks(asText(text))), "\n");
  const { role, text, time } = promptIn(sent);
  state.time = time || state.time;
  if (text) emit({ type: "message", time: state.time, id, role, content: textBlocks(text) });
}

function decodeReply({ id, time, state, emit }: RecordContext<State>, parts: Fields[]): void {
  const content = parts.flatMap((part, at) => blocksOf(part, `${id}-${at}`));
  if (content.length === 0) return emit({ type: "activity", time, phase: "open" });
  const calls = content.filter((block) => block.type === "tool_use");
  noteDirectory(calls, state, emit);
  emit({ type: "message", time, id, role: "assistant", content });
  if (calls.length === 0) return;
  const results = calls.map(({ id }): Block => (
    { type: "tool_result", tool_use_id: id, content: NOT_LOGGED }
  ));
  emit({ type: "message", time, id: `r${id}`, role: "tool_result", content: results });
  // The agent stops once it has shown a plan, and not every version logs the end of a turn.
  if (calls.at(-1)!.name === "CreatePlan") emit({ type: "activity", time, phase: "open" });
}

function noteDirectory(calls: ToolUse[], state: State, emit: Emit): void {
  if (state.cwd === "") return;
  const fits = foldersThatFit(calls, state.project);
  const cwd = fits.some(({ length }) => length > 1) ? "" : state.cwd ?? fits.flat().at(0);
  if (cwd !== state.cwd) emit({ type: "details", time: state.time, cwd });
  state.cwd = cwd;
}

function blocksOf({ type, text, name, input }: Fields, id: string): Block[] {
  if (type === "tool_use") return [toolUse(id, name, input)];
  if (type === "thinking") return [thinking(text)];
  let words = asText(text).trimEnd();
  while (words === HIDDEN_REASONING || words.endsWith(`\n${HIDDEN_REASONING}`)) {
    words = words.slice(0, -HIDDEN_REASONING.length).trimEnd();
  }
  return textBlocks(words);
}

function endTurn({ status, error }: Fields, id: string, { time }: State, emit: Emit): void {
  if (status === "aborted" || ABORTED.test(asText(error))) {
    emit(interruption(time));
  } else if (status === "error") {
    const content = textBlocks(asText(error) || "The turn failed");
    emit({ type: "message", time, id, role: "error", content });
  } else {
    emit({ type: "activity", time, phase: "open" });
  }
}
