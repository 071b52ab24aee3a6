/** What is known of the process behind a session. */
import type { Process } from "../../events/types.ts";
import type { Doing } from "../../sources/program.ts";

export type Presence = {
  kind: PresenceKind;
  /** Only where it can be no other session's, since it may be stopped or switched to. */
  process?: Process;
  /** The tmux pane of that process, as `session:@window.%pane`. */
  pane?: string;
  /** Its turns run in a daemon, and go on if this process, its terminal, ends. */
  viaDaemon?: boolean;
  /** What the agent last said that it was doing. That is newer than its log. */
  doing?: Doing;
};

const KINDS = {
  /** A running process has claimed the session, or has its log open. */
  confirmed: { alive: true, isGuess: false },
  /** A daemon or an editor has the session, and no terminal is known to show it. */
  daemon_only: { alive: true, isGuess: false },
  /** A process of its tool runs in its directory, or runs its parent. */
  probable: { alive: true, isGuess: true },
  /** A terminal has either this session or another. */
  in_doubt: { alive: null, isGuess: true },
  /** This machine cannot tell, as for a copy of a log. */
  unknown: { alive: null, isGuess: true },
  /** No process was found that could have it. */
  not_found: { alive: false, isGuess: true },
  /** The process that claimed or locked it has ended. */
  gone: { alive: false, isGuess: false },
};

type PresenceKind = keyof typeof KINDS;

export const UNKNOWN: Presence = { kind: "unknown" };

/** Whether the session's agent runs, or `null` if that is not known. */
export function aliveBy({ kind }: Presence): boolean | null {
  return KINDS[kind].alive;
}

export function isGuess({ kind }: Presence): boolean {
  return KINDS[kind].isGuess;
}
