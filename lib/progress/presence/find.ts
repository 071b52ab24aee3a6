/** Finds the process of each session: by its claims, else by what this machine's agents have open. */
import { isReachable } from "../../base/disk/folders.ts";
import { homeOf, isWithin } from "../../base/host.ts";
import { memoized } from "../../base/memoized.ts";
import { hasEnded } from "../../base/platform/processes.ts";
import type { Program } from "../../sources/program.ts";
import type { Entry } from "../../store/entry.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import type { Logged } from "../types.ts";
import { type AgentProcess, type Survey, surveyAgents } from "./agent_processes.ts";
import { claimsOn, presenceBy, presenceOfUnprompted } from "./claims.ts";
import { lastKnownDialog, openDialog, withDialog, withNamedDialog } from "./dialogs.ts";
import { isAlive, TRUST_MS } from "./liveness.ts";
import { byFolder, byOpenLog, followParents, type Presences } from "./matching.ts";
import type { Presence } from "./presence.ts";
import { reportedProcesses, type ReportOf, reportsIn } from "./reports.ts";

/** The only sign that a command was allowed is its process, so that is looked for more often. */
const APPROVAL_TRUST_MS = 2000;

const surveys = new WeakMap<Store, Survey>();

/**
 * The presence of each session of which anything is known. `othersOf` gives those of a source's
 * sessions that may be live and are not among `sessions`, since a process may be one of theirs.
 */
export async function findPresences(
  store: Store,
  sessions: readonly Logged[],
  othersOf: (source: string) => Promise<Logged[]>,
): Promise<Presences> {
  const reportOf = reportsIn(store);
  const presences: Presences = new Map();
  const unclaimed: Logged[] = [];
  const readClaims = async (some: readonly Logged[]): Promise<void> => {
    for (const session of some) {
      if (session.entry.machine) {
        presences.set(session, { kind: "unknown", doing: lastKnownDialog(session, reportOf) });
        continue;
      }
      if (session.entry.unprompted) {
        presences.set(session, await presenceOfUnprompted(session, reportOf));
        continue;
      }
      const program = programWriting(session.entry);
      const claims = claimsOn(session, program, reportOf);
      const presence = claims.length > 0 ? await presenceBy(claims, session) : undefined;
      if (presence) presences.set(session, await withNamedDialog(presence, session, reportOf));
      // A tool that does not always claim a session may have resumed it without a claim.
      const isOpenToOthers = !presence || (presence.kind === "gone" && !program?.alwaysClaims);
      if (program && isOpenToOthers) unclaimed.push(session);
    }
  };
  await readClaims(sessions);
  const survey = unclaimed.length > 0 && await surveyFor(store, unclaimed, reportOf);
  if (!survey) return presences;

  const absenceOf = absenceTest(store);
  for (const source of new Set(unclaimed.map(({ entry }) => entry.source))) {
    const free = await unclaimedAgents(store, survey, source);
    if (free.length > 0) await readClaims(await othersOf(source));
    const claimed = new Set([...presences.values()].map(({ process }) => process?.pid));
    const agents = free.filter(({ pid }) => !claimed.has(pid));
    const own = unclaimed.filter(({ entry }) => entry.source === source);
    const match = programWriting(own[0].entry)!.holdsLog ? byOpenLog : byFolder;
    // A terminal may only be showing a session that a daemon has claimed.
    const served = [...presences.keys()].filter((session) =>
      session.entry.source === source && presences.get(session)!.kind === "daemon_only"
    );
    const found = match([...own, ...served], agents);
    for (const session of own) {
      const presence = found.get(session);
      if (presence) presences.set(session, withDialog(presence, session, reportOf, survey));
      else if (!presences.has(session)) presences.set(session, absenceOf(session));
    }
    // A subagent's dialog shows in its parent's terminal.
    for (const child of followParents(own, presences)) {
      presences.set(child, withDialog(presences.get(child)!, child, reportOf, survey));
    }
  }
  return presences;
}

/** The tool's program, if the log is where that writes it on this machine, and so is no copy. */
function programWriting({ log, sightings, archived }: Entry): Program | undefined {
  const place = sightings?.[0].place;
  const isOriginal = !archived && (!place || (place.origin === LOCAL && !place.mirror));
  return isOriginal ? log?.source.program : undefined;
}

/** Leaves out each process that has claimed a session, even one that has no log yet. */
async function unclaimedAgents(
  store: Store,
  survey: Survey,
  kind: string,
): Promise<AgentProcess[]> {
  const agents = survey.agents.filter(({ source }) => source === kind);
  if (agents.length === 0) return [];
  const claimants = reportedProcesses(store, kind).map(({ process }) => process);
  for (const { source, root, origin, archived } of store.places()) {
    if (source.kind !== kind || origin !== LOCAL || archived) continue;
    const claims = await source.program?.claimsIn?.(root);
    for (const { process } of [...claims?.values() ?? []].flat()) claimants.push(process);
  }
  const claimed = new Set<number>();
  for (const process of claimants) {
    const isAgent = agents.some(({ pid }) => pid === process.pid);
    if (isAgent && await isAlive(process)) claimed.add(process.pid);
  }
  return agents.filter(({ pid }) => !claimed.has(pid));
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
    const isFresh = Math.abs(Date.now() - last.time) < trust &&
      !sessions.some(({ updated }) => Date.parse(updated) >= last.time);
    const ends = isFresh && await Promise.all(last.agents.map(({ pid }) => hasEnded(pid)));
    if (ends && !ends.includes(true)) return last;
  }
  const survey = await surveyAgents();
  if (survey) surveys.set(store, survey);
  return survey;
}

/** Finding no process says nothing of a directory that is in a container or on another machine. */
function absenceTest({ env }: Store): (session: Logged) => Presence {
  const home = homeOf(env);
  const isHere = memoized((cwd: string) => (!!home && isWithin(home, cwd)) || isReachable(cwd));
  return ({ entry, details: { cwd } }) => {
    if (!cwd || !isHere(cwd)) return { kind: "unknown" };
    return { kind: entry.log!.facts?.locked ? "gone" : "not_found" };
  };
}
