/** Finds the process of each session: by its claims, else by what this machine's agents have open. */
import { isReachable } from "../../base/disk/folders.ts";
import { homeOf, isWithin } from "../../base/host.ts";
import { compareTimes, DAY } from "../../base/time.ts";
import type { Claim } from "../../sources/source.ts";
import type { Entry } from "../../store/entry.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { isUnsettled } from "../summary.ts";
import { type AgentProcess, hasAnyEnded, type Survey, surveyAgents } from "./agent_processes.ts";
import { isAlive, TRUST_MS } from "./liveness.ts";
import {
  byFolder,
  byOpenLog,
  followParents,
  type Logged,
  type Presence,
  type Presences,
  programOf,
  START_SLACK_MS,
} from "./matching.ts";
import { type Report, reportedProcesses, type ReportOf, reportsIn } from "./reports.ts";

/** How long before its dialog a hook may have run. */
const HOOK_LEAD_MS = 1000;
/** The only sign that a command was allowed is its process, so that is looked for more often. */
const APPROVAL_TRUST_MS = 2000;

const surveys = new WeakMap<Store, Survey>();

/** Whether a log is where its tool writes it on this machine, and so is no copy. */
function isOriginal({ sightings, archived }: Entry): boolean {
  const place = sightings?.[0].place;
  return !archived && (!place || (place.origin === LOCAL && !place.mirror));
}

/**
 * The presence of those sessions that have one. `othersOf` gives a source's recent sessions that
 * are not among `sessions`, since a process may be one of theirs.
 */
export async function findPresences(
  store: Store,
  sessions: readonly Logged[],
  othersOf: (source: string) => Promise<Logged[]>,
  recent = store.now() - DAY,
): Promise<Presences> {
  const reportOf = reportsIn(store);
  const presences: Presences = new Map();
  const unclaimed: Logged[] = [];
  const readClaims = async (some: readonly Logged[]): Promise<void> => {
    for (const session of some) {
      if (session.entry.machine) {
        const presence = lastKnownDialog(session, reportOf);
        if (presence) presences.set(session, presence);
        continue;
      }
      const claims = claimsOn(session, reportOf);
      if (claims.length > 0) presences.set(session, await presenceBy(claims));
      else if (isWorthLookingUp(session, recent)) unclaimed.push(session);
    }
  };
  await readClaims(sessions);
  if (unclaimed.length === 0) return presences;
  const survey = await surveyFor(store, unclaimed, reportOf);
  if (!survey) return presences;

  const isHere = folderTest(store);
  for (const source of new Set(unclaimed.map(({ entry }) => entry.source))) {
    const free = await unclaimedAgents(store, survey, source);
    if (free.length > 0) await readClaims(await othersOf(source));
    const claimed = new Set([...presences.values()].map(({ process }) => process?.pid));
    const agents = free.filter(({ pid }) => !claimed.has(pid));
    const own = unclaimed.filter(({ entry }) => entry.source === source);
    const found = programOf(own[0])!.holdsLog ? byOpenLog(own, agents) : byFolder(own, agents);
    for (const session of own) {
      const presence = found.get(session);
      if (presence) presences.set(session, withDialog(presence, session, reportOf, survey));
      else if (isHere(session.details.cwd)) {
        presences.set(session, { alive: false, guessed: !session.entry.log!.facts?.locked });
      }
    }
    followParents(own, presences);
  }
  return presences;
}

/** What another machine's agent last said that it waits for. Nothing here can tell if it still does. */
function lastKnownDialog(session: Logged, reportOf: ReportOf): Presence | undefined {
  const { entry } = session;
  if (entry.archived) return undefined;
  const waitingAt = ({ since, waitingFor }: Claim | Report): Presence => {
    return { alive: undefined, guessed: true, phase: "waiting", since, waitingFor };
  };
  const report = reportOf(entry);
  const claim = entry.log?.facts?.claims?.find(({ phase }) => phase === "waiting");
  if (claim) return waitingAt(withHookText(claim, report));
  // A report that names its process is kept up to date. Any other may be of a closed dialog.
  const dialog = report?.process ? report : openDialog(session, reportOf);
  return dialog?.waitingFor ? waitingAt(dialog) : undefined;
}

/** Leaves out each process that has claimed a session, even one that has no log yet. */
async function unclaimedAgents(
  store: Store,
  survey: Survey,
  kind: string,
): Promise<AgentProcess[]> {
  const agents = survey.agents.filter(({ source }) => source === kind);
  if (agents.length === 0) return [];
  const claimants = reportedProcesses(store, kind);
  for (const { source, root, origin, archived } of store.places()) {
    if (source.kind !== kind || origin !== LOCAL || archived) continue;
    claimants.push(...await source.program?.claimants?.(root) ?? []);
  }
  const claimed = new Set<number>();
  for (const process of claimants) {
    const isAgent = agents.some(({ pid }) => pid === process.pid);
    if (isAgent && await isAlive(process)) claimed.add(process.pid);
  }
  return agents.filter(({ pid }) => !claimed.has(pid));
}

