/** What the screen shows. Keys and snapshots change it, and a frame is drawn from it. */
import type { Input } from "@earendil-works/pi-tui";
import type { Logbook, MonitoredRow, UsageLimit } from "../../mod.ts";
import type { Where } from "../../progress/select.ts";
import type { Style } from "../output.ts";
import type { Detail, Reach } from "./detail.ts";
import type { Display } from "./display.ts";
import type { List } from "./list.ts";
import type { Reader } from "./reader.ts";

/** A question to the person on the last line. What it acts on was fixed when it opened. */
export type Prompt =
  | { label: string; input: Input; submit(text: string): void | Promise<void> }
  | { label: string; input?: undefined; confirm(): Promise<void> };

export interface Binding {
  /** The first is the one that is shown, unless there is a `shown`. */
  keys: readonly string[];
  shown?: string;
  /** Its word at the bottom, where the earlier ones win if there is too little room. */
  hint?: string;
  help?: string;
  /** The key works only while this gives a truthy value. */
  when?(screen: Screen): unknown;
  run(screen: Screen, key: string): void | Promise<void>;
}

export interface Past {
  rows: MonitoredRow[];
  isPartial: boolean;
  watching: AbortController;
}

export interface Screen {
  readonly logbook: Logbook;
  readonly where: Where;
  readonly reach: Reach;
  readonly display: Display;
  readonly detail: Detail;
  readonly sessions: List;
  rows: MonitoredRow[];
  /** Logs are still being read. */
  isPartial: boolean;
  /** The machines whose sessions are missing. */
  unreachable?: string[];
  limits?: UsageLimit[];
  /** It is there while the sessions that have exited, and all older ones, are listed. */
  past?: Past;
  /** While it is open, it has the screen and the keys. */
  reader?: Reader;
  /** There is no list behind the reader. */
  readonly isReaderOnly: boolean;
  search?: { words: string; results: List };
  /** `read` gives the whole screen to the selected session, and `help` to the keys. */
  view: "list" | "read" | "help";
  prompt?: Prompt;
  /** What was typed into a prompt that then failed, for the next prompt to begin with. */
  unsent?: string;
  /** Shown until the next key. */
  notice?: { text: string; style: Style };
  redraw(): void;
  showError(error: Error): void;
  quit(): void;
}

export function listOf({ search, sessions }: Screen): List {
  return search?.results ?? sessions;
}
