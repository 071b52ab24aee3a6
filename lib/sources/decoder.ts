import type { Shape } from "../base/disk/kernel.ts";
import type { Fields } from "../base/json.ts";
import type { Depth, Emit, Facts, Source } from "./source.ts";

/** Turns a tool's records into events. `State` must survive JSON, since the cache keeps it. */
export interface Decoder<State> {
  /**
   * Decodes one record of the `file`th file. A document is one record. Returns what is wrong with
   * a record that cannot be used.
   */
  decode(record: Fields, state: State, emit: Emit, file: number): string | void;
  /**
   * A quicker `decode` for the depth "usage". It has to give the same counts, and to take records
   * as `projectInPlace` gives them.
   */
  readonly decodeUsage?: Decoder<State>["decode"];
  /** The fields that `decode` needs from `lines`, in order to be right at a lesser depth. */
  shapeFor?(depth: Exclude<Depth, "full">, state: State, lines: Uint8Array): Shape | undefined;
  /** Whether `lines` are sure to change nothing, so that they need not be parsed. */
  canSkip?(state: State, lines: Uint8Array): boolean;
  /** Whether another session in the same file reads this record, so that it is not passed over. */
  belongsElsewhere?(record: Fields, state: State): boolean;
  /** Whether a last line with no line feed is read. By default it is, once the file is quiet. */
  readonly lastLine?: "read" | "leave";
  /** Whether the line at `offset`, which is no record, is no loss either. */
  excuses?(line: string, path: string, offset: number): boolean;
  /** Whether a record can only follow others, so that a log which begins with it was cut. */
  continues?(record: Fields): boolean;
  /** What all versions of one session's document have in common, and other sessions' lack. */
  openingOf?(document: Fields): string;
  /** A session's document with the messages that it has lost, or nothing if it has lost none. */
  restore?(earlier: Fields, later: Fields): Fields | undefined;
}

/** A source whose sessions are plain files. */
export interface FileSource<State> extends Source, Omit<Decoder<State>, "decode"> {
  /** Every start loads every source, so a large decoder is in a file that is loaded on use. */
  readonly decode: Decode<State> | { load(): Promise<{ decode: Decode<State> }> };
}

export type Decode<State> = Decoder<State>["decode"];

export async function decodeOf<State>(
  { decode, decodeUsage }: FileSource<State>,
  depth: Depth,
): Promise<Decode<State>> {
  if (depth === "usage" && decodeUsage) return decodeUsage;
  return typeof decode === "object" ? (await decode.load()).decode : decode;
}

/** A session's files, in reading order. Only the very last is expected to grow. */
export interface LogFiles<State> {
  id: string;
  /** Files that are one JSON object each. */
  documents?: readonly string[];
  /** Files of JSON Lines. */
  lines?: readonly string[];
  /** The same files in other places under the root. */
  duplicates?: readonly string[];
  /** Whatever `begin` depends on besides the files, for the cache to tell readings apart by. */
  variant?: string;
  folders?: () => string[];
  facts?: Facts;
  /** Where the files are that `begin` may ask for. */
  locate?: Locate;
  /** Called before a reading from the first byte. It begins anew if what it located changes. */
  begin(versionsOf: VersionsOf, locate: Locate): Beginning<State> | Promise<Beginning<State>>;
}

/** Gives the copies that have lines which a file has lost, oldest first, and then the file. */
export type VersionsOf = (path: string) => Promise<string[]>;

/** Gives the path of another session's file, by the name that this session knows it by. */
export type Locate = (name: string) => string | undefined;

export interface Beginning<State> {
  state: State;
  /** The located files that hold this session's past, to be read first. */
  past?: string[];
  /** Why a part of that past cannot be read. */
  problem?: string;
  /** It rests on lines that are still being written, so the next reading has to begin anew. */
  provisional?: boolean;
}

/** What a decoder passes around with each record: its id and time, and where its events go. */
export type RecordContext<State> = { id: string; time: string; state: State; emit: Emit };

/** For a tool that names the current directory in each record. The first is the session's own. */
export function noteMove(state: { lastCwd?: string }, cwd: unknown, emit: Emit): void {
  if (typeof cwd !== "string" || cwd === state.lastCwd) return;
  if (state.lastCwd !== undefined) emit({ type: "moved", time: "", cwd });
  state.lastCwd = cwd;
}

/** For a record that may name the git branch. `HEAD` is what git says where there is none. */
export function noteCheckout(state: { gitBranch?: string }, name: unknown, emit: Emit): void {
  if (typeof name !== "string") return;
  const branch = name === "HEAD" ? "" : name;
  if (branch === (state.gitBranch ?? "")) return;
  state.gitBranch = branch;
  emit({ type: "checkout", time: "", branch });
}
