/** The writes for questions that an agent's own dialog shows too, while a hook waits. */
import { isOpen } from "../events/open_questions.ts";
import type { Process } from "../events/types.ts";
import type { Handle } from "../store/handle.ts";
import type { Draft } from "../store/journal_lines.ts";
import { freeId, unheardQuestions } from "./questions.ts";
import { EXCHANGE } from "./questions_fold.ts";

/** Puts a dialog's questions in the inbox, all at once, and gives their ids. */
export async function askInDialog(
  handle: Handle,
  questions: readonly { text: string; choices?: string[] }[],
  dialog: Process,
): Promise<string[]> {
  await dismissUnheard(handle);
  return await handle.writeJournal(async ({ write, look }) => {
    const taken = new Set((await look(EXCHANGE)).questions.keys());
    const drafts = questions.map((question) => {
      const id = freeId(taken);
      taken.add(id);
      return { type: "question", id, ...question, dialog } as const;
    });
    write(drafts);
    return drafts.map(({ id }) => id);
  }, { views: [EXCHANGE] });
}

/** Records the answers that the agent went on with, by the text of their questions. */
export async function answerInDialog(
  handle: Handle,
  given: ReadonlyMap<string, string>,
): Promise<void> {
  await handle.writeJournal(async ({ write, look }) => {
    const { questions, answers } = await look(EXCHANGE);
    const asked = [...questions.values()].filter(({ dialog }) => dialog);
    const drafts: Draft[] = [];
    for (const [question, text] of given) {
      const id = asked.findLast((known) => known.text === question)?.id;
      if (!id || answers.get(id) === text) continue;
      drafts.push({ type: "answer", id, text, in_dialog: true });
    }
    write(drafts);
  }, { views: [EXCHANGE] });
}

/** Withdraws those of these questions that are still open. */
export async function dismissQuestions(handle: Handle, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await handle.writeJournal(async ({ write, look }) => {
    const { open } = await look(EXCHANGE);
    write(ids.filter((id) => isOpen(open, id)).map((id) => ({ type: "dismissed", question: id })));
  }, { views: [EXCHANGE] });
}

/** Withdraws what a hook that was killed has left open. */
export async function dismissUnheard(handle: Handle): Promise<void> {
  const exchange = await handle.readJournal(EXCHANGE);
  const unheard = [...(await unheardQuestions(handle, exchange)).keys()];
  await dismissQuestions(handle, unheard.filter((id) => exchange.questions.get(id)!.dialog));
}
