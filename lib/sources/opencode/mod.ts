/** Where opencode keeps its sessions: in files, and in two generations of tables. */
import { basename, dirname, join, resolve } from "@std/path";
import { causeOf } from "../../base/errors.ts";
import { type Env, homeFolder, type Host } from "../../base/host.ts";
import { asFields, asText } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { listFolder, type Warn } from "../../disk/folders.ts";
import { stampIfReadable } from "../../disk/read.ts";
import type { Discovery, Log, LogPlace, Source } from "../source.ts";
import { copiesIn } from "./copy.ts";
import { Files } from "./files.ts";
import { Index } from "./layout.ts";
import { extractOf, SessionLog } from "./log.ts";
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
  program: { name: "opencode" },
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
};

/** A root is opencode's data folder, or one database. */
function roots(host: Host): string[] {
  const folders = homeFolder(host, "XDG_DATA_HOME", ".local", "share")
    .map((data) => join(data, "opencode"));
  const named = host.env.OPENCODE_DB;
  if (!named || named === ":memory:") return folders;
  const path = resolve(folders[0] ?? host.cwd, named);
  return dirname(path) === folders[0] && DATABASE.test(basename(path))
    ? folders
    : [...folders, path];
}

function variablesFor({ root, path, isDefault }: LogPlace): Env {
  if (path.endsWith(".json")) return isDefault ? {} : { XDG_DATA_HOME: dirname(root) };
  return isDefault && path === join(root, "opencode.db") ? {} : { OPENCODE_DB: path };
}

function databasesIn(root: string, warn: Warn): string[] {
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

/** An upgrade copies sessions to the new layout and leaves the old, so each is taken from one. */
function originalsIn(
  root: string,
  { warn, revise, copyOfDatabase }: Discovery,
): Map<string, Index> {
  const originals = new Map<string, Index>();
  const attempt = (path: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      warn({ path, message: `skipped: ${causeOf(error)}` });
    }
  };
  for (const path of databasesIn(root, warn)) {
    attempt(path, () => {
      const database = copyOfDatabase?.(path) ?? path;
      for (const index of tablesIn(database).map((tables) => new Index(tables, revise))) {
        for (const [id, { outline }] of index.marks) {
          const other = originals.get(id)?.marks.get(id)?.outline;
          if (!other || other.updated <= outline.updated) originals.set(id, index);
        }
      }
    });
  }
  attempt(root, () => {
    const files = new Files(join(root, "storage"), (id) => !originals.has(id), warn);
    if (files.ids().length === 0) return;
    const index = new Index(files, revise);
    for (const id of index.marks.keys()) originals.set(id, index);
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
  try {
    return id !== "" && !/\.(json|jsonl|gz|zst)$/.test(path) &&
      !tablesIn(path).some((tables) => tables.outline(id));
  } catch {
    return false;
  }
}
