/** Settles a session's phase and what it needs from a person, once its process has been looked for. */
import { readEdited } from "../base/disk/read.ts";
import { hashText } from "../base/hash.ts";
import { MAX_PLAN_BYTES } from "../base/limits.ts";
import { DAY } from "../base/time.ts";
import { findOpen, isDismissed, listOpen } from "../events/open_questions.ts";
import { planPathOf } from "../store/entry.ts";
import type { Presence } from "./presence/matching.ts";
import type { Memory } from "./progress.ts";
import type { Summary } from "./summary.ts";
import type { Need, Overview, Phase } from "./types.ts";
import { whyUnheard } from "./unheard.ts";

/** Corrects an overview, which so far has only what the logs say. */
export async function applyPresence(
  overview: Overview,
  presence: Presence,
  now: number,
): Promise<void> {
  const { entry, summary, journal, unmerged } = overview;
  const { alive, process, pane, mayHaveTerminal } = presence;
  Object.assign(overview, { alive, process, pane, mayHaveTerminal });

  const prompts = openPrompts(overview, presence);
  overview.phase = phaseWith(overview.phase, presence, prompts.length > 0);
  const isGuess = presence.guessed ?? (alive === undefined && summary !== journal);
  overview.guessed = isGuess && ["running", "waiting", "lost"].includes(overview.phase);

  // Only the archive has this session of another machine, so nothing could ever close its needs.
  if (entry.machine && entry.archived) return;
  // A reply in another machine's copy reaches no agent that waits here.
  let requests = unmerged ? await requestsIn(overview, unmerged) : [];
  if (requests.length === 0 && journal) requests = await requestsIn(overview, journal);
  if (requests.length > 0) {
    overview.phase = "waiting";
    overview.guessed = false;
  }
  // A request that came through a hook is the same one that the tool's dialog shows.
  const isHandedOver = requests.some((need) => isFromDialog(need, journal!.progress.memory));
  const dismissed = journal?.progress.memory.dismissed;
  const isCurrent = ({ since }: Need): boolean =>
    now - Date.parse(since) <= DAY && !isDismissed(since, dismissed);
  const shownPrompts = alive === false || isHandedOver ? [] : prompts.filter(isCurrent);
  overview.needs = [...requests, ...shownPrompts];
}

/** Whether the agent waits at its tool's own dialog for approving a plan. */
export function isAtPlanDialog(overview: Overview): boolean {
  if (!overview.needs.some(({ kind }) => kind === "prompt")) return false;
  const { review, planTurn } = overview.summary.progress.memory;
  const asksAfterTurn = !!overview.entry.log?.source.program?.planQuestion;
  return asksAfterTurn ? planTurn === overview.summary.progress.turn : review?.state === "ready";
}

function phaseWith(logged: Phase, presence: Presence, hasPrompt: boolean): Phase {
  if (hasPrompt) return presence.alive === false ? "lost" : "waiting";
  let phase = logged;
  if (presence.phase === "running") phase = "running";
  if (presence.phase === "open" && logged !== "failed") phase = "open";
  return presence.alive === false && phase === "running" ? "lost" : phase;
}

/** What the tool's own dialogs ask, or were asking when its process died. */
function openPrompts(overview: Overview, presence: Presence): Need[] {
  // What the process says of itself is newer than its log.
  if (presence.phase === "running" || presence.phase === "open") return [];
  const logged = loggedPrompts(overview);
  if (logged.length > 0) return logged;
  if (presence.phase === "waiting") {
    return [prompt(presence.waitingFor || "input needed", presence.since || overview.updated)];
  }
  return presence.alive || presence.mayHaveTerminal ? promptAfterPlan(overview) : [];
}

function loggedPrompts({ summary, journal }: Overview): Need[] {
  const { questions, review, plan, ended } = summary.progress.memory;
  // logbook's own sessions have no dialogs.
  if (summary === journal || ended) return [];
  const prompts = listOpen(questions).map(({ id, text, since }) => prompt(text, since, id));
  if (review?.state === "ready") prompts.push(prompt(`plan: ${plan!.title}`, review.since!));
  return prompts;
}

/** Codex asks whether to go ahead after a turn that made a plan, and does not log that it asks. */
function promptAfterPlan({ entry, phase, summary: { progress } }: Overview): Need[] {
  const question = entry.log?.source.program?.planQuestion;
  const { plan, planTurn } = progress.memory;
  if (!question || phase !== "open" || planTurn !== progress.turn) return [];
  return [prompt(`${question} ${plan!.title}`, progress.last_activity)];
}

function prompt(text: string, since: string, id: string | null = null): Need {
  return { kind: "prompt", id, revision: null, text, since };
}

/** The questions and the plan that can be replied to through logbook. */
async function requestsIn(overview: Overview, journal: Summary): Promise<Need[]> {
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
  const request = kind === "plan" ? review : findOpen(questions, id!);
  return !!request?.dialog;
}
