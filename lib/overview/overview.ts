/** Joins a session's log, its companion and its process into what is true of it now. */
import { hashText } from "../base/hash.ts";
import { MAX_PLAN_BYTES } from "../base/limits.ts";
import { compare } from "../base/text.ts";
import { compareTimes, DAY, later, MINUTE } from "../base/time.ts";
import type { Warning } from "../disk/folders.ts";
import { readEdited } from "../disk/read.ts";
import type { Ending, Process } from "../events/types.ts";
import { findOpen, isDismissed, listOpen } from "../folds/open_questions.ts";
import type { Memory } from "../folds/progress.ts";
import { damageIn } from "../folds/reading.ts";
import {
  type FullDetails,
  isUnsettled,
  SUMMARY,
  type Summary,
  withDetails,
} from "../folds/summary.ts";
import { findEntries } from "../store/catalog.ts";
import { type Entry, journalOf, logsOf, planPathOf } from "../store/entry.ts";
import { foldAll, type FoldOptions, refuseUnreadable, warnOfDamage } from "../store/fold.ts";
import type { Handle } from "../store/handle.ts";
import type { Store } from "../store/store.ts";
import { awakeSince } from "./awake.ts";
import type { Presence } from "./matching.ts";
import { findPresences } from "./presence.ts";
import { whyUnheard } from "./unheard.ts";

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
};

export interface Overview {
  entry: Entry;
  /** Of the conversation's log. */
  summary: Summary;
  /** Of the log that logbook writes, which is the same one for its own sessions. */
  journal: Summary | undefined;
  details: FullDetails;
  updated: string;
  damaged: boolean;
  /** What had to be skipped in its logs. */
  damage: Warning[];
  phase: Phase;
  /** Whether its process runs, where that can be known. */
  alive: boolean | undefined;
  /** The process that runs it now. */
  process?: Process;
  /** The tmux pane of that process, as `session:@window.%pane`. */
  pane?: string;
  stale: boolean;
  /** No process vouches for its phase. */
  guessed: boolean;
  needs: Need[];
}

export interface OverviewOptions extends FoldOptions {
  /** The sessions that a process may have besides the entries. Without this they are looked for. */
  beside?: readonly Overview[];
  /** Looks for the process of a session at rest back to this time, and not only for a day. */
  restingSince?: number;
}

const STALE_MS = 30 * MINUTE;

export function newestFirst(a: Overview, b: Overview): number {
  return compareTimes(b.updated, a.updated) || compare(a.entry.id, b.entry.id) ||
    compare(a.entry.source, b.entry.source) || compare(a.entry.origin, b.entry.origin);
}

export function modelOf({ entry, summary, journal }: Overview): string {
  return journal?.progress.model || entry.log?.facts?.details?.model || summary.progress.model;
}

export async function overviews(
  store: Store,
  entries?: readonly Entry[],
  options?: OverviewOptions,
): Promise<Overview[]> {
  const all = await readLogs(store, entries ?? await findEntries(store), options);
  const beside = entries ? options?.beside : [];
  const presences = await findPresences(
    store,
    all,
    (source) => othersOf(store, source, all, beside),
    options?.restingSince,
  );
  const now = store.now();
  for (const overview of all) {
    const presence = presences.get(overview);
    // Most sessions have nothing left to check, and waiting on each of them would add up.
    if (presence || isUnsettled(overview.summary) || isUnsettled(overview.journal)) {
      await settle(store, overview, presence ?? { alive: undefined });
    }
    if (overview.phase !== "running" || overview.alive !== undefined) continue;
    overview.stale = !(now - Date.parse(overview.updated) <= STALE_MS);
    overview.guessed = overview.stale || overview.summary !== overview.journal;
  }
  return all;
}

async function othersOf(
  store: Store,
  source: string,
  known: Overview[],
  beside: readonly Overview[] | undefined,
): Promise<Overview[]> {
  const keys = new Set(known.map(({ entry }) => entry.log?.key));
  if (beside) {
    return beside.filter(({ entry }) => entry.source === source && !keys.has(entry.log?.key));
  }
  const entries = await findEntries(store, { source, warn() {} });
  const others = awakeSince(store, entries, store.now() - DAY)
    .filter(({ log }) => !keys.has(log?.key));
  return await readLogs(store, others, { quiet: true, dry: true, onFailure() {} });
}

/** What the logs alone say. */
async function readLogs(
  store: Store,
  entries: readonly Entry[],
  options?: FoldOptions,
): Promise<Overview[]> {
  const readings = await foldAll(store, SUMMARY, entries.flatMap(logsOf), options);
  const all: Overview[] = [];
  for (const entry of entries) {
    const log = entry.log && readings.get(entry.log);
    const companion = entry.companion && readings.get(entry.companion);
    const main = log ?? companion;
    if (!main) continue;
    const summary = main.state;
    const journal = readings.get(journalOf(entry)!)?.state;
    const facts = entry.log?.facts;
    all.push({
      entry,
      summary,
      journal,
      details: withDetails(withDetails(summary.details, facts?.details), companion?.state.details),
      updated: later(summary.progress.last_activity, journal?.progress.last_activity ?? ""),
      damaged: damageIn(companion ?? main).length > 0,
      damage: log && companion ? damageIn(log).concat(damageIn(companion)) : damageIn(main),
      phase: facts?.ended ?? summary.progress.phase,
      alive: undefined,
      stale: false,
      guessed: false,
      needs: [],
    });
  }
  return all;
}

