/** Whether a verdict or an answer would still reach the agent that asked for it. */
import { compareTimes } from "../base/time.ts";
import type { Process } from "../events/types.ts";
import { fold } from "../store/fold.ts";
import type { Handle } from "../store/handle.ts";
import { isAlive } from "./presence/liveness.ts";
import { aliveBy, type Presence } from "./presence/presence.ts";
import { SUMMARY, type Summary } from "./summary.ts";
import type { Logged } from "./types.ts";

const EXITED = "the agent has exited";
const CLOSED = "its dialog is closed";

/**
 * Why a reply to a plan or a question would reach nobody, if that is known. What came through
 * neither a hook nor another tool's MCP server is kept for whoever reads it later.
 */
export async function whyUnheard(
  { entry, summary, journal, presence }: Logged & { presence: Presence },
  { dialog, fromDialog }: { dialog?: Process; fromDialog?: boolean },
): Promise<string | undefined> {
  const hasEnded = async (process: Process): Promise<boolean> =>
    !entry.machine && await isAlive(process) === false;
  if (dialog) {
    if (summary !== journal && showsClosed(summary, dialog)) return CLOSED;
    // A hook can outlive its agent. Only a claim, and not a guess, proves that the agent is gone.
    if (presence.kind === "gone") return EXITED;
    return await hasEnded(dialog) ? "the hook has stopped waiting" : undefined;
  }
  if (fromDialog) return CLOSED;
  // An agent that was resumed has a new server, which it may not have called yet.
  const listener = journal?.progress.memory.listener;
  return listener && !aliveBy(presence) && await hasEnded(listener) ? EXITED : undefined;
}

/** A hook is not told when its dialog is closed, but the agent's own log shows it. */
export async function hasClosed({ store, entry }: Handle, dialog: Process): Promise<boolean> {
  const summary = entry.log && await fold(store, SUMMARY, entry.log);
  return !!summary && showsClosed(summary, dialog);
}

function showsClosed({ progress }: Summary, { seen }: Process): boolean {
  return compareTimes(progress.memory.closed ?? "", seen) > 0;
}
