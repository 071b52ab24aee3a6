/** Tools' settings. What `setup` prints, writes and removes all follows from these. */
import { join } from "@std/path";
import { readSettings } from "../base/disk/documents.ts";
import { asFields, type Fields } from "../base/json.ts";

/** The names and indexes that lead to a value in a settings file. */
export type Key = readonly (string | number)[];

export interface HookGroup {
  matcher?: string;
  hooks: Fields[];
}

/** One thing that logbook puts into a settings file. */
export type SettingsEntry =
  /** An object under logbook's name. */
  | { kind: "server"; key: Key; value: Fields }
  /** Hooks by event, beside the person's own. */
  | { kind: "hooks"; key: Key; value: Record<string, HookGroup[]> }
  /** An item of a list, which allows the server's tools. */
  | { kind: "permission"; key: Key; value: string }
  /** A setting with room for one `{ command }`, known by what it `runs`. The person's own stays. */
  | { kind: "command"; key: Key; runs: string; value: Fields; toCombine: string };

export type SettingsFile =
  & {
    path: string;
    /** Used in the place of `path` if it exists. */
    otherPath?: string;
    /** The tool rewrites the file as it runs, and meanwhile holds the folder `PATH.lock`. */
    hasLockFolder?: boolean;
    /** What the person has to do once the file has changed. */
    note?: string;
    /** What release 0.1, which kept no record, wrote here besides a server. It never changes. */
    firstEntries?: readonly string[];
  }
  & (
    /** TOML if the name ends in `.toml`, else JSON, which may have comments. */
    | { entries: SettingsEntry[] }
    | Extension
  );

/** A whole file of logbook's own, which the tool runs. */
export interface Extension {
  text: string;
  /** A part of the text by which it is known. */
  header: string;
  /** Finds the JSON list of the words that run `logbook hook`. */
  command: RegExp;
}

/** What a tool's settings are built from. Each command ends in the store's `--dir`. */
export interface SetupContext {
  /** The folder that `variable` names, else `path` under the home directory. */
  folder(variable: string, ...path: string[]): string;
  /** A logbook command, for a tool that starts it without a shell. */
  words(...args: string[]): string[];
  /** The same for `sh`, or on Windows for Git Bash. */
  line(...args: string[]): string;
  /** The MCP server as most tools name one, with `more` of this tool's own fields. */
  server(more?: Fields, table?: string): SettingsEntry & { kind: "server" };
}

/** A folder's `settings.json`. One that is missing or broken sets nothing. */
export function settingsIn(folder: string): Fields {
  try {
    return asFields(readSettings(join(folder, "settings.json")));
  } catch {
    return {};
  }
}
