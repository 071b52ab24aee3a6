/** logbook's own logs: the sessions of a store, and its companions to other tools' sessions. */
import { join, SEPARATOR } from "@std/path";
import { isOpenableName, plainName, storableName } from "../base/disk/file_names.ts";
import { filesUnder, listFolder } from "../base/disk/folders.ts";
import { defaultStoreDir } from "../base/host.ts";
import { isId } from "../base/ids.ts";
import { decodeEvent } from "../events/line.ts";
import type { FileSource } from "./decoder.ts";
import { FileLog } from "./file_log.ts";
import { offsetNear } from "./seek.ts";
import type { Discovery } from "./source.ts";
import { wasNeverAcknowledged } from "./torn.ts";

/** The source of logbook's own sessions. */
export const OWN = "logbook";
/** The store's folder for what hooks report of other tools' sessions. */
export const LIVE = "live";
const MAX_FOLDER_DEPTH = 8;

/** One of logbook's own logs. */
export class OwnLog extends FileLog<null> {
  /** `about` is the source of the session: logbook itself, unless the log is a companion. */
  constructor(folder: string, readonly about: string, id: string, context?: Discovery) {
    const lines = [`${folder}${SEPARATOR}events.jsonl`];
    super(logbook, { id, lines, begin: () => ({ state: null }) }, context);
  }

  /**
   * A cursor shortly before the events that follow `seq`, or nothing if that is the start. The
   * numbers of lines read from it count from there.
   */
  cursorNear(seq: number): unknown {
    const offset = offsetNear(this.path, seq);
    return offset > 0 ? this.cursorAt(offset, null) : undefined;
  }
}

/** The name of a log's folder. No id has an `@`, and other tools' ids may hold anything. */
export function folderName(about: string, id: string): string {
  return about === OWN ? id : `${encodeURIComponent(id).replace(/^\./, "%2E")}@${about}`;
}

export function ownLogs(store: string, context: Discovery): OwnLog[] {
  const logs: OwnLog[] = [];
  for (const { name, path, isFolder } of listFolder(join(store, "sessions"), context.warn)) {
    if (!isFolder) continue;
    if (!isOpenableName(name)) {
      const message = `skipped: Windows cannot open it, so rename it to ${storableName(name)}`;
      context.warn({ path, message });
      continue;
    }
    const session = parseFolderName(name);
    if (session) logs.push(new OwnLog(path, session.about, session.id, context));
  }
  return logs;
}

/** Undoes {@linkcode folderName}. Gives nothing for a folder that logbook did not name. */
function parseFolderName(name: string): { about: string; id: string } | undefined {
  const [storedId, about] = name.split("@");
  if (about === undefined) {
    const id = plainName(storedId);
    return isId(id) ? { about: OWN, id } : undefined;
  }
  try {
    return { about, id: decodeURIComponent(storedId) };
  } catch {
    return undefined;
  }
}

export const logbook: FileSource<null> = {
  kind: OWN,
  roots: (host) => [defaultStoreDir(host)],
  folders: (root) => [join(root, "sessions"), join(root, LIVE)],
  discover: ownLogs,
  belongings: (root, warn) =>
    ["sessions", "session_plans"].flatMap((name) =>
      filesUnder(join(root, name), MAX_FOLDER_DEPTH, warn)
    ),
  sessionVariable: "LOGBOOK_SESSION",
  resume: (id) => ["logbook", "session", "new", "--resume", "--id", id],
  excuses: wasNeverAcknowledged,

  decode(record, _, emit) {
    const event = decodeEvent(record);
    if (typeof event === "string") return event;
    emit(event);
  },
  // Anthropic's built-in tool. Those of OpenAI have the same names as in Codex.
  calls: { editor: ["str_replace_editor", "str_replace_based_edit_tool"] },
};
