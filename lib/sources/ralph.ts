/** ralph: planning sessions in a workspace, written by three programs in three dialects. */
import { join } from "@std/path";
import { upward } from "../base/host.ts";
import { asCount, asText, type Fields, isFields } from "../base/json.ts";
import { toUtc } from "../base/time.ts";
import { filesUnder, isReachable, listFolder, pathNamed } from "../disk/folders.ts";
import { textBlocks } from "../events/content.ts";
import { PLANNING_STATUSES } from "../events/types.ts";
import { keyword } from "../formats/blocks.ts";
import type { FileSource } from "./decoder.ts";
import { FileLog } from "./file_log.ts";
import type { Discovery, Emit, Log } from "./source.ts";

interface State {
  workspace: string;
  messages: number;
}

export const ralph: FileSource<State> = {
  kind: "ralph",
  roots: ({ cwd }) => [...upward(cwd)].filter((path) => isReachable(sessionsIn(path))).slice(0, 1),
  folders: (root) => [sessionsIn(root)],
  discover,
  decode: (record, state, emit) =>
    "prompt" in record ? decodeMetadata(record, state, emit) : decodeEntry(record, state, emit),
  lastLine: "read",
  belongings: (root, warn) => filesUnder(sessionsIn(root), 6, warn),
};

function discover(workspace: string, context: Discovery): Log[] {
  return listFolder(sessionsIn(workspace), context.warn).flatMap(({ name: id, path, isFolder }) => {
    const items = isFolder ? listFolder(path, context.warn) : [];
    const named = (name: string): string[] => [pathNamed(items, name) ?? []].flat();
    const [documents, lines] = [named("session.json"), named("conversation.jsonl")];
    if (documents.length + lines.length === 0) return [];
    const begin = () => ({ state: { workspace, messages: 0 } });
    return new FileLog(ralph, { id, documents, lines, folders: () => [path], begin }, context);
  });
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

  // `"TimedOut"`, `"timed_out"` and `{"WaitingForInput": {…}}` are all in use.
  const spelled = isFields(metadata.status) ? Object.keys(metadata.status)[0] : metadata.status;
  const word = keyword(spelled).replaceAll("_", "").replace(/^paused$/, "waitingforinput");
  emit({
    type: "planning_status",
    time: toUtc(metadata.updated_at ?? metadata.updatedAt),
    status: PLANNING_STATUSES.find((status) => status.replaceAll("_", "") === word) ?? "active",
  });
}

function decodeEntry(entry: Fields, state: State, emit: Emit): string | void {
  const { id, text } = entry;
  const type = keyword(entry.type);
  if (type !== "user_prompt" && type !== "user_response") return;
  if (typeof id !== "string" || typeof text !== "string") return 'the entry lacks "id" or "text"';
  const time = toUtc(entry.ts);
  const asking = type === "user_prompt";
  emit({ type: asking ? "question" : "answer", time, id, text, mirrored: true });
  const role = asking ? "assistant" : "user";
  const content = textBlocks(text);
  emit({ type: "message", time, id: `m${++state.messages}`, role, content, ends_turn: false });
}