/** Reads these sessions, and gives the ones that `choose` picks. Others' damage is incidental. */
export async function chosenOverviews(
  store: Store,
  entries: readonly Entry[] | undefined,
  choose: (all: Overview[]) => Overview[] | Promise<Overview[]>,
  options?: OverviewOptions,
): Promise<Overview[]> {
  const all = await overviews(store, entries, { ...options, quiet: true });
  const chosen = await choose(all);
  const shown = new Set(chosen);
  for (const overview of all) warnOfDamage(store, overview.damage, shown.has(overview));
  return chosen;
}

export async function overviewOf(handle: Handle): Promise<Overview> {
  const [overview] = await overviews(handle.store, [await handle.refresh()], {
    onFailure: refuseUnreadable,
  });
  if (!overview) throw handle.journal.gone();
  return overview;
}

export interface WithPeers {
  overview: Overview;
  peers: Overview[];
}

/**
 * A session and the others of its source, each with its process however long it has been idle.
 * For work that must neither miss a process nor take another session's.
 */
export async function overviewWithPeers(handle: Handle): Promise<WithPeers> {
  const { store } = handle;
  const entry = await handle.refresh();
  const others = (await findEntries(store, { source: entry.source }))
    .filter(({ id, origin }) => id !== entry.id || origin !== entry.origin);
  const options = { quiet: true, beside: [], restingSince: 0 };
  const all = await overviews(store, [entry, ...others], options);
  // A log that cannot be read gives no overview, and reading it alone says why.
  const overview = all.find((one) => one.entry === entry) ?? await overviewOf(handle);
  return { overview, peers: all.filter((one) => one !== overview) };
}

async function settle(store: Store, overview: Overview, presence: Presence): Promise<void> {
  const { summary, journal } = overview;
  const { alive, guessed, process, pane } = presence;
  Object.assign(overview, { alive, process, pane });

  const { memory } = summary.progress;
  let prompts = summary === journal || memory.ended ? [] : promptsIn(memory);
  if (presence.phase === "waiting" && prompts.length === 0) {
    prompts = [prompt(presence.waitingFor || "input needed", presence.since || overview.updated)];
  } else if (presence.phase === "running" || presence.phase === "open") {
    prompts = [];
    if (presence.phase === "running" || overview.phase !== "failed") {
      overview.phase = presence.phase;
    }
  } else if (alive && prompts.length === 0) prompts = planDialogOf(overview);
  if (prompts.length > 0) overview.phase = "waiting";
  if (alive === false && (overview.phase === "running" || prompts.length > 0)) {
    overview.phase = "lost";
    prompts = [];
  }
  const isGuess = guessed ?? (alive === undefined && summary !== journal);
  overview.guessed = isGuess && ["running", "waiting", "lost"].includes(overview.phase);

  // Nothing would ever settle what was open when another machine's folder let go of a session.
  if (overview.entry.machine && overview.entry.archived) return;
  const own = journal ? await needsIn(overview, journal) : [];
  if (own.length > 0) Object.assign(overview, { phase: "waiting", guessed: false });
  const dismissed = journal?.progress.memory.dismissed;
  // What a hook handed over is the same as what the dialog shows.
  const handedOver = own.some((need) => isFromDialog(need, journal!.progress.memory));
  overview.needs = own.concat(
    prompts.filter(({ since }) =>
      !handedOver && store.now() - Date.parse(since) <= DAY &&
      !isDismissed(since, dismissed)
    ),
  );
}

function prompt(text: string, since: string): Need {
  return { kind: "prompt", id: null, revision: null, text, since };
}

function planDialogOf({ entry, phase, summary: { progress } }: Overview): Need[] {
  const question = entry.log?.source.program?.planQuestion;
  const { plan, planTurn } = progress.memory;
  if (!question || phase !== "open" || planTurn !== progress.turn) return [];
  return [prompt(`${question} ${plan!.title}`, progress.last_activity)];
}

function promptsIn({ questions, review, plan }: Memory): Need[] {
  const prompts = listOpen(questions).map(({ id, text, since }): Need => ({
    ...prompt(text, since),
    id,
  }));
  if (review?.state !== "ready") return prompts;
  return [...prompts, prompt(`plan: ${plan!.title}`, review.since!)];
}

async function needsIn(overview: Overview, journal: Summary): Promise<Need[]> {
  const { questions, review, plan } = journal.progress.memory;
  const needs: Need[] = [];
  for (const { dialog, ...open } of listOpen(questions)) {
    if (await whyUnheard(overview, { dialog })) continue;
    needs.push({ kind: "question", revision: null, ...open });
  }
  if (review?.state !== "ready" || await whyUnheard(overview, review)) return needs;
  const { revision, since = "" } = review;
  // An edit by hand makes a new draft. A file that cannot be read changes nothing.
  const path = planPathOf(overview.entry, journal.planFile);
  const text = await readEdited(path, MAX_PLAN_BYTES).catch(() => undefined);
  if (text !== undefined && hashText(text) !== plan!.hash) return needs;
  return [...needs, { kind: "plan", id: null, revision, text: plan!.title, since }];
}

function isFromDialog({ kind, id }: Need, { review, questions }: Memory): boolean {
  return !!(kind === "plan" ? review : findOpen(questions, id!))?.dialog;
}
