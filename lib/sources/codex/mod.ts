/**
 * Codex is OpenAI's coding agent. It calls a session a thread, and keeps it in one or more files of
 * JSON Lines called rollouts, under `sessions/YYYY/MM/DD`. A rollout has most things twice: as an
 * item, which is what the model saw, and as an event, which is what the user saw.
 */
import { join } from "@std/path";
import {
  filesUnder,
  type Item,
  listFolder,
  pathNamed,
  skippedFile,
  type Warn,
} from "../../base/disk/folders.ts";
import { lastChanged } from "../../base/disk/read.ts";
import { recordsOf } from "../../base/disk/records.ts";
import { homeFolder } from "../../base/host.ts";
import { asText, type Fields } from "../../base/json.ts";
import { once } from "../../base/memoized.ts";
import { compare } from "../../base/text.ts";
import { DAY } from "../../base/time.ts";
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import { dialogIn } from "../permission_hook.ts";
import { anyArgument } from "../program.ts";
import type { SetupContext } from "../settings.ts";
import type { Discovery, Facts, Log } from "../source.ts";
import { type Rollout, traceHistory } from "./history.ts";
import { OUTLINE, USAGE } from "./shapes.ts";
import type { State } from "./state.ts";

const loadDecoder = once(() => import("./decode.ts"));

/** `rollout-<time>-<thread>.jsonl`. A thread's later files have `_<id>` after the thread. */
const ROLLOUT = /^rollout-(?:\d{4}-\d\d-\d\d(?:T\d\d-\d\d-\d\d)?-)?([^_]+)(?:_(.+))?\.jsonl$/;
const LOCKS = "thread-writer-locks";
const TITLES = "session_index.jsonl";

export const codex: FileSource<State> = {
  kind: "codex",
  roots: (host) => homeFolder(host, "CODEX_HOME", ".codex"),
  folders: (root) => [...sessionFolders(root), join(root, LOCKS)],
  discover,
  program: {
    name: "codex",
    holdsLog: true,
    headless: anyArgument(
      "agents exec e review login logout mcp mcp-server plugin app app-server remote-control",
      "completion update doctor sandbox debug apply queue archive delete migrate-rollouts",
      "migrate-nfs-db unarchive cloud exec-server features help",
    ),
    // A proxy to the daemon is no terminal either.
    daemon: / app-server (daemon|proxy|.*--listen (unix|ws))/,
    planQuestion: "Implement this plan?",
    readHook(payload) {
      const { transcript_path: path, turn_id, agent_id } = payload;
      const isOurs = /(^|[\\/])rollout-[^\\/]+$/.test(asText(path)) ||
        (path === null && turn_id !== undefined);
      // A subagent has a dialog of its own.
      return isOurs ? { ...dialogIn(payload), session: asText(agent_id) } : undefined;
    },
  },
  decode: { load: loadDecoder },
  // The header of the oldest logs has no type.
  continues: ({ type }) => type !== undefined && type !== "session_meta",
  shapeFor: (depth) => depth === "usage" ? USAGE : OUTLINE,
  indexes: [TITLES],
  belongings: (root, warn) => [
    ...logsIn(root, warn),
    ...listFolder(root, warn).filter(({ name }) => name === TITLES),
  ],
  hasSubagents: true,
  resume: (id) => ["codex", "resume", id],
  start: (prompt) => ["codex", prompt],
  variablesFor: ({ root, isDefault }) => isDefault ? {} : { CODEX_HOME: root },
  sessionVariable: "CODEX_THREAD_ID",
  mcpCaller: () => (meta) => asText(meta.threadId),
  modelAliases: {
    "codex-auto-review": [{ model: "gpt-5.4" }, { model: "gpt-5.6-luna", since: "2026-07-30" }],
    "gpt-reserve": [{ model: "gpt-5.6-luna" }],
  },
  calls: {
    patch: ["apply_patch", "applypatch"],
    shell: ["shell", "shell_command", "exec_command", "local_shell", "container.exec"],
    script: ["exec"],
  },
  planTag: "proposed_plan",
  settings: ({ folder, server, line }) => [{
    path: join(folder("CODEX_HOME", ".codex"), "config.toml"),
    entries: [server({ default_tools_approval_mode: "approve" }, "mcp_servers")],
  }, {
    firstEntries: ["hooks.PermissionRequest: hook timeout=5"],
    path: join(folder("CODEX_HOME", ".codex"), "hooks.json"),
    note: "Codex asks at its next start whether to trust the hooks, which pass its dialogs on",
    entries: [{
      kind: "hooks",
      key: ["hooks"],
      value: {
        PermissionRequest: [{ hooks: [dialogHook(line)] }],
        PreToolUse: [{ matcher: "request_user_input", hooks: [dialogHook(line)] }],
      },
    }],
  }],
};

