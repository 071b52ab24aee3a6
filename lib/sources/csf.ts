/**
 * csf (candacelabs/csf) is a harness that runs coding agents unattended, each on one assignment.
 * It keeps a folder for each run: `run.json` describes the run, and `events.jsonl` mixes the
 * harness's own records with the agent's messages, which are in Anthropic's format.
 */
import { join } from "@std/path";
import { readDocument, readText } from "../base/disk/documents.ts";
import {
  filesUnder,
  type Item,
  listFolder,
  pathNamed,
  skippedFile,
  subfoldersOf,
  type Warn,
} from "../base/disk/folders.ts";
import { homeOf } from "../base/host.ts";
import { asCount, asFields, asList, asText, type Fields } from "../base/json.ts";
import { toUtc } from "../base/time.ts";
import { anthropicBlocks } from "../events/formats/anthropic.ts";
import { anthropicUsageEvents } from "../events/formats/anthropic_usage.ts";
import type { Block, Ending, EventOf, Role } from "../events/types.ts";
import { type FileSource, noteCheckout } from "./decoder.ts";
import { FileLog } from "./file_log.ts";
import type { Discovery, Emit, Facts, Log } from "./source.ts";

interface State {
  /** How many messages there have been. They have no ids, so they are numbered. */
  messages: number;
  /** The provider's id for the latest reply, which may span several records. */
  reply?: string;
  /** csf shows the first model that a run used. */
  model?: string;
  /** The branch that `run.json` names, and the one that has been told of. */
  runBranch: string;
  gitBranch?: string;
}

type Activity = Pick<EventOf<"activity">, "phase" | "kind" | "text">;

const ROUTES = "real_sessions.json";
const ARCHIVED_FILES = ["run.json", "events.jsonl", "queue.json", "ended", ROUTES];
const ENDINGS = new Map<string, Ending>([
  ["AGENT_SESSION_PHASE_CANCELED", "canceled"],
  ["AGENT_SESSION_PHASE_FAILED", "failed"],
]);
const ACTIONS = new Map<string, Activity>([
  ["submit", { text: "launched" }],
  ["send", { text: "message sent" }],
  ["cancel", { text: "cancel requested" }],
  ["ready", { kind: "merge", text: "pull request marked ready" }],
  ["merge_started", { kind: "merge", text: "merge started" }],
  ["merge", { kind: "merge", text: "pull request merged" }],
]);

export const csf: FileSource<State> = {
  kind: "csf",
  roots({ env }) {
    const home = homeOf(env);
    return home ? [join(home, ".local", "state", "csf", "harness")] : [];
  },
  folders: (root) => [root],
  discover,
  decode,
  lastLine: "leave",
  indexes: [ROUTES],
  belongings: (root, warn) =>
    filesUnder(root, 1, warn).filter(({ name }) => ARCHIVED_FILES.includes(name)),
};

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const { warn } = context;
  const conversations = await conversationsByAssignment(root, warn);
  const found: Log[] = [];
  for (const folder of subfoldersOf(root, warn)) {
    const items = listFolder(folder.path, warn);
    const runPath = pathNamed(items, "run.json");
    const eventsPath = pathNamed(items, "events.jsonl");
    let run = await readOrWarn(runPath, readDocument, warn);
    if (!run && eventsPath) run = await archivedRun(folder.name, context);
    if (!run) continue;

    const assignment = asText(run.assignment_id) || folder.name;
    const facts: Facts = {
      details: {
        assignment,
        agent: asText(run.agent_id),
        title: asText(run.pull_request_title),
        model: asText(run.model) || undefined,
        cwd: asText(run.worktree),
        base: asText(run.base_branch),
        conversation: asText(run.session_id) || conversations.get(assignment),
      },
      queued: await queueLength(items, warn),
      ended: await endingOf(items, warn),
    };
    // A run that has logged nothing yet is a session all the same.
    const files = eventsPath ? { lines: [eventsPath] } : { documents: [runPath!] };
    const runBranch = asText(run.branch);
    found.push(
      new FileLog(csf, {
        id: folder.name,
        ...files,
        folders: () => [folder.path],
        facts,
        variant: runBranch,
        begin: () => ({ state: { messages: 0, runBranch } }),
      }, context),
    );
  }
  return found;
}

