/**
 * opencode is an open-source coding agent for the terminal. It keeps no log, but records for each
 * session, message and part, which it changes in place. They are JSON files under `storage` before
 * 1.2, and rows in the SQLite file `opencode.db` since then, with other tables in 2.x.
 */
import { basename, dirname, join, resolve } from "@std/path";
import { attempt } from "../../base/errors.ts";
import { type Env, homeFolder, type Host } from "../../base/host.ts";
import { asFields, asText } from "../../base/json.ts";
import { fs, loadSqlite } from "../../base/platform/mod.ts";
import { anyArgument } from "../program.ts";
import type { LogPlace, Source } from "../source.ts";
import { readHook } from "./hook.ts";
import { DATABASE, databasesIn, tablesIn } from "./tables.ts";

export const opencode: Source = {
  kind: "opencode",
  roots,
  folders: (root) => [
    join(root, "storage", "session"),
    ...databasesIn(root, () => {}).map((path) => `${path}-wal`),
  ],
  discover: async (root, context) =>
    isAbsent(root) ? [] : (await import("./discover.ts")).discover(opencode, root, context),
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
  extracts: async (root, context) => (await import("./discover.ts")).extracts(root, context),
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

/** A root that cannot be looked at is not absent, so that reading it warns. */
function isAbsent(root: string): boolean {
  return attempt(() => fs.exists(root)) === false;
}

function variablesFor({ root, path, isDefault }: LogPlace): Env {
  if (path.endsWith(".json")) return isDefault ? {} : { XDG_DATA_HOME: dirname(root) };
  return isDefault && path === join(root, "opencode.db") ? {} : { OPENCODE_DB: path };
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
