/** What a source, and each log that it finds, has to offer to the rest of the code. */
import type { Item, Warn, Warning } from "../base/disk/folders.ts";
import type { Chunks } from "../base/disk/read.ts";
import type { LineOffset } from "../base/disk/records.ts";
import type { Env, Host } from "../base/host.ts";
import type { Fields } from "../base/json.ts";
import type { Details, Ending, Event } from "../events/types.ts";
import type { CallKind } from "./edits/types.ts";
import type { Claim, Program } from "./program.ts";
import type { SettingsFile, SetupContext } from "./settings.ts";

/** How much of each record a fold needs: all, all but tools' input and output, or only tokens. */
export type Depth = "full" | "outline" | "usage";

export type Emit = (event: Event) => void;

/** One tool's way of keeping sessions. */
export interface Source {
  readonly kind: string;
  /** Where the tool keeps its files on this machine. */
  roots(host: Host): string[];
  /** The folders under a root in which sessions appear and grow. */
  folders(root: string): string[];
  /** Finds the sessions under a root, reading as little as it can. */
  discover(root: string, context: Discovery): Log[] | Promise<Log[]>;
  /** The files that `archive` copies. */
  belongings(root: string, warn: Warn): Item[];
  /** The belongings that lie apart from the sessions that use them. */
  readonly sharedFiles?: SharedFiles;
  /** The names of the belongings that tell of all its sessions, such as a list of titles. */
  readonly indexes?: readonly string[];
  /** The sessions that `archive` writes out, since they have no file that it could copy. */
  extracts?(root: string, context: Discovery): Promise<Extract[]>;
  /** For a file that holds many sessions: whether the one with this cursor was deleted. */
  hasDeleted?(path: string, cursor: unknown): boolean;
  /** Its records change after they were written, so events can change their numbers. */
  readonly changesInPlace?: boolean;
  /** For sessions that are rewritten whole: whether `later` has all the messages of `earlier`. */
  supersedes?(later: Fields, earlier: Fields): boolean;
  /** For a tool that cuts its log at a rewind: whether this is the record that it then adds. */
  readonly isRewind?: (record: Fields) => boolean;
  /** A subagent has a session of its own, which names its parent. */
  readonly hasSubagents?: boolean;
  /** False if a log's name or place shows that it is no subagent of the session with this id. */
  mayBeSubagentOf?(log: Log, parent: string): boolean;
  /** Its records have no ids to merge a log's versions by, so its decoder gets `eachVersion`. */
  readonly lacksIds?: boolean;
  /** Its logs never have token counts. */
  readonly lacksTokens?: boolean;
  /** Its replies have no times, so only a log's file tells when it was last active. */
  readonly lacksTimes?: boolean;
  /** Whether the tool, and no person, began a session, judged by the start of its only prompt. */
  isWarmUp?(id: string, prompt: string): boolean;
  /** The command that resumes a session in its own tool. */
  resume?(id: string, log?: Log): string[];
  /** The command that starts the tool for a person, with a first prompt. */
  start?(prompt: string): string[];
  /** The variables that the tool needs in order to find this log. */
  variablesFor?(log: LogPlace): Env;
  /** How to recognise the tool's processes. */
  readonly program?: Program;
  /** The variable in which the tool tells the commands that it runs their session. */
  readonly sessionVariable?: string;
  /** Called when an MCP server starts. Gives a look-up of the session that a call comes from. */
  mcpCaller?(host: Host): (meta: Fields) => string | undefined | Promise<string | undefined>;
  /** Its name as an MCP client, if a call's session may have to be found by searching its logs. */
  readonly mcpClient?: string;
  /** Second names for logbook's MCP tools, which a server offers too if this variable is set. */
  readonly mcpAliases?: { variable: string; names: Record<string, string> };
  /** Its own calls for plans and questions, if a hook brings their dialogs to the inbox. */
  readonly ownDialogs?: OwnDialogs;
  /** The names, in lower case, of its calls that can edit files. They hold in any session. */
  readonly calls?: Partial<Record<CallKind, string[]>>;
  /** The tag in which its replies wrap a plan. This too holds in any session. */
  readonly planTag?: string;
  /** The call that puts a plan before its user, and fails if they reject it. In any session. */
  readonly planCall?: string;
  /** Its own names for models, with what each has stood for, oldest first. They hold anywhere. */
  readonly modelAliases?: Record<string, readonly AliasedModel[]>;
  /** The files that `setup` changes. */
  settings?(context: SetupContext): SettingsFile[] | Promise<SettingsFile[]>;
}

export interface OwnDialogs {
  /** The tool's name as an MCP client. The server leaves it to these calls. */
  mcpClient: string;
  plan: string;
  question: string;
  /** The approval of a plan can also let it edit files without asking. */
  canAcceptEdits: boolean;
}

/** The model behind a tool's own name, from the day `since` if another came before it. */
export interface AliasedModel {
  model: string;
  since?: string;
}

/** Files of which only a log can tell whether it uses them. Several sessions may use one. */
export interface SharedFiles {
  /** Those under a root, each with the name by which logs know it. */
  under(root: string): { name: string; path: string }[];
  /** The names that a log has used, up to this cursor. */
  usedBy(cursor: unknown): readonly string[];
}