/** csf can pass one conversation from assignment to assignment. Its `holder` is the latest. */
async function conversationsByAssignment(root: string, warn: Warn): Promise<Map<unknown, string>> {
  const path = pathNamed(listFolder(join(root, "routing"), warn), ROUTES);
  const routes = await readOrWarn(path, readDocument, warn) ?? {};
  return new Map(Object.entries(routes).map(([id, route]) => [asFields(route).holder, id]));
}

/** For events with no readable `run.json` beside them, as in the archive's replaced copies. */
async function archivedRun(folder: string, { archives }: Discovery): Promise<Fields | undefined> {
  for (const archive of archives?.() ?? []) {
    const run = await readDocument(join(archive, folder, "run.json.gz")).catch(() => undefined);
    if (run) return run;
  }
}

async function queueLength(items: Item[], warn: Warn): Promise<number> {
  const queue = await readOrWarn(pathNamed(items, "queue.json"), readDocument, warn);
  return asList(queue?.queued).length;
}

async function endingOf(items: Item[], warn: Warn): Promise<Ending | undefined> {
  const text = await readOrWarn(pathNamed(items, "ended"), readText, warn);
  return ENDINGS.get(asText(text).trim());
}

async function readOrWarn<T>(
  path: string | undefined,
  read: (path: string) => Promise<T>,
  warn: Warn,
): Promise<T | undefined> {
  if (!path) return undefined;
  try {
    return await read(path);
  } catch (error) {
    warn(skippedFile(path, error));
  }
}

function decode(record: Fields, state: State, emit: Emit): void {
  noteCheckout(state, state.runBranch, emit);
  const time = toUtc(record.time);
  const turn = asCount(record.turn);
  const error = asText(record.error);
  const activity = activityOf(record, turn, error !== "");
  emit({ type: "activity", time, turn, marks_turns: true, kind: "turn", ...activity });

  const message = asFields(asFields(record.event).message);
  if (record.event_type === "assistant") decodeReply(message, state, time, emit);
  if (record.event_type === "user") {
    const content = anthropicBlocks(message.content);
    emit({ type: "message", time, id: nextId(state), role: roleOf(record, content), content });
  }
  if (error) emit({ type: "error", time, message: error });
}

function activityOf(record: Fields, turn: number, failed: boolean): Activity | undefined {
  switch (record.event_type) {
    case "harness_run_started":
      return { phase: "open", text: "session started" };
    case "harness_run_resumed":
      return { phase: "open", text: "run resumed" };
    case "harness_turn_requested":
      return { phase: "running", text: `turn ${turn}` };
    case "harness_background_result":
      return { phase: "running", text: asText(record.msg) };
    case "harness_turn_resumed":
      // It is written after its turn has finished, so it says nothing of the phase.
      return { text: asText(record.msg) };
    case "harness_run_finished":
      return failed ? { phase: "failed" } : { phase: "open", text: `turn ${turn} done` };
    case "harness_session_suspended":
      return { phase: "open", text: "suspended: idle" };
    case "harness_session_resumed":
      return { phase: "open", text: "resumed" };
    case "harness_session_closed":
      return { phase: "closed", text: "session closed" };
    case "session_gate_decision": {
      // A gate is a check by which the harness allows or denies something that the agent does.
      const reason = asText(record.reason) && `: ${asText(record.reason)}`;
      return { kind: "gate", text: `${asText(record.gate)} ${asText(record.decision)}${reason}` };
    }
    case "harness_control_action": {
      if (failed) return undefined;
      const action = asText(record.action);
      return ACTIONS.get(action) ?? { text: `control action: ${action}` };
    }
  }
}

/** Only what the harness sent to the agent is a prompt. The rest is the agent's own doing. */
function roleOf({ direction }: Fields, content: Block[]): Role {
  if (direction === "in") return "user";
  return content.some((block) => block.type === "tool_result") ? "tool_result" : "system";
}

function decodeReply(message: Fields, state: State, time: string, emit: Emit): void {
  const reply = asText(message.id);
  state.model ||= asText(message.model);
  emit({
    type: "message",
    time,
    id: nextId(state),
    role: "assistant",
    content: anthropicBlocks(message.content),
    model: state.model,
    continues: reply !== "" && reply === state.reply,
    ends_turn: message.stop_reason === "end_turn",
  });
  state.reply = reply;
  for (const usage of anthropicUsageEvents(message, time)) emit(usage);
}

function nextId(state: State): string {
  state.messages++;
  return `m${state.messages}`;
}
