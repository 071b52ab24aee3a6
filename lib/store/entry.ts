/** What the catalog knows of a session before any of its logs is read. */
import { join } from "@std/path";
import { storedPath } from "../base/disk/file_names.ts";
import { modifiedAt } from "../base/disk/read.ts";
import { ConflictError, type ErrorCode } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { DAY } from "../base/time.ts";
import type { Process } from "../events/types.ts";
import { folderName, OWN, OwnLog } from "../sources/logbook.ts";
import type { Discovery, Log } from "../sources/source.ts";
import { LOCAL, type Place } from "./places.ts";
import { inScopeOf } from "./scopes.ts";

/** What a session is known by. */
export interface Reference {
  readonly origin: string;
  readonly source: string;
  readonly id: string;
}

/** What namesakes share. They are one session only if their logs have the same first record too. */
export function keyOf({ source, id }: Pick<Reference, "source" | "id">): string {
  return `${source}:${id}`;
}

/** Like {@linkcode keyOf}, for sessions of several scopes. */
export function scopedKeyOf(entry: Reference): string {
  return inScopeOf(entry, keyOf(entry));
}

/** A log, and where it was found. */
export interface Sighting {
  log: Log;
  place: Place;
}

/** An agent that has started, and whose tool has no log of it yet. */
export interface Unprompted {
  cwd: string;
  since: string;
  /** It is left out if it could be that of another session. */
  process?: Process;
  /** Where its tool keeps its claim. */
  root?: string;
  /** Its tool does not tell its session, so its id is made from its process's. */
  isNameless?: boolean;
}

/** A session. It has at least one of the two logs. */
export interface Entry extends Reference {
  /** The log of the conversation. */
  log?: Log;
  /** What logbook keeps about another tool's session. */
  companion?: Log;
  /**
   * This store's journal without the lines of other machines' copies, if it has such copies. An
   * agent that waits here reads only this, so only a reply in it ends the wait.
   */
  readonly unmerged?: Log;
  /** The store that has its journal and its plan. Only this store's sessions can be written to. */
  readonly home: string;
  /** The origin of another machine's session, to which no process or folder of this one applies. */
  readonly machine?: string;
  /** The origin of the scope that it is in. Ids, parents and copies count only within that. */
  readonly scope?: string;
  /** Only the archive has the conversation now. */
  readonly archived?: boolean;
  /** Another session of the same source comes first under this id. */
  readonly shadowed?: boolean;
  /** Set if it was found by its process. Its companion need not exist. */
  readonly unprompted?: Unprompted;
  /** It is shadowed, and has no messages. */
  readonly isStub?: boolean;
  /** The conversation's log in every place that has it. */
  readonly sightings?: readonly Sighting[];
}

export function logsOf({ log, companion }: Entry): Log[] {
  return log && companion ? [log, companion] : [(log ?? companion)!];
}

/** The log that logbook writes for a session: its conversation, or else its companion. */
export function journalOf({ source, log, companion }: Entry): Log | undefined {
  return source === OWN ? log : companion;
}

export function pathOf(entry: Entry): string {
  return (entry.log ?? entry.companion)!.path;
}

export function journalIn(home: string, source: string, id: string, context?: Discovery): OwnLog {
  return new OwnLog(
    storedPath(join(home, "sessions"), folderName(source, id)),
    source,
    id,
    context,
  );
}

/** The entry for a journal in this store, whether or not that exists yet. */
export function ownEntry(
  { dir, scope }: { dir: string; scope?: string },
  source: string,
  id: string,
): Entry {
  const role = source === OWN ? "log" : "companion";
  const journal = { [role]: journalIn(dir, source, id) };
  return { origin: scope ?? LOCAL, machine: undefined, scope, source, id, home: dir, ...journal };
}

/** Refuses to act on another machine's session: only a copy is here, so a change would be lost. */
export function refuseOtherMachine(
  { machine, id }: Entry,
  action: string,
  code: ErrorCode = "other_machine",
): void {
  if (!machine) return;
  const cause = `only a copy of it is here, so do that on ${machine}`;
  throw new ConflictError(`Cannot ${action} session ${quote(id)}: ${cause}`, {
    code,
    subject: machine,
  });
}

/** The plan file of a session. Its journal names another where the usual one was taken. */
export function planPathOf({ home, id }: Entry, planFile?: string): string {
  const isUsable = planFile && /^[^/\\]+\.md$/.test(planFile);
  const name = isUsable ? planFile : `${encodeURIComponent(id)}.md`;
  return storedPath(join(home, "session_plans"), name);
}

/** Whether its files are where another tool writes them, so that their times are that tool's. */
export function isToolsOwn({ source, origin }: Entry): boolean {
  return source !== OWN && origin === LOCAL;
}

// No tool wrote logs before this. Packers that drop times date files to 1970 or 1980.
const FIRST_LOGS = Date.UTC(2020);

/** Goes by the times of its files. One that has no real time may be written at any. */
function lastWritten(entry: Entry): number {
  const times = logsOf(entry).flatMap(({ files }) =>
    files.length === 0 ? 0 : files.map(modifiedAt)
  );
  return times.reduce((last, at) => Math.max(last, at >= FIRST_LOGS ? at : Infinity), 0);
}

export function wasWrittenSince(entry: Entry, time: number): boolean {
  return lastWritten(entry) >= time;
}

/** A copy or a shared disk can leave a file's time a day behind its last record. */
export function latestByFiles(entry: Entry): number {
  return lastWritten(entry) + DAY;
}

export function mayHaveRecordsSince(entry: Entry, time: number): boolean {
  return latestByFiles(entry) >= time;
}
