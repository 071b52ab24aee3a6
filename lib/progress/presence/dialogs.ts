/** The dialogs that are in no log, and that only a claim or a hook tells of. */
import type { RunningProcess } from "../../base/platform/types.ts";
import { compareTimes } from "../../base/time.ts";
import type { Doing } from "../../sources/program.ts";
import type { Entry } from "../../store/entry.ts";
import type { Logged } from "../types.ts";
import type { Survey } from "./agent_processes.ts";
import { processesSince } from "./liveness.ts";
import { START_SLACK_MS } from "./matching.ts";
import type { Presence } from "./presence.ts";
import type { Report, ReportOf } from "./reports.ts";

/** How long before its dialog a hook may have run. */
const HOOK_LEAD_MS = 1000;
/** For how long a list of processes tells whether a command has started. */
const START_TRUST_MS = 500;

export function waitingAt(report: Report | undefined): Doing | undefined {
  if (!report?.waitingFor) return undefined;
  return { phase: "waiting", since: report.since, waitingFor: report.waitingFor };
}

/** A claim may say only that there is a dialog, so the hook's report adds what it asks. */
export function withHookText(
  doing: Doing | undefined,
  { log }: Entry,
  report: Report | undefined,
): Doing | undefined {
  if (!doing || !report) return doing;
  const isSameDialog = log!.source.program?.placeholders?.includes(doing.waitingFor ?? "") &&
    Date.parse(report.since) >= Date.parse(doing.since) - HOOK_LEAD_MS;
  return isSameDialog ? { ...doing, waitingFor: report.waitingFor } : doing;
}

/** What another machine's agent last said that it waits for. Nothing here can tell if it still does. */
export function lastKnownDialog(session: Logged, reportOf: ReportOf): Doing | undefined {
  const { entry } = session;
  if (entry.archived) return undefined;
  const report = reportOf(entry);
  const claim = entry.log?.facts?.claims?.find(({ doing }) => doing?.phase === "waiting");
  if (claim) return withHookText(claim.doing, entry, report);
  return waitingAt(report && isKeptUpToDate(report) ? report : openDialog(session, reportOf));
}

/** Any other report may be of a dialog that has closed. */
export function isKeptUpToDate({ process, dialogs }: Report): boolean {
  return !!process && !dialogs;
}

/** No hook reports every end of a dialog, so it counts as open until the log goes on. */
export function openDialog(session: Logged, reportOf: ReportOf): Report | undefined {
  const report = session.loggedPhase === "running" ? reportOf(session.entry) : undefined;
  if (!report?.waitingFor || isKeptUpToDate(report)) return undefined;
  const { last_activity, memory } = session.summary.progress;
  // The tools that name their dialogs also log side requests, such as for a title, during one.
  const latest = report.dialogs ? memory.spoke ?? "" : last_activity;
  return compareTimes(latest, report.since) <= 0 ? report : undefined;
}

/** Adds the open dialog that a hook has named to the presence of a process that claims a session. */
export async function withNamedDialog(
  presence: Presence,
  session: Logged,
  reportOf: ReportOf,
): Promise<Presence> {
  const report = presence.doing ? undefined : openDialog(session, reportOf);
  if (!report?.dialogs) return presence;
  const commands = report.dialogs.filter(({ command }) => command);
  const list = commands.length > 0 ? await processesSince(Date.now() - START_TRUST_MS) : undefined;
  const own = presence.process ? descendantsOf(presence.process.pid, list?.all ?? []) : [];
  // No call runs until all have been answered.
  const isOver = commands.some(({ command }) => hasStarted({ since: report.since, command }, own));
  return isOver ? presence : { ...presence, doing: waitingAt(report) };
}

/** Another agent may run the same command meanwhile. */
function descendantsOf(pid: number, all: readonly RunningProcess[]): RunningProcess[] {
  const childrenOf = Map.groupBy(all, ({ parent }) => parent);
  const found = new Set(childrenOf.get(pid));
  // A loop over a set also visits what it adds.
  for (const process of found) childrenOf.get(process.pid)?.forEach((child) => found.add(child));
  return [...found];
}

/** Adds the dialog that a hook has reported, if that is still open. */
export function withDialog(
  presence: Presence,
  session: Logged,
  reportOf: ReportOf,
  survey: Survey,
): Presence {
  const report = openDialog(session, reportOf);
  if (!report || presence.doing || hasStarted(report, survey.all)) return presence;
  // With no terminal to show the dialog, the turn will never go on.
  if (presence.kind === "daemon_only") return { kind: "not_found" };
  return { ...presence, doing: waitingAt(report) };
}

/** A command that has started shows in its shell's arguments, or its last part in the shell's place. */
export function hasStarted({ since, command }: Report, all: readonly RunningProcess[]): boolean {
  return !!command && all.some((process) => {
    const running = process.words.join(" ");
    return running && (running.includes(command) || command.endsWith(running)) &&
      process.started >= Date.parse(since) - START_SLACK_MS;
  });
}
