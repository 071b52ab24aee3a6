/** Settles a session's phase and what it needs from a person, once its process has been looked for. */
import { readEdited } from "../base/disk/read.ts";
import { hashText } from "../base/hash.ts";
import { MAX_PLAN_BYTES } from "../base/limits.ts";
import { DAY, MINUTE } from "../base/time.ts";
import { findOpen, isDismissed, listOpen } from "../events/open_questions.ts";
import { type Entry, planPathOf } from "../store/entry.ts";
import { aliveBy, isGuess, type Presence } from "./presence/presence.ts";
import type { Waiter } from "./presence/waiters.ts";
import type { Summary } from "./summary.ts";
import type { Logged, Need, Overview, Phase } from "./types.ts";
import { whyUnheard } from "./unheard.ts";

const STALE_MS = 30 * MINUTE;
const UNDER_WAY: readonly Phase[] = ["running", "waiting", "lost"];

/** `requests` are what {@linkcode requestsIn} gives. */
export function settle(
  session: Logged,
  presence: Presence,
  requests: Need[],
  now: number,
): Overview {
  const { entry, summary, journal, updated } = session;
  const alive = aliveBy(presence);
  const prompts = openPrompts(session, presence);
  const phase = requests.length > 0 ? "waiting" : phaseOf(session, presence, prompts.length > 0);
  const stale = phase === "running" && alive === null && !isRecent(updated, STALE_MS, now);
  // logbook's own log is its agent's word, and a request waits whatever the agent does.
  const isVouchedFor = requests.length > 0 || !isGuess(presence) || (summary === journal && !stale);

  // A request that came through a hook is the same one that the tool's dialog shows.
  const isHandedOver = requests.some((need) => isFromDialog(need, journal));
  // Only a dialog that no process confirms can lapse.
  const isCurrent = ({ since }: Need): boolean =>
    (alive ?? isRecent(since, DAY, now)) && !isDismissed(since, journal?.progress.memory.dismissed);
  const shownPrompts = isHandedOver || isBeyondReach(entry) ? [] : prompts.filter(isCurrent);
  return Object.assign(session, {
    presence,
    phase,
    stale,
    guessed: !isVouchedFor && UNDER_WAY.includes(phase),
    needs: [...requests, ...shownPrompts],
  });
}

function isRecent(time: string, ms: number, now: number): boolean {
  return now - Date.parse(time) <= ms;
}

/** Only the archive has this session of another machine, so nothing could ever close its needs. */
function isBeyondReach({ machine, archived }: Entry): boolean {
  return !!(machine && archived);
}

/** Whether the agent waits at its tool's own dialog for approving a plan. */
export function isAtPlanDialog(overview: Overview): boolean {
  if (!overview.needs.some(({ kind, tool }) => kind === "prompt" && !tool)) return false;
  const { review, planTurn } = overview.summary.progress.memory;
  const asksAfterTurn = !!overview.entry.log?.source.program?.planQuestion;
  return asksAfterTurn ? planTurn === overview.summary.progress.turn : review?.state === "ready";
}

function phaseOf(session: Logged, presence: Presence, hasPrompt: boolean): Phase {
  let phase: Phase = session.loggedPhase;
  const said = presence.doing?.phase;
  if (hasPrompt) phase = "waiting";
  else if (said === "running" || (said === "open" && phase !== "failed")) phase = said;
  const isInTurn = phase === "running" || phase === "waiting";
  const alive = aliveBy(presence);
  if (isInTurn && alive) return phase;
  if (wasStopped(session, presence)) return "canceled";
  return isInTurn && alive === false ? "lost" : phase;
}

/** Whether a person stopped the latest turn, and no other process has taken the session up since. */
function wasStopped({ summary, journal }: Logged, { process }: Presence): boolean {
  const stopped = journal?.progress.memory.stopped;
  return stopped?.turn === summary.progress.turn && (!process || process.pid === stopped.pid);
}

/** What the tool's own dialogs ask, or were asking when its process died. */
function openPrompts(session: Logged, presence: Presence): Need[] {
  const { doing } = presence;
  if (doing && doing.phase !== "waiting") return [];
  const logged = loggedPrompts(session);
  if (logged.length > 0) return logged;
  if (doing) return [prompt(doing.waitingFor || "input needed", doing.since || session.updated)];
  return aliveBy(presence) || presence.kind === "in_doubt" ? promptAfterPlan(session) : [];
}

function loggedPrompts({ summary, journal }: Logged): Need[] {
  const { questions, review, plan, ended } = summary.progress.memory;
  // logbook's own sessions have no dialogs.
  if (summary === journal || ended) return [];
  const prompts = listOpen(questions).map(({ id, text, since }) => prompt(text, since, id));
  if (review?.state === "ready") prompts.push(prompt(`plan: ${plan!.title}`, review.since!));
  return prompts;
}

/** Codex asks whether to go ahead after a turn that made a plan, and does not log that it asks. */
function promptAfterPlan({ entry, loggedPhase, summary: { progress } }: Logged): Need[] {
  const question = entry.log?.source.program?.planQuestion;
  const { plan, planTurn } = progress.memory;
  if (!question || loggedPhase !== "open" || planTurn !== progress.turn) return [];
  return [prompt(`${question} ${plan!.title}`, progress.last_activity)];
}

function prompt(text: string, since: string, id: string | null = null): Need {
  return { kind: "prompt", id, revision: null, text, since };
}

export function needOf({ id, text, since, tool, input }: Waiter<"permission">): Need {
  return { ...prompt(text, since, id), choices: ["allow", "deny"], tool, input };
}

/** The questions and the plan that can be replied to through logbook. */
export async function requestsIn(session: Logged, presence: Presence): Promise<Need[]> {
  const { entry, journal, unmerged } = session;
  if (isBeyondReach(entry)) return [];
  // A reply in another machine's copy reaches no agent that waits here.
  const here = await openIn(unmerged, { ...session, presence });
  return here.length > 0 ? here : await openIn(journal, { ...session, presence });
}

async function openIn(
  journal: Summary | undefined,
  overview: Logged & { presence: Presence },
): Promise<Need[]> {
  if (!journal) return [];
  const { questions, review, plan } = journal.progress.memory;
  const needs: Need[] = [];
  for (const { dialog, approval: _, ...open } of listOpen(questions)) {
    if (await whyUnheard(overview, { dialog })) continue;
    needs.push({ kind: open.tool ? "prompt" : "question", revision: null, ...open });
  }
  if (review?.state !== "ready" || await whyUnheard(overview, review)) return needs;
  const { revision, since = "" } = review;
  // An edit by hand makes a new draft. A file that cannot be read changes nothing.
  const path = planPathOf(overview.entry, journal.planFile);
  const text = await readEdited(path, MAX_PLAN_BYTES).catch(() => undefined);
  if (text !== undefined && hashText(text) !== plan!.hash) return needs;
  return [...needs, { kind: "plan", id: null, revision, text: plan!.title, since }];
}

function isFromDialog({ kind, id }: Need, journal: Summary | undefined): boolean {
  if (kind === "prompt") return true;
  const { review, questions } = journal!.progress.memory;
  const request = kind === "plan" ? review : findOpen(questions, id!);
  return !!request?.dialog;
}
