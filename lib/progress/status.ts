/** Picks the sessions that `status` shows, and makes their rows. */
import { fs } from "../base/platform/mod.ts";
import { isInRepo, repoFinder } from "../base/repo.ts";
import { DAY } from "../base/time.ts";
import { findEntries } from "../store/catalog.ts";
import type { Entry } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import { inScopeOf } from "../store/scopes.ts";
import { GIT_COUNTS, GitCounter, type GitCounts, NO_WORK } from "./git/counts.ts";
import {
  type Dated,
  modelOf,
  newestFirst,
  type Overview,
  overviews,
  type Phase,
  warnOfAll,
} from "./overview.ts";
import { mayBeLive } from "./presence/may_be_live.ts";
import { aliveBy } from "./presence/presence.ts";
import { agentOf, inFolder, named, requireNames, type Where, workedIn } from "./select.ts";
import { titleOf } from "./title.ts";
import { withUnprompted } from "./with_unprompted.ts";

/** One session in `status`. */
export type StatusRow = {
  id: string;
  /** `local`, a name from `config.json`, or the root that it was read from. */
  origin: string;
  source: string;
  /** The session that started this one as a subagent. */
  parent: string | null;
  agent: string;
  assignment: string;
  title: string;
  cwd: string;
  /** The main working tree of its repository, or else `cwd`. */
  repo: string;
  /** What is checked out in its directory now, or if that is gone, what its log last named. */
  branch: string | null;
  phase: Phase;
  /** Whether its process runs, or `null` if that cannot be known. */
  alive: boolean | null;
  pid: number | null;
  /** What it waits for from a person. */
  needs: string | null;
  /** It seems to be running, but has no process to check and has been silent for 30 minutes. */
  stale: boolean;
  /** No process vouches for its phase: it rests on the log, or on a directory that an agent is in. */
  guessed: boolean;
  turn: number;
  queued: number;
  tool_calls: number;
  commits_ahead: number;
  changed_files: number;
  /** Those of the two counts that are 0 only because git failed or took too long, if any are. */
  uncounted?: (keyof GitCounts)[];
  /** It is there while the agent runs and has no log yet. */
  unprompted?: true;
  model: string;
  conversation: string | null;
  last_activity: string | null;
  last_note: string;
};

/** Which sessions `status` shows. By default, those that are waiting, running or recent. */
export type StatusOptions = Where & {
  /** Agents, ids or the starts of ids. */
  names?: readonly string[];
  all?: boolean;
};

export async function status(store: Store, options: StatusOptions): Promise<StatusRow[]> {
  const all = await candidateOverviews(store, options);
  const sessions = shown(store, all, options, await workedIn(store, all, options));
  warnOfAll(store, all, sessions);
  return await rowsOf(store, sessions, new GitCounter(store.env));
}

/** How many rows of `status` wait for a person, and how many agents are at work. */
export type StatusCounts = {
  waiting: number;
  running: number;
  /** The `ssh` origins that are left out, if any are. */
  partial?: string[];
};

/** As much of a row as it takes to count it once. */
export type PhaseRow = Pick<
  StatusRow,
  "id" | "origin" | "source" | "parent" | "phase" | "stale" | "needs"
>;

/** Runs no git and reads no title, so that a prompt can call it at every line. */
export async function phases(store: Store, options: StatusOptions): Promise<PhaseRow[]> {
  // An agent with no prompt is in neither count, so it is looked for only if it may be named.
  const all = await candidateOverviews(store, options, !!options.names?.length);
  return shown(store, all, options).map(({ entry, details, phase, stale, needs }) => {
    const { id, origin, source } = entry;
    const parent = details.parent ?? null;
    return { id, origin, source, parent, phase, stale, needs: needs[0]?.text ?? null };
  });
}

export function countRows(
  rows: readonly PhaseRow[],
): StatusCounts {
  const working = rows.filter(({ phase, stale }) => phase === "running" && !stale);
  const ids = new Set(working.map((row) => inScopeOf(row, row.id)));
  return {
    waiting: rows.filter(({ needs }) => needs !== null).length,
    // A subagent and the agent that waits for it are one piece of work.
    running: working.filter((row) => !ids.has(inScopeOf(row, row.parent ?? ""))).length,
  };
}

async function candidateOverviews(
  store: Store,
  options: StatusOptions,
  wantsUnprompted = true,
): Promise<Overview[]> {
  const start = Date.now();
  const entries = await candidates(store, options);
  const logged = await overviews(store, entries, { warnings: "unreadable", beside: [] });
  const all = wantsUnprompted ? await withUnprompted(store, logged, start) : logged;
  requireNames(store, all, options.names);
  return all;
}

/** The sessions that have to be read to find those that are shown. */
export async function candidates(store: Store, { all, names }: StatusOptions): Promise<Entry[]> {
  const entries = await findEntries(store);
  return all || names?.length ? entries : await mayBeLive(store, entries);
}

export function shown(
  store: Store,
  all: Overview[],
  options: StatusOptions,
  inPlace: Overview[] = inFolder(store, all, options),
): Overview[] {
  const since = store.now() - DAY;
  const isCurrent = ({ entry, needs, phase, presence, details, updated }: Overview): boolean =>
    needs.length > 0 || !!entry.unprompted ||
    (!!aliveBy(presence) && (phase === "running" || phase === "waiting")) ||
    (!details.parent && Date.parse(updated) >= since);
  const isNamed = new Set(named(store, all, options.names));
  return inPlace.filter((overview) => isNamed.has(overview))
    .filter((overview) => options.all || options.names?.length || isCurrent(overview))
    .sort(waitingFirst);
}

export function waitingFirst(a: Dated & { phase: Phase }, b: Dated & { phase: Phase }): number {
  return Number(b.phase === "waiting") - Number(a.phase === "waiting") || newestFirst(a, b);
}

export function rowsOf(
  store: Store,
  sessions: Overview[],
  git: Pick<GitCounter, "count">,
): Promise<StatusRow[]> {
  const repoOf = repoFinder(store);
  return Promise.all(sessions.map(async (overview): Promise<StatusRow> => {
    const { entry, details, summary: { progress, gitBranch = null } } = overview;
    const cwd = details.cwd ?? "";
    const { root, branch } = repoOf(cwd, entry.machine);
    const counts = entry.machine ? NO_WORK : await git.count(cwd, details.base);
    const uncounted = GIT_COUNTS.filter((name) => counts[name] === undefined);
    return {
      id: entry.id,
      origin: entry.origin,
      source: entry.source,
      parent: details.parent || null,
      agent: agentOf(overview),
      assignment: details.assignment || entry.id,
      title: await titleOf(store, overview),
      cwd,
      repo: root,
      branch: gitBranch && !entry.machine && !fs.exists(cwd) ? gitBranch : branch,
      phase: overview.phase,
      alive: aliveBy(overview.presence),
      pid: overview.presence.process?.pid ?? null,
      needs: overview.needs[0]?.text ?? null,
      stale: overview.stale,
      guessed: overview.guessed,
      turn: progress.turn,
      queued: entry.log?.facts?.queued ?? progress.queued,
      tool_calls: progress.tool_calls,
      commits_ahead: counts.commits_ahead ?? 0,
      changed_files: counts.changed_files ?? 0,
      ...uncounted.length > 0 && isInRepo(cwd) && { uncounted },
      ...entry.unprompted && { unprompted: true },
      model: modelOf(overview),
      conversation: details.conversation || null,
      last_activity: overview.updated || null,
      last_note: progress.last_note,
    };
  }));
}
