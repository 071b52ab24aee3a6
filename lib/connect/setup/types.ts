import type { Fields } from "../../base/json.ts";
import type { Store } from "../../store/store.ts";

/** A program that logbook can be connected to. */
export type SetupTool =
  | "claude-code"
  | "codex"
  | "pi"
  | "gemini"
  | "qwen"
  | "copilot"
  | "opencode"
  | "cron";

/** How the other program is to start logbook. */
export interface SetupOptions {
  /** The words that start it. By default `["logbook"]`, which has to be on that program's PATH. */
  command?: readonly string[];
  /** `windows` or another system, for quoting and scheduling. By default, this one. */
  system?: string;
}

/** What entries are to start, and on which store. */
export interface Target extends Required<SetupOptions> {
  store: Store;
}

/** A text to paste. */
export interface SetupStep {
  /** Where the text goes. */
  where: string;
  /** It is in the format of that place. */
  text: string;
}

/** What became of one settings file, or of the crontab. */
export interface SetupChange {
  /** The file, or `crontab`. */
  path: string;
  /** What was done to it. */
  action: "created" | "updated" | "deleted" | "unchanged";
  /** A copy of what it held before, if that was changed. */
  backup: string | null;
  /** What is left for the person to do. */
  notes: string[];
}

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
  }
  & (
    /** TOML if the name ends in `.toml`, else JSON, which may have comments. */
    | { entries: SettingsEntry[] }
    /** pi's extension, which is a whole file of logbook's own. */
    | { text: string }
  );

/** What the table of tools is built from. Each command ends in the store's `--dir`. */
export interface Context {
  /** The folder that `variable` names, else `path` under the home directory. */
  folder(variable: string, ...path: string[]): string;
  /** A logbook command, for a tool that starts it without a shell. */
  words(...args: string[]): string[];
  /** The same for `sh`, or on Windows for Git Bash. */
  line(...args: string[]): string;
  /** The MCP server, as most tools name one. */
  server: { command: string; args: string[] };
}
