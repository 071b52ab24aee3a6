import type { Warning } from "../base/disk/folders.ts";
import type { Ending } from "../events/types.ts";
import type { Entry } from "../store/entry.ts";
import type { Presence } from "./presence/presence.ts";
import type { Progress } from "./progress.ts";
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
  /** The tool that a permission is for, if logbook can pass the decision on. */
  tool?: string;
  /** The whole input of that call. */
  input?: unknown;
};

/** A session as its logs alone show it. */
export interface Logged {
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
  loggedPhase: Progress["phase"];
}

/** What is true of a session now, once its process has been looked for. */
export interface Overview extends Logged {
  presence: Presence;
  phase: Phase;
  /** It seems to be running, but has no process to check and has long been silent. */
  stale: boolean;
  /** No process vouches for its phase. */
  guessed: boolean;
  needs: Need[];
}