export interface LogPlace {
  root: string;
  path: string;
  /** This is the tool's default root, and no variable is set that names another. */
  isDefault: boolean;
}

/** What a source is given while it looks for sessions. */
export interface Discovery {
  readonly warn: Warn;
  /** Where copies of this root's files may be, the likeliest first. Some may be only there. */
  readonly archives?: () => string[];
  /** The root is itself a part of the archive. */
  readonly archived?: boolean;
  /** Other versions of a file, oldest first. It is filled in once all roots have been seen. */
  readonly copies?: ReadonlyMap<string, readonly string[]>;
  readonly revise?: Revise;
  /** Set where opening a database must leave no trace. It gives the file to open instead. */
  readonly copyOfDatabase?: (path: string) => string;
}

/** Keeps a value, which must survive JSON, for the next discovery. It may be lost at any time. */
export type Revise = <T>(name: string, update: (earlier: T | undefined) => T) => void;

/** A session as `archive` takes it out of a database, or out of many files. */
export interface Extract {
  /** The file to name to a person. */
  readonly path: string;
  /** Its copy's path under the archive, without `.gz`. */
  readonly name: string;
  /** About how many bytes it has. */
  readonly size: number;
  /** Whether that copy is up to date. */
  isIn(copy: string): Promise<boolean>;
  /**
   * The next copy, with all that can be read of the last one. `holdsCopy` is false if that is not
   * all of it. Nothing if the session is gone.
   */
  content(
    copy: string | undefined,
    warn: Warn,
  ): Promise<{ lines: Iterable<Uint8Array>; holdsCopy: boolean } | undefined>;
}

/** One session's log, as a source found it. `FileLog` makes one of JSON Lines and documents. */
export interface Log {
  readonly source: Source;
  readonly id: string;
  /** The log's key in the cache. It covers the source, since several may read the same file. */
  readonly key: number;
  /** The file to name to a person. */
  readonly path: string;
  /** The files that are this log's alone. */
  readonly files: readonly string[];
  readonly facts?: Facts;
  /** Changes with anything that a reading up to `cursor` depends on. It reads no file. */
  version(cursor?: unknown): number;
  /** About how many bytes there are to read. */
  size(): number;
  /** Its first record, or nothing if it has none by which to recognise it. */
  opening(): Promise<Opening | undefined>;
  /** Reads from `cursor`, which it may change, or else from the start. Nothing if it is gone. */
  read(cursor: unknown, sink: Sink): Promise<Stop | undefined>;
  /** The JSON that its events are made from, so that a search can rule it out without decoding. */
  rawText(): Chunks[];
  /** The files of other sessions that hold the start of this one. */
  past(): Promise<readonly string[]>;
  /** The folders that hold nothing but this session's belongings. */
  folders(): string[];
  /** For a log that holds its subagents' records too: the one that a `child` event names. */
  subagent?(id: string): Log;
  /** On such a subagent, which has no files of its own: the session whose log it is in. */
  readonly within?: string;
}

/** A log's first record, by which its copies are recognised. */
export interface Opening {
  record: string;
  /** False if no session begins with such a record, so the log has lost its start. */
  isStart: boolean;
}

export interface ReadingOptions {
  /** The caller holds the session's lock, so no line is still being written. */
  locked?: boolean;
  /** Picks the blocks of lines that are needed whole, whatever the depth. */
  whole?: (bytes: Uint8Array) => boolean;
  /** The reading waits for a promise from this, so that a slow consumer can bound memory. */
  onRead?: (bytes: number) => void | Promise<void>;
  /** Told the type of each record that gave no event. */
  onPassedOver?: (type: string) => void;
}

/** Receives a log's events and damage as it is read. */
export interface Sink extends ReadingOptions {
  readonly depth: Depth;
  /** The events that follow begin at the start of the log. */
  restart(): void;
  /** Returns what is wrong with an event that does not fit what came before. */
  event(event: Event, offsetOf: LineOffset): string | void;
  damage(warning: Warning): void;
  /** The events that follow can be decoded again from this bookmark, or without one they cannot. */
  bookmark?(bookmark: Bookmark | undefined): void;
}

/** A place from which a file can be decoded again. It survives JSON. */
export interface Bookmark {
  path: string;
  /** Which of the log's files that is. */
  file: number;
  offset: number;
  /** The decoder's state there, as JSON. It does not know which records have been seen. */
  state: string;
}

/** Where a reading stopped. */
export interface Stop {
  /** Survives JSON, and means something only to the log that gave it. */
  cursor: unknown;
  /** The log's version as it was read, or `null` if the next reading may differ all the same. */
  version: number | null;
  /** How many bytes of the growing file have been read. */
  offset: number;
  /** Why the end of the log is unread. */
  heldBack?: Warning;
}

/** What a tool keeps beside the log. It is read afresh each time, and overrides the log. */
export interface Facts {
  details?: Details & { title?: string };
  queued?: number;
  ended?: Ending;
  /** The processes that claim the session. */
  claims?: Claim[];
  /** It has a lock file, which names no process and outlives a killed one. */
  locked?: boolean;
}
