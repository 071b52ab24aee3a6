import type { SetupTool } from "../../sources/mod.ts";
import type { Store } from "../../store/store.ts";

export type { SetupTool };

/** How the other program is to start logbook. */
export interface SetupOptions {
  /** The words that start it. By default `["logbook"]`, which has to be on that program's PATH. */
  command?: readonly string[];
  /** `windows` or another system, for quoting and scheduling. By default, this one. */
  system?: string;
}

/** How entries are written. */
export interface WriteSetupOptions extends SetupOptions {
  /** Changes nothing, and says what would be changed. */
  dryRun?: boolean;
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

/** What became of one tool, when none was named. */
export interface ToolSetup {
  /** Such as `codex`. */
  tool: SetupTool;
  /** Its folder exists, or its program is on the PATH. Otherwise it is left alone. */
  found: boolean;
  /** One for each of its files. */
  changes: SetupChange[];
  /** Why its settings could not be changed, or which of its entries cannot start logbook. */
  problems: string[];
}