function claimsOn(
  { entry, summary }: Logged,
  reportOf: ReportOf,
): Claim[] {
  const { processes } = summary.progress.memory;
  if (processes) return processes.map((process) => ({ process }));
  if (!entry.log?.source.program || !isOriginal(entry)) return [];
  const report = reportOf(entry);
  if (!report?.process) {
    return entry.log.facts?.claims?.map((claim) => withHookText(claim, report)) ?? [];
  }
  const { process, waitingFor, since } = report;
  return [{ process, since, waitingFor, phase: waitingFor ? "waiting" : undefined }];
}

/** Claude Code's claim says only that it wants a permission, so the hook's report adds for what. */
function withHookText(claim: Claim, report: Report | undefined): Claim {
  const isSameDialog = report && claim.waitingFor === "permission prompt" &&
    Date.parse(report.since) >= Date.parse(claim.since ?? "") - HOOK_LEAD_MS;
  return isSameDialog ? { ...claim, waitingFor: report.waitingFor } : claim;
}

async function presenceBy(claims: Claim[]): Promise<Presence> {
  for (const claim of claims) {
    const alive = await isAlive(claim.process);
    if (alive) return { ...claim, alive };
    if (alive === undefined) return { alive };
  }
  // An agent that died at a dialog is lost, and its claim may be the only sign of that dialog.
  return { alive: false, phase: claims.find(({ phase }) => phase === "waiting")?.phase };
}

function isWorthLookingUp(session: Logged, recent: number): boolean {
  const { entry, phase, summary, journal, updated } = session;
  if (!programOf(session) || !isOriginal(entry)) return false;
  return phase === "running" || !!entry.log!.facts?.locked || isUnsettled(summary) ||
    isUnsettled(journal) || Date.parse(updated) >= recent;
}

/** The store's last survey, unless a log has grown or a process has ended since. */
async function surveyFor(
  store: Store,
  sessions: Logged[],
  reportOf: ReportOf,
): Promise<Survey | undefined> {
  const last = surveys.get(store);
  if (last) {
    const isAsking = (session: Logged): boolean => !!openDialog(session, reportOf)?.command;
    const trust = sessions.some(isAsking) ? APPROVAL_TRUST_MS : TRUST_MS;
    const isGood = Date.now() - last.time < trust &&
      sessions.every(({ updated }) => !(Date.parse(updated) >= last.time)) &&
      !await hasAnyEnded(last.agents.map(({ pid }) => pid));
    if (isGood) return last;
  }
  const survey = await surveyAgents();
  if (survey) surveys.set(store, survey);
  return survey;
}

/** Tests whether a directory is this machine's. If not, its log is from a container or a copy. */
function folderTest({ env }: Store): (cwd: string | undefined) => boolean {
  const home = homeOf(env);
  const known = new Map<string, boolean>();
  return (cwd) => {
    if (!cwd) return false;
    if (!known.has(cwd)) known.set(cwd, (!!home && isWithin(home, cwd)) || isReachable(cwd));
    return known.get(cwd)!;
  };
}

/** No hook reports the end of a dialog, so it counts as open until the log goes on. */
function openDialog(
  { entry, phase, summary }: Logged,
  reportOf: ReportOf,
): Report | undefined {
  const report = phase === "running" ? reportOf(entry) : undefined;
  const isOpen = report?.waitingFor &&
    compareTimes(summary.progress.last_activity, report.since) <= 0;
  return isOpen ? report : undefined;
}

/** Adds the dialog that a hook has reported, if that is still open. */
function withDialog(
  presence: Presence,
  session: Logged,
  reportOf: ReportOf,
  { all }: Survey,
): Presence {
  const report = openDialog(session, reportOf);
  if (!report) return presence;
  const { since, waitingFor, command } = report;
  // A command that has started was allowed. `ps` shows it within its shell's arguments, or only
  // its last part if the shell has replaced itself with that.
  const isAllowed = command &&
    all.some((process) =>
      process.started >= Date.parse(since) - START_SLACK_MS &&
      (process.command.includes(command) || command.endsWith(process.command))
    );
  if (isAllowed) return presence;
  // A daemon's turn that has no terminal cannot show the dialog, so it will never go on.
  const isUnattended = !presence.process && !presence.guessed;
  return isUnattended
    ? { alive: false, guessed: true }
    : { ...presence, phase: "waiting", since, waitingFor };
}
