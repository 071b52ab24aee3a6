/**
 * pi is an extensible coding agent for the terminal. It keeps each session as one file of JSON
 * Lines, `sessions/--<directory>--/<time>_<id>.jsonl`. The first record is a header. Each later one
 * is an entry with an `id` and a `parentId`, so the entries form a tree.
 */
import { basename, dirname, join, resolve } from "@std/path";
import { filesUnder, type Item, listFolder, type Warn } from "../../base/disk/folders.ts";
import { recordsOf } from "../../base/disk/records.ts";
import { expandTilde, homeFolder, type Host, upward } from "../../base/host.ts";
import { asText } from "../../base/json.ts";
import { once } from "../../base/memoized.ts";
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import { readPluginCall } from "../plugin.ts";
import { settingsIn } from "../settings.ts";
import type { Discovery, Log } from "../source.ts";
import type { State } from "./decode.ts";
import { USAGE } from "./usage.ts";

const loadDecoder = once(() => import("./decode.ts"));

const SESSION_NAME = /^\d{4}-[\dT-]+Z_(.+)$/;
// A subagent's log is three folders below its parent's, and it may have subagents too.
const MAX_DEPTH = 10;

export const pi: FileSource<State> = {
  kind: "pi",
  roots,
  folders: (root) => [join(root, "sessions")],
  discover,
  program: {
    name: "pi",
    hidesArguments: true,
    promptHook: {},
    readHook: (payload) => readPluginCall("pi", payload),
  },
  decode: { load: loadDecoder },
  continues: ({ type }) => type !== "session",
  shapeFor: (depth) => depth === "usage" ? USAGE : undefined,
  belongings: logsIn,
  hasSubagents: true,
  resume: (id) => ["pi", "--session", id],
  start: (prompt) => ["pi", prompt],
  variablesFor: ({ root, path, isDefault }) =>
    isDefault && dirname(dirname(path)) === join(root, "sessions")
      ? {}
      : { PI_CODING_AGENT_SESSION_DIR: dirname(path) },
  sessionVariable: "PI_SESSION_ID",
  mcpClient: "pi",
  calls: { replace: ["edit"], write: ["write"], shell: ["bash"] },
  settings: async (context) => (await import("./settings.ts")).settings(context),
};

/** pi's own folder, and each folder that a variable or a setting has chosen for sessions. */
function roots(host: Host): string[] {
  const homes = homeFolder(host, "PI_CODING_AGENT_DIR", ".pi", "agent");
  const found = new Set(homes);
  const add = (path: string | undefined, relativeTo: string): void => {
    if (path) found.add(resolve(relativeTo, expandTilde(host.env, path)));
  };
  add(host.env.PI_CODING_AGENT_SESSION_DIR, host.cwd);
  for (const home of homes) add(sessionDirSetting(home), host.cwd);
  for (const folder of upward(host.cwd)) add(sessionDirSetting(join(folder, ".pi")), folder);
  return [...found];
}

function sessionDirSetting(folder: string): string {
  return asText(settingsIn(folder).sessionDir);
}

/** A root is pi's own folder, which also holds whole packages, or a folder of sessions. */
function logsIn(root: string, warn: Warn): Item[] {
  return listFolder(root, warn).flatMap((item) => {
    if (!item.isFolder) return [item];
    const holdsLogs = /^(sessions|--.*--)$/.test(item.name) || SESSION_NAME.test(item.name);
    return holdsLogs ? filesUnder(item.path, MAX_DEPTH, warn) : [];
  }).filter(({ name }) => name.endsWith(".jsonl"));
}

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const found: [id: string, path: string][] = [];
  const idsByFolder = new Map<string, string>();
  for (const log of logsIn(root, context.warn)) {
    const stem = log.name.slice(0, -".jsonl".length);
    const id = SESSION_NAME.exec(stem)?.[1] ?? await idInside(log);
    if (!id) continue;
    found.push([id, log.path]);
    idsByFolder.set(join(dirname(log.path), stem), id);
  }
  return found.map(([id, path]) => {
    const parent = parentOf(path, root, idsByFolder);
    const facts = parent ? { details: { parent } } : undefined;
    return new FileLog(pi, {
      id,
      lines: [path],
      facts,
      begin: async () => (await loadDecoder()).begin(),
    }, context);
  });
}

/** Extensions keep a subagent's log under a folder that has the name of its parent's log. */
function parentOf(path: string, root: string, ids: Map<string, string>): string | undefined {
  for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) {
    const id = ids.get(folder) ?? SESSION_NAME.exec(basename(folder))?.[1];
    if (id) return id;
  }
}

/** The id of a log that its user named. One that cannot be read is kept, to be reported later. */
async function idInside({ name, path }: Item): Promise<string> {
  try {
    for await (const first of recordsOf(path)) {
      return first.type === "session" ? asText(first.id) : "";
    }
    return "";
  } catch {
    return name.replace(/\.jsonl$/, "");
  }
}
