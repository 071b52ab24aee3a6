/**
 * opencode is an open-source coding agent for the terminal. It keeps no log, but records for each
 * session, message and part, which it changes in place. They are JSON files under `storage` before
 * 1.2, and rows in the SQLite file `opencode.db` since then, with other tables in 2.x.
 */
import { basename, dirname, join, resolve } from "@std/path";
import { listFolder, skippedFile, type Warn } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { type Env, homeFolder, type Host } from "../../base/host.ts";
import { asFields, asText } from "../../base/json.ts";
import { loadSqlite } from "../../base/platform/mod.ts";
import { quote } from "../../base/text.ts";
import { anyArgument } from "../program.ts";
import type { Discovery, Log, LogPlace, Source } from "../source.ts";
import { copiesIn } from "./copy.ts";
import { FileLayout } from "./files.ts";
import { readHook } from "./hook.ts";
import { extractOf, SessionLog } from "./log.ts";
import { SessionIndex } from "./session_index.ts";
import { tablesIn } from "./tables.ts";

// Builds that are not releases add their channel to the name.
const DATABASE = /^opencode.*\.db$/;
// An id becomes the name of a file in the archive.
const ID = /^[\w-]+$/;

export const opencode: Source = {
  kind: "opencode",
  roots,
  folders: (root) => [
    join(root, "storage", "session"),
    ...databasesIn(root, () => {}).map((path) => `${path}-wal`),
  ],
  discover,
  program: {
    name: "opencode",
    hasReadableLogs: () => !!loadSqlite(),
    headless: anyArgument(
      "completion acp mcp attach run debug providers auth agent upgrade uninstall serve web",
      "models stats export import github session plugin db",
    ),
    variable: "OPENCODE",
    promptHook: {},
    readHook,
  },
  belongings: () => [],
  extracts: (root, context) =>
    [...originalsIn(root, context)].map(([id, index]) => extractOf(id, index)),
  hasDeleted,
  changesInPlace: true,
  hasSubagents: true,
  resume: (id) => ["opencode", "--session", id],
  start: (prompt) => ["opencode", "--prompt", prompt],
  variablesFor,
  sessionVariable: "OPENCODE_SESSION_ID",
  mcpCaller: () => (meta) => asText(meta["ai.opencode/sessionID"]),
  mcpClient: "opencode",
  calls: {
    replace: ["edit", "multiedit"],
    write: ["write"],
    patch: ["patch", "apply_patch"],
    shell: ["bash"],
  },
  settings: async (context) => (await import("./settings.ts")).settings(context),
};

/** A root is opencode's data folder, or one database. */
function roots(host: Host): string[] {
  const folders = homeFolder(host, "XDG_DATA_HOME", ".local", "share")
    .map((data) => join(data, "opencode"));
  const named = host.env.OPENCODE_DB;
  if (!named || named === ":memory:") return folders;
  const path = resolve(folders[0] ?? host.cwd, named);
  const isFoundAnyway = dirname(path) === folders[0] && DATABASE.test(basename(path));
  return isFoundAnyway ? folders : [...folders, path];
}

function variablesFor({ root, path, isDefault }: LogPlace): Env {
  if (path.endsWith(".json")) return isDefault ? {} : { XDG_DATA_HOME: dirname(root) };
  return isDefault && path === join(root, "opencode.db") ? {} : { OPENCODE_DB: path };
}

function databasesIn(root: string, warn: Warn): string[] {
  // Only a file has a stamp, so this root is itself a database.
  if (stampIfReadable(root)) return [root];
  return listFolder(root, warn).map(({ path }) => path)
    .filter((path) => DATABASE.test(basename(path))).sort();
}

function discover(root: string, context: Discovery): Log[] {
  const { warn, archives } = context;
  const originals = originalsIn(root, context);
  const own = copiesIn(root, warn);
  const ids = new Set([...originals.keys(), ...own.keys()]);
  if (ids.size === 0) return [];
  const copies = [own, ...(archives?.() ?? []).map((archive) => copiesIn(archive, warn))];
  return [...ids].map((id) =>
    new SessionLog(opencode, id, originals.get(id), copies.flatMap((some) => some.get(id) ?? []))
  );
}

/** An upgrade leaves the old layout behind, so a session is read where it was last updated. */
function originalsIn(
  root: string,
  { warn, revise, copyOfDatabase }: Discovery,
): Map<string, SessionIndex> {
  const originals = new Map<string, SessionIndex>();
  const orWarn = (path: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      warn(skippedFile(path, error));
    }
  };
  for (const path of databasesIn(root, warn)) {
    orWarn(path, () => {
      const database = copyOfDatabase?.(path) ?? path;
      for (const index of tablesIn(database).map((tables) => new SessionIndex(tables, revise))) {
        for (const [id, { sessionStamp }] of index.entries) {
          const other = originals.get(id)?.entries.get(id)?.sessionStamp;
          if (!other || other.updated <= sessionStamp.updated) originals.set(id, index);
        }
      }
    });
  }
  orWarn(root, () => {
    const files = new FileLayout(join(root, "storage"), (id) => !originals.has(id), warn);
    if (files.ids().length === 0) return;
    const index = new SessionIndex(files, revise);
    for (const id of index.entries.keys()) originals.set(id, index);
  });
  for (const [id, { layout }] of originals) {
    if (ID.test(id)) continue;
    originals.delete(id);
    warn({ path: layout.pathOf(id), message: `skipped: ${quote(id)} is no session id` });
  }
  return originals;
}

function hasDeleted(path: string, cursor: unknown): boolean {
  const id = asText(asFields(cursor).opencodeSession);
  const isDatabase = !/\.(json|jsonl|gz|zst)$/.test(path);
  if (!id || !isDatabase) return false;
  try {
    return !tablesIn(path).some((tables) => tables.sessionStamp(id));
  } catch {
    return false;
  }
}
