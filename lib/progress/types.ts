import type { Warning } from "../base/disk/folders.ts";
import type { Ending, Process } from "../events/types.ts";
import type { Entry } from "../store/entry.ts";
import type { FullDetails, Summary } from "./summary.ts";

/** Where a session stands. `lost` means that its process died in the middle of a turn. */
export type Phase = "running" | "waiting" | "open" | "lost" | Ending;

/** Something that needs a person. A prompt is in another tool's own dialog. */
export type Need = {
  kind: "question" | "plan" | "prompt";
  id: string | null;
  revision: number | null;
  text: string;
  since: string;
  choices?: string[];
};

/** What is true of a session now. */
export interface Overview {
  entry: Entry;
  /** The summary of the conversation's log. */
  summary: Summary;
  /** The summary of the log that logbook writes. For its own sessions, this is `summary`. */
  journal: Summary | undefined;
  /** Of the entry's `unmerged` journal. */
  unmerged?: Summary;
  details: FullDetails;
  updated: string;
  damaged: boolean;
  /** What had to be skipped in its logs. */
  damage: Warning[];
  phase: Phase;
  /** Whether its process runs, where that can be known. */
  alive: boolean | undefined;
  /** `alive` is unknown because a terminal has either this session or another. */
  mayHaveTerminal?: boolean;
  /** The process that runs it now. */
  process?: Process;
  /** The tmux pane of that process, as `session:@window.%pane`. */
  pane?: string;
  /** It seems to be running, but has no process to check and has long been silent. */
  stale: boolean;
  /** No process vouches for its phase. */
  guessed: boolean;
  needs: Need[];
}
