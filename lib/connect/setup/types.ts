import type { Store } from "../../store/store.ts";

export type { SetupTool } from "../../sources/mod.ts";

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
