/**
 * Copilot CLI is GitHub's coding agent. It keeps a folder for each session under `session-state`.
 * There, `events.jsonl` has a record for each event, with a `type` such as `assistant.message` and
 * its `data`, and `workspace.yaml` has the title. A subagent's records are in its parent's file.
 *
 * Totals that an older version logs only at its exit count at that time and for the parent,
 * whichever agent spent them. So a run that is open, was killed or was left with `/new` shows only
 * its output. The earliest versions log no tokens at all.
 */
import { join } from "@std/path";
import {
  filesUnder,
  type Item,
  listFolder,
  pathNamed,
  type Warn,
} from "../../base/disk/folders.ts";
import { homeFolder } from "../../base/host.ts";
import { once } from "../../base/memoized.ts";
import type { FileSource } from "../decoder.ts";
import { anyArgument } from "../program.ts";
import type { Discovery, Log } from "../source.ts";
import { SessionLog } from "./logs.ts";
import { isRewind, ownerOf } from "./records.ts";
import { canSkip, shapeFor } from "./shapes.ts";
import type { State } from "./state.ts";
import { claimsAmong, readWorkspace } from "./workspace.ts";

const loadDecoder = once(() => import("./decode.ts"));

const SESSIONS = "session-state";
const LOG = "events.jsonl";
const WORKSPACE = "workspace.yaml";
/** How far down `archive` looks in a session's `files` folder. */
const MAX_DEPTH = 3;

export const copilot: FileSource<State> = {
  kind: "copilot",
  roots: (host) => homeFolder(host, "COPILOT_HOME", ".copilot"),
  folders: (root) => [join(root, SESSIONS)],
  discover,
  program: {
    name: "copilot",
    alwaysClaims: true,
    headless: anyArgument(
      "app login help init config update version workflow sessions memories plugin mcp skill",
      "instruction lsp sandbox completion -p --prompt --acp --server --headless",
    ),
  },
  decode: { load: loadDecoder },
  continues: ({ type }) => type !== "session.start",
  isRewind,
  belongsElsewhere: (record, { agent }) => ownerOf(record) !== agent,
  shapeFor,
  canSkip,
  belongings,
  hasSubagents: true,
  resume: (id) => ["copilot", `--resume=${id}`],
  start: (prompt) => ["copilot", "--interactive", prompt],
  variablesFor: ({ root, isDefault }) => isDefault ? {} : { COPILOT_HOME: root },
  sessionVariable: "COPILOT_AGENT_SESSION_ID",
  mcpCaller: ({ env }) => () => env.COPILOT_AGENT_SESSION_ID,
  calls: {
    replace: ["edit", "str_replace"],
    write: ["create"],
    patch: ["apply_patch"],
    shell: ["bash"],
  },
  settings: ({ folder, server }) => [{
    path: join(folder("COPILOT_HOME", ".copilot"), "mcp-config.json"),
    note: "Copilot has no setting that allows tools in every project. " +
      "To skip its question, start it as `copilot --allow-tool logbook`",
    entries: [{
      kind: "server",
      key: ["mcpServers", "logbook"],
      value: { type: "local", ...server().value, tools: ["*"] },
    }],
  }],
};

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const found: Log[] = [];
  for (const item of listFolder(join(root, SESSIONS), context.warn)) {
    if (isFlatLog(item)) {
      const id = item.name.slice(0, -".jsonl".length);
      found.push(new SessionLog(copilot, { id, path: item.path }, context));
    }
    const items = item.isFolder ? listFolder(item.path, context.warn) : [];
    const path = pathNamed(items, LOG);
    if (!path) continue;
    const workspace = await readWorkspace(pathNamed(items, WORKSPACE));
    const claims = claimsAmong(items);
    const session = { id: item.name, path, folder: item.path, claims, ...workspace };
    found.push(new SessionLog(copilot, session, context));
  }
  return found;
}

/** Early versions kept a session in one file, with no folder. */
function isFlatLog({ name, isFolder }: Item): boolean {
  return !isFolder && name.endsWith(".jsonl");
}

function belongings(root: string, warn: Warn): Item[] {
  return listFolder(join(root, SESSIONS), warn).flatMap((session) => {
    if (session.isFolder) return belongingsIn(session.path, warn);
    return isFlatLog(session) ? [session] : [];
  });
}

/** Locks, scratch databases and snapshots of the project's files are left out. */
function belongingsIn(folder: string, warn: Warn): Item[] {
  const items = listFolder(folder, warn);
  if (!pathNamed(items, LOG)) return [];
  return items.flatMap((item) => {
    if (item.isFolder) return item.name === "files" ? filesUnder(item.path, MAX_DEPTH, warn) : [];
    return [LOG, WORKSPACE, "plan.md"].includes(item.name) ? [item] : [];
  });
}
