/** The options of `openLogbook`. */
import type { Warning } from "../base/disk/folders.ts";
import { InputError } from "../base/errors.ts";
import type { Env } from "../base/host.ts";
import { quote } from "../base/text.ts";
import { OWN } from "../sources/logbook.ts";
import { LOCAL } from "./places.ts";
import { originMeant } from "./scopes.ts";

/** Where a logbook keeps its files, what it reads, and what it knows of the world. */
export type LogbookOptions = {
  /** The store. By default `$LOGBOOK_DIR`, else `logbook` in the user's data folder. */
  dir?: string;
  /**
   * Opens one user's or tenant's sessions and nothing else. Any text that is not empty is a scope.
   * `undefined` is refused, so that a missing user id never opens the whole store.
   */
  scope?: string;
  /** Reads only these sources, each `KIND` or `KIND=ROOT`. By default, all of them. */
  from?: readonly string[];
  /** Reads only these origins: `local`, `@SCOPE`, or names from `config.json`. By default, all of them. */
  origins?: readonly string[];
  /** A `ROOT` that does not exist is a warning, and no error. For jobs that nobody watches. */
  skipMissing?: boolean;
  /** Turned off, writes still survive a killed process but may not survive lost power. */
  sync?: boolean;
  /** Turned off, every call reads the logs from their start. Answers are the same. */
  cache?: boolean;
  env?: Env;
  cwd?: string;
  now?: () => Date;
  /** Told once of each line or file that had to be skipped. */
  onWarning?: (warning: Warning) => void;
  /** Told how many bytes a scan has read, and how many it will. */
  onProgress?: (done: number, total: number) => void;
};

export const OPTIONS = [
  "dir",
  "scope",
  "from",
  "origins",
  "skipMissing",
  "sync",
  "cache",
  "env",
  "cwd",
  "now",
  "onWarning",
  "onProgress",
] as const;

/** A scope reads only its own folder, so an option that asks for more is refused. */
export function inScope(scope: string, options: LogbookOptions): LogbookOptions {
  const other = options.from?.find((choice) => choice !== OWN) ??
    options.origins?.find((origin) => origin !== LOCAL && originMeant(origin) !== scope);
  if (other === undefined) return { ...options, from: [OWN], origins: [] };
  throw new InputError(
    `Cannot read ${quote(other)} in a scope: it has only its own sessions, ` +
      "so leave out from and origins",
  );
}
