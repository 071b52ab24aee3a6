/** The processes that have said that they have a session. */
import { sourceNamed } from "../../sources/mod.ts";
import type { Claim, Program } from "../../sources/program.ts";
import type { Logged } from "../types.ts";
import { isKeptUpToDate, waitingAt, withHookText } from "./dialogs.ts";
import { findRunning } from "./liveness.ts";
import { isOnThisMachine } from "./machine.ts";
import { idleIfResumed } from "./matching.ts";
import { type Presence, UNKNOWN } from "./presence.ts";
import type { ReportOf } from "./reports.ts";

/** From logbook's own log, from a hook's report, or from the tool's files. */
export function claimsOn(
  { entry, summary }: Logged,
  program: Program | undefined,
  reportOf: ReportOf,
): Claim[] {
  const { processes } = summary.progress.memory;
  if (processes) return processes.map((process) => ({ process }));
  if (!program) return [];
  const report = reportOf(entry);
  if (report?.process) {
    const doing = isKeptUpToDate(report) ? waitingAt(report) : undefined;
    return [{ process: report.process, shared: report.shared, doing }];
  }
  return (entry.log!.facts?.claims ?? [])
    .map((claim) => ({ ...claim, doing: withHookText(claim.doing, entry, report) }));
}

/** Its claim is read again, since it may have opened a dialog or gone on to another session. */
export async function presenceOfUnprompted(session: Logged, reportOf: ReportOf): Promise<Presence> {
  const { entry } = session;
  const { process, root, isNameless } = entry.unprompted!;
  if (!process) return { kind: "probable" };
  if (isNameless) return await presenceBy([{ process }], session);
  if (root) {
    const claims = await sourceNamed(entry.source).program!.claimsIn!(root);
    return await presenceBy(claims.get(entry.id) ?? [], session);
  }
  const report = reportOf(entry);
  return await presenceBy(report ? [{ process, doing: waitingAt(report) }] : [], session);
}

export async function presenceBy(claims: Claim[], session: Logged): Promise<Presence> {
  // logbook's own agents, and the tools that always claim, tell of a resume themselves.
  const { program } = session.entry.log?.source ?? {};
  const resumesUnseen = program && !program.alwaysClaims;
  for (const claim of claims) {
    if (!isOnThisMachine(claim.process)) return UNKNOWN;
    const running = await findRunning(claim.process);
    if (!running) continue;
    const { started, words } = running;
    const command = words.join(" ");
    if (command && claim.command?.test(command) === false) continue;
    if (claim.shared || program?.daemon?.test(command)) {
      return { kind: "daemon_only", doing: claim.doing };
    }
    if (session.loggedPhase !== "running" && program?.mayHaveLeft?.(session.entry.log!.path)) {
      return { kind: "probable" };
    }
    const doing = claim.doing ?? (resumesUnseen ? idleIfResumed(session, started) : undefined);
    return { kind: "confirmed", ...claim, doing };
  }
  // An agent that died at a dialog is lost, and its claim may be the only sign of that dialog.
  return { kind: "gone", doing: claims.find(({ doing }) => doing?.phase === "waiting")?.doing };
}
