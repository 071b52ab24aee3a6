/** pi: one file for each session, holding a tree of entries. */
import { basename, dirname, join, resolve } from "@std/path";
import { expandTilde, homeFolder, type Host } from "../../base/host.ts";
import { asFields, asText, parseJson } from "../../base/json.ts";
import { smallText } from "../../disk/documents.ts";
import { filesUnder, type Item, listFolder, type Warn } from "../../disk/folders.ts";
import { recordsOf } from "../../disk/records.ts";
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import type { Discovery, Log } from "../source.ts";
import { begin, decode, type State } from "./decode.ts";
import { USAGE } from "./usage.ts";

const SESSION_NAME = /^\d{4}-[\dT-]+Z_(.+)$/;
// A subagent's log is three folders below its parent's, and it may have subagents too.
const MAX_DEPTH = 10;

export const pi: FileSource<State> = {
  kind: "pi",
  roots,
  folders: (root) => [join(root, "sessions")],
  discover,
  program: { name: "pi" },
  decode,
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
};

function roots(host: Host): string[] {
  const homes = homeFolder(host, "PI_CODING_AGENT_DIR", ".pi", "agent");
  const from = (folder: string, path: string | undefined): string[] =>
    path ? [resolve(folder, expandTilde(host.env, path))] : [];
  const chosen = [
    ...from(host.cwd, host.env.PI_CODING_AGENT_SESSION_DIR),
    ...homes.flatMap((home) => from(host.cwd, sessionDirSetting(home))),
    ...foldersUp(host.cwd).flatMap((folder) =>
      from(folder, sessionDirSetting(join(folder, ".pi")))
    ),
  ];
  return [...new Set([...homes, ...chosen])];
}

function foldersUp(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUp(dirname(folder))];
}

function sessionDirSetting(home: string): string {
  try {
    return asText(asFields(parseJson(smallText(join(home, "settings.json")))).sessionDir);
  } catch {
    return "";
  }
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
    return new FileLog(pi, { id, lines: [path], facts, begin }, context);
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