/** Codex hides its dialog while a hook runs, unless that is `async`. */
function dialogHook(line: SetupContext["line"]): Fields {
  const timeout = DAY / 1000;
  return { type: "command", command: line("hook", "--background"), async: true, timeout };
}

function sessionFolders(root: string): string[] {
  return [join(root, "sessions"), join(root, "archived_sessions")];
}

function logsIn(root: string, warn: Warn): Item[] {
  return sessionFolders(root).flatMap((folder) => filesUnder(folder, 3, warn))
    .filter(({ name }) => ROLLOUT.test(name));
}

/** The rollouts by id. Codex moves files, so the archive can hold one in two places. */
function rolloutsIn(root: string, warn: Warn): Map<string, Rollout> {
  const rollouts = new Map<string, Rollout>();
  for (const { name, path } of logsIn(root, warn)) {
    const [, thread, id = thread] = ROLLOUT.exec(name)!;
    const paths = [...rollouts.get(id)?.paths ?? [], path];
    rollouts.set(id, { thread, id, path: paths.reduce(lastChanged), paths });
  }
  return rollouts;
}

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const { warn, archives } = context;
  const present = rolloutsIn(root, warn);
  if (present.size === 0) return [];
  // Of two entries with one id a map keeps the later, so the likeliest place comes last.
  const archived = (archives?.() ?? []).toReversed().map((archive) => rolloutsIn(archive, warn));
  const rollouts = new Map([...archived, present].flatMap((some) => [...some]));
  const titles = await readTitles(root, warn);
  const locks = new Set(listFolder(join(root, LOCKS), warn).map(({ name }) => name));
  const factsOf = (id: string): Facts | undefined => {
    const details = titles.has(id) ? { name: titles.get(id) } : undefined;
    const locked = locks.has(`${id}.lock`);
    return details || locked ? { details, locked } : undefined;
  };
  const threads = [...Map.groupBy(oldestFirst(rollouts.values()), ({ thread }) => thread)]
    .filter(([, own]) => own.some(({ id }) => present.has(id)));
  return threads.map(([id, own]) =>
    new FileLog(codex, {
      id,
      lines: own.map(({ path }) => path),
      duplicates: own.flatMap(({ path, paths }) => paths.filter((other) => other !== path)),
      facts: factsOf(id),
      locate: (name) => rollouts.get(name)?.path,
      begin: async (versionsOf, locate) =>
        (await loadDecoder()).begin(await traceHistory(own, locate, versionsOf)),
    }, context)
  );
}

/** The time in a file's name is local, and can run backwards. The ids begin with UTC time. */
function oldestFirst(rollouts: Iterable<Rollout>): Rollout[] {
  const sortKey = ({ thread, id }: Rollout): string => id === thread ? "" : id;
  return [...rollouts].sort((a, b) => compare(sortKey(a), sortKey(b)));
}

async function readTitles(root: string, warn: Warn): Promise<Map<string, string>> {
  const titles = new Map<string, string>();
  const path = pathNamed(listFolder(root, warn), TITLES);
  if (!path) return titles;
  try {
    for await (const { id, thread_name } of recordsOf(path)) {
      titles.set(asText(id), asText(thread_name));
    }
  } catch (error) {
    warn(skippedFile(path, error));
  }
  return titles;
}
