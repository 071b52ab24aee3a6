/** Which process a session belongs to: who may resume it, and when it is free again. */
import { ConflictError, InputError } from "../base/errors.ts";
import { os } from "../base/platform/mod.ts";
import { quote } from "../base/text.ts";
import { type Ending, ENDINGS, type Process } from "../events/types.ts";
import { isAlive, processRecord } from "../progress/presence/liveness.ts";
import { isOnThisMachine } from "../progress/presence/machine.ts";
import type { Memory } from "../progress/progress.ts";
import { SUMMARY } from "../progress/summary.ts";
import type { Handle } from "../store/handle.ts";
import type { Draft } from "../store/journal_lines.ts";

/** Who resumes a session: an owner, `run` for a new command, or a caller that claims nothing. */
export type Resumer = "owner" | "run" | "guest";

/** Clears every process that the log has named so far. */
const NO_PROCESS: Draft = { type: "process", process: null };

/** The logs that this process has claimed. */
const claimed = new Set<string>();

/** The event that makes this process the owner. */
export function claimEvent({ journal }: Handle): Draft {
  claimed.add(journal.path);
  return { type: "process", process: { ...processRecord(os.pid), own: true } };
}

function isOwnClaim(process: Process): boolean {
  return !!process.own && process.pid === os.pid && isOnThisMachine(process);
}

/** The events that reopen a session. Throws if another process still has it. */
export async function resumeEvents(
  handle: Handle,
  { processes = [], ended }: Memory,
  resumer: Resumer,
): Promise<Draft[]> {
  const { store, entry: { id } } = handle;
  // The process that `logbook run` started for a session may resume it freely.
  const isUnderRun = store.env.LOGBOOK_SESSION === id && processes.length > 0 && resumer !== "run";
  if (isUnderRun && resumer === "guest") return [];
  const live: Process[] = [];
  for (const process of processes) {
    if (await isAlive(process)) live.push(process);
  }

  const claim = resumer === "owner" ? [claimEvent(handle)] : [];
  const resumed: Draft = { type: "resumed" };
  if (processes.length === 0) return [resumed, ...claim];
  if (live.length === 0) return [NO_PROCESS, resumed, ...claim];
  // While a process has the session, there is nothing to resume but an end.
  const reopened = ended ? [resumed] : [];
  if (resumer !== "run" && live.some(isOwnClaim)) return reopened;
  const rival = isUnderRun ? live.find(({ own }) => own) : live[0];
  if (!rival) return [...reopened, ...claim];
  const cause = `its process ${rival.pid} still runs, so end that first`;
  throw new ConflictError(`Cannot resume session ${quote(id)}: ${cause}`);
}

/** Stores a session's end, which frees it if this process owns it. */
export async function endSession(handle: Handle, as: Ending): Promise<void> {
  if (!ENDINGS.includes(as)) {
    throw new InputError(
      `Cannot end a session as ${quote(as)}: choose one of ${ENDINGS.join(", ")}`,
    );
  }
  // Only an owner has to read the log.
  const mayOwn = claimed.has(handle.journal.path);
  await handle.writeConversation("end", async ({ write, look }) => {
    const release = mayOwn ? releaseEvents((await look(SUMMARY)).progress.memory) : [];
    write([...release, { type: "ended", as }]);
    if (mayOwn) claimed.delete(handle.journal.path);
  }, mayOwn ? { views: [SUMMARY] } : undefined);
}

/** Drops this process's claim. The other processes, such as a `run` around it, are named again. */
function releaseEvents({ processes = [] }: Memory): Draft[] {
  const kept = processes.filter((process) => !isOwnClaim(process));
  if (kept.length === processes.length) return [];
  return [NO_PROCESS, ...kept.map((process): Draft => ({ type: "process", process }))];
}
