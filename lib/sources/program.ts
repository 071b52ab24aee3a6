/** What a source knows of its tool's processes. */
import type { Host } from "../base/host.ts";
import type { Fields } from "../base/json.ts";
import { os } from "../base/platform/mod.ts";
import { compareTimes } from "../base/time.ts";
import type { Process } from "../events/types.ts";

export interface Program {
  /** The name of its command. */
  readonly name: string;
  /** Matches the script of an agent that its command starts and waits for. */
  readonly innerScript?: RegExp;
  /** Reads the claims of its processes, also on sessions that have no log yet. */
  claimsIn?(root: string): Promise<Claims>;
  /** Each process says in a file which session it has, however it was started. */
  readonly alwaysClaims?: boolean;
  /** It keeps a session's log open for as long as it has the session. */
  readonly holdsLog?: boolean;
  /** Matches the command of a process that runs the sessions of many terminals. */
  readonly daemon?: RegExp;
  /** Matches an argument with which it does other work than to wait for prompts. */
  readonly headless?: RegExp;
  /** It sets a title for its process, in the place of its arguments. */
  readonly hidesArguments?: boolean;
  /** Whether this runtime can read its logs, if not every one can. */
  hasReadableLogs?(): boolean;
  /** What it asks, without logging it, after a turn that made a plan. */
  readonly planQuestion?: string;
  /** What its claims say of a dialog, until a hook tells what that asks. */
  readonly placeholders?: readonly string[];
  /** A variable that it sets for the commands that it runs, even where it names no session. */
  readonly variable?: string;
  /** It takes a prompt from `logbook hook --next-prompt`. The sender gets the `note`. */
  readonly promptHook?: { note?: string };
  /** Matches an argument of a process that serves an editor, and so has many sessions. */
  readonly forEditor?: RegExp;
  /** Whether the process may have gone from this log's session to another, and told no hook. */
  mayHaveLeft?(logPath: string): boolean;
  /** Given if a prompt can be typed into its terminal. */
  readonly inputBox?: InputBox;
  /** What a call of `logbook hook` tells, or nothing if another tool made the call. */
  readHook?(payload: Fields): HookNews | undefined;
}

/** How a tool draws the box that takes a prompt, between two rules and around the cursor. */
export interface InputBox {
  /** What stands before the text, unless the box is for a shell line or a search. */
  mark: RegExp;
  /** What the empty box may say. Dim text counts as that too. */
  placeholder?: RegExp;
  /** Words below the box that have the colour of the suggestion in an empty one. */
  colouredAsHint?: RegExp;
  /** What it shows in the place of a long paste. */
  pasted: RegExp;
  /** In the box or next to it, shows that what is typed would not be this session's next prompt. */
  otherUse: RegExp;
}

/** Matches any of these words, which have spaces between them. A flag may have a value joined on. */
export function anyArgument(...lines: string[]): RegExp {
  return new RegExp(`^(${lines.join(" ").replaceAll(" ", "|")})(=|$)`);
}

/** A process's own statement that it has a session. */
export interface Claim {
  process: Process;
  doing?: Doing;
  /** The process does other work too, as an editor does, so it must not be stopped. */
  shared?: boolean;
  /** Matches its command. A claim that names no host may have been made in a container. */
  command?: RegExp;
  /** Its directory, if it says that a person uses it in a terminal. */
  terminalIn?: string;
  /** Its tmux pane, as `session:@window.%pane`. */
  pane?: string;
}

/** By the id of their session. */
export type Claims = Map<string, Claim[]>;

/** What a process says of itself, and since when. */
export interface Doing {
  phase: "running" | "open" | "waiting";
  since: string;
  waitingFor?: string;
}

/** What a hook knows that the log lacks. */
export interface HookNews {
  /** The session that it is about, if not the payload's. */
  session?: string;
  /**
   * The process that has the session, or `null` if none has any more. `"caller"` is the tool's
   * process that ran the hook, and that has no other session.
   */
  pid?: number | "caller" | null;
  /** That process does other work too, as a server does, so it must not be stopped. */
  shared?: boolean;
  /** What its dialog asks. */
  waitingFor?: string;
  /** The command that the dialog asks about, whose start shows that it was allowed. */
  command?: string;
  /** A name for the dialog. It is open until it is `answered`, or the log has another message. */
  dialog?: string;
  /** The dialog of this name had been answered at this time. */
  answered?: { dialog: string; time: string };
  /** Set only if the dialog stays usable while the hook waits for a decision on this call. */
  permission?: Permission;
}

/** A call that needs a person's consent. */
export type Permission = { tool: string; input: unknown };

/**
 * Gives a look-up of the current session of the agent that started this process. After `/clear` its
 * claim has the new id and its variable the old, so the variable only finds the claim.
 */
export function followCaller(
  source: { roots(host: Host): string[]; sessionVariable?: string; program?: Program },
  host: Host,
): () => Promise<string | undefined> {
  // pi passes its whole environment on, which may be that of an agent further out.
  const firstId = host.env.AI_AGENT === "pi" ? undefined : host.env[source.sessionVariable!];
  const [root] = source.roots(host);
  const read = async (): Promise<Claims> =>
    root ? await source.program!.claimsIn!(root) : new Map();
  const atStart = read();
  return async () => {
    const firstClaims = (await atStart).get(firstId ?? "") ?? [];
    // A claim can outlive its process, whose id is then used again.
    const latestFirst = [...await read()]
      .flatMap(([id, claims]) => claims.map(({ process }) => ({ id, ...process })))
      .sort((a, b) => compareTimes(b.seen, a.seen));
    for (const pid of [os.parentPid(), ...firstClaims.map(({ process }) => process.pid)]) {
      const current = latestFirst.find((claim) => claim.pid === pid);
      if (current) return current.id;
    }
    return firstId;
  };
}
