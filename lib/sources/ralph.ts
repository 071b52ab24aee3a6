/**
 * ralph (mikeyobrien/ralph-orchestrator) runs an agent in a loop until a task is done. In a
 * planning session, the agent first asks a person questions. Each such session is a folder in the
 * project: `session.json` has its prompt and status, and `conversation.jsonl` its questions and
 * answers. Three of ralph's programs write `session.json`, and each spells it differently.
 */
import { join } from "@std/path";
import { filesUnder, isReachable, listFolder, pathNamed } from "../base/disk/folders.ts";
import { upward } from "../base/host.ts";
import { asCount, asText, type Fields, isFields } from "../base/json.ts";
import { toUtc } from "../base/time.ts";
import { textBlocks } from "../events/content.ts";
import { keyword } from "../events/formats/blocks.ts";
import { type EventOf, PLANNING_STATUSES } from "../events/types.ts";
import type { FileSource } from "./decoder.ts";
import { FileLog } from "./file_log.ts";
import type { Discovery, Emit, Log } from "./source.ts";

interface State {
  workspace: string;
  /** A question and its answer share an id, so messages are numbered by this count. */
  messages: number;
}

/** How far down `archive` looks. A session's `artifacts` folder may have folders of its own. */
const MAX_DEPTH = 6;

export const ralph: FileSource<State> = {
  kind: "ralph",
  roots({ cwd }) {
    const workspace = [...upward(cwd)].find((folder) => isReachable(sessionsIn(folder)));
    return workspace ? [workspace] : [];
  },
  folders: (root) => [sessionsIn(root)],
  discover,
  decode: (record, state, emit) =>
    "prompt" in record ? decodeMetadata(record, state, emit) : decodeEntry(record, state, emit),
  lastLine: "read",
  belongings: (root, warn) => filesUnder(sessionsIn(root), MAX_DEPTH, warn),
};

function discover(workspace: string, context: Discovery): Log[] {
  const found: Log[] = [];
  for (const { name: id, path, isFolder } of listFolder(sessionsIn(workspace), context.warn)) {
    if (!isFolder) continue;
    const items = listFolder(path, context.warn);
    const metadata = pathNamed(items, "session.json");
    const conversation = pathNamed(items, "conversation.jsonl");
    if (!metadata && !conversation) continue;
    found.push(
      new FileLog(ralph, {
        id,
        documents: metadata ? [metadata] : [],
        lines: conversation ? [conversation] : [],
        folders: () => [path],
        begin: () => ({ state: { workspace, messages: 0 } }),
      }, context),
    );
  }
  return found;
}

function sessionsIn(workspace: string): string {
  return join(workspace, ".ralph", "planning-sessions");
}

function decodeMetadata(metadata: Fields, state: State, emit: Emit): void {
  const time = toUtc(metadata.created_at ?? metadata.createdAt);
  const prompt = asText(metadata.prompt);
  const config = typeof metadata.config === "string" ? metadata.config : undefined;
  emit({ type: "details", time, cwd: state.workspace });
  emit({ type: "activity", time, marks_turns: true });
  emit({
    type: "planning",
    time,
    prompt,
    config,
    iterations: asCount(metadata.iterations),
    mirrored: true,
  });
  emit({ type: "message", time, id: "prompt", role: "user", content: textBlocks(prompt) });
  const updated = toUtc(metadata.updated_at ?? metadata.updatedAt);
  emit({ type: "planning_status", time: updated, status: statusFrom(metadata.status) });
}

/** `"TimedOut"`, `"timed_out"` and `{"WaitingForInput": {…}}` are all in use. */
function statusFrom(given: unknown): EventOf<"planning_status">["status"] {
  const name = isFields(given) ? Object.keys(given)[0] : given;
  const word = keyword(name).replaceAll("_", "");
  if (word === "paused") return "waiting_for_input";
  return PLANNING_STATUSES.find((status) => status.replaceAll("_", "") === word) ?? "active";
}

function decodeEntry(entry: Fields, state: State, emit: Emit): string | void {
  const { id, text } = entry;
  const type = keyword(entry.type);
  if (type !== "user_prompt" && type !== "user_response") return;
  if (typeof id !== "string" || typeof text !== "string") return 'the entry lacks "id" or "text"';
  const time = toUtc(entry.ts);
  // A `user_prompt` is a prompt for the user: the agent's question.
  const isQuestion = type === "user_prompt";
  emit({ type: isQuestion ? "question" : "answer", time, id, text, mirrored: true });
  state.messages++;
  emit({
    type: "message",
    time,
    id: `m${state.messages}`,
    role: isQuestion ? "assistant" : "user",
    content: textBlocks(text),
    ends_turn: false,
  });
}
