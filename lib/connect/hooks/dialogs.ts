/**
 * Claude Code's dialogs for a plan and for questions. While the hook waits, a dialog is also in the
 * inbox, and whichever of the two places gets a reply first decides.
 */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { os } from "../../base/platform/mod.ts";
import { isBlank } from "../../base/text.ts";
import { waitFor, type WaitOptions } from "../../base/wait.ts";
import { isDecided } from "../../events/review.ts";
import type { Process } from "../../events/types.ts";
import { currentPlan } from "../../plans/current.ts";
import {
  answerInDialog,
  askInDialog,
  dismissQuestions,
  dismissUnheard,
} from "../../plans/dialog.ts";
import { planTextAt } from "../../plans/files.ts";
import { PLAN } from "../../plans/plan_fold.ts";
import { EXCHANGE, stateOf } from "../../plans/questions_fold.ts";
import { closeDialog, openDialog, withPlan } from "../../plans/review.ts";
import { isAlive, processRecord } from "../../progress/presence/liveness.ts";
import { hasClosed } from "../../progress/unheard.ts";
import type { Handle } from "../../store/handle.ts";

const ACCEPT_EDITS = { type: "setMode", mode: "acceptEdits", destination: "session" };

/** Gives the decision on `ExitPlanMode`, or nothing if its dialog ended some other way. */
export async function reviewPlan(
  handle: Handle,
  input: Fields,
  options: WaitOptions,
): Promise<Fields | undefined> {
  const file = asText(input.planFilePath);
  const text = asText(input.plan) || (file && await planTextAt(file)) || "";
  if (isBlank(text)) return undefined;
  const hook = processRecord(os.pid);
  await openDialog(handle, text, hook);

  await waitWithAgent(handle, "a verdict on the plan", options, async () => {
    // A verdict ends the wait, and so does a newer plan, which has a hook of its own.
    const { dialog } = (await currentPlan(handle)).review ?? {};
    return dialog?.pid !== hook.pid || dialog.seen !== hook.seen;
  });
  if ((await currentPlan(handle)).revisions.length === 0) return undefined;
  // The plan is read under the lock, or an edit could be seen without the approval that comes with
  // it. Taking the lock also records any verdict that the agent's own log shows.
  const plan = await withPlan(handle, () => {});
  const { state, comment } = plan.revisions.at(-1)!;
  if (plan.review?.decidedInDialog || !isDecided(state)) return undefined;
  if (state === "approved") {
    // Without `updatedInput`, Claude Code ignores an approval.
    const allow = { behavior: "allow", updatedInput: { ...input, plan: plan.text } };
    return plan.review?.acceptsEdits ? { ...allow, updatedPermissions: [ACCEPT_EDITS] } : allow;
  }
  return { behavior: "deny", message: comment ?? "The user rejected the plan." };
}

/** Records the text that Claude went on with, and gives the approval's comment, once. */
export async function noteApproval(handle: Handle, response: Fields): Promise<string | undefined> {
  const approved = asText(response.plan);
  await closeDialog(handle, isBlank(approved) ? undefined : approved);
  const { review, revisions } = await currentPlan(handle);
  const comment = revisions.at(-1)?.comment;
  if (review?.state !== "approved" || review.received || !comment) return undefined;
  await handle.append([{ type: "received", revision: review.revision }]);
  return `The user approved the plan with this comment: ${comment}`;
}

/** Gives the decision on `AskUserQuestion` once all its questions have an answer. */
export async function answerQuestions(
  handle: Handle,
  input: Fields,
  options: WaitOptions,
): Promise<Fields | undefined> {
  const answers = await collectAnswers(handle, input, options, (hook) => hasClosed(handle, hook));
  if (!answers) return undefined;
  const given = questionsIn(input).map(({ key }, at) => [key, answers[at]]);
  return { behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(given) } };
}

/** Puts a dialog's questions in the inbox, and gives their answers in order once all have one. */
export async function collectAnswers(
  handle: Handle,
  input: Fields,
  options: WaitOptions,
  isClosed: (hook: Process) => Promise<boolean>,
): Promise<string[] | undefined> {
  const questions = questionsIn(input);
  if (questions.length === 0) return undefined;
  const hook = processRecord(os.pid);
  const ids = await askInDialog(handle, questions.map(({ shown }) => shown), hook);

  try {
    await waitWithAgent(handle, "an answer", options, async () => {
      const exchange = await handle.readJournal(EXCHANGE);
      const states = ids.map((id) => stateOf(exchange, id));
      return states.includes("dismissed") || !states.includes("open") || await isClosed(hook);
    });
  } finally {
    await dismissQuestions(handle, ids);
  }
  const { answers } = await handle.readJournal(EXCHANGE);
  return ids.every((id) => answers.has(id)) ? ids.map((id) => answers.get(id)!) : undefined;
}

/** Records the answers that Claude went on with, wherever they were given. */
export async function noteAnswers(handle: Handle, response: Fields): Promise<void> {
  const answers = asFields(response.answers);
  const answered = questionsIn(response).filter(({ key }) => typeof answers[key] === "string");
  await answerInDialog(
    handle,
    new Map(answered.map(({ key, shown }) => [shown.text, asText(answers[key]).toWellFormed()])),
  );
}

/** Each question as the inbox shows it, and the key under which Claude Code takes its answer. */
function questionsIn(
  input: Fields,
): { key: string; shown: { text: string; choices?: string[] } }[] {
  return asList(input.questions).map(asFields).map(({ question, options, multiSelect }) => {
    const key = asText(question);
    const offered = asList(options).map(asFields).map(({ label, description }) => ({
      label: asText(label).toWellFormed(),
      description: asText(description),
    }));
    const explained = offered.filter(({ label, description }) =>
      description && description !== label
    );
    const lines = [
      multiSelect ? `${key} (one or more, with commas between)` : key,
      ...explained.map(({ label, description }) => `${label}: ${description}`),
    ];
    const choices = offered.length > 0 ? offered.map(({ label }) => label) : undefined;
    return { key, shown: { text: lines.join("\n").toWellFormed(), choices } };
  });
}

/** Waits until `isOver`, or until Claude Code is gone, since killing it leaves its hook running. */
async function waitWithAgent(
  { store }: Handle,
  what: string,
  options: WaitOptions,
  isOver: () => Promise<boolean>,
): Promise<void> {
  const agent = processRecord(Number(store.env.CLAUDE_PID));
  // Older versions name no process, and a hook in a container cannot see it.
  const isVisible = await isAlive(agent);
  await waitFor(what, options, async () => {
    const isGone = isVisible && !await isAlive(agent);
    return isGone || await isOver() || undefined;
  });
}

/** Closes the plan's dialog, and withdraws the questions that nothing waits for any more. */
export async function closeAll(handle: Handle): Promise<void> {
  if ((await handle.readJournal(PLAN))?.review?.dialog) await closeDialog(handle);
  await dismissUnheard(handle);
}
