/** Questions for a person: asking, answering, and waiting for the answer. */
import { ConflictError, InputError, NotFoundError } from "../base/errors.ts";
import { isChosenId, isId } from "../base/ids.ts";
import { isSameJson } from "../base/json.ts";
import { clip, quote, requireText } from "../base/text.ts";
import { waitFor, type WaitOptions } from "../base/wait.ts";
import { isOpen, listOpen } from "../events/open_questions.ts";
import { whereToReply } from "../progress/inbox.ts";
import { overviewOf } from "../progress/overview.ts";
import { waitersFor } from "../progress/presence/waiters.ts";
import { whyUnheard } from "../progress/unheard.ts";
import { OWN } from "../sources/logbook.ts";
import { refuseOtherMachine } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import { decide, dialogClosed, idRequired, refuseAgentsDecision } from "./permissions.ts";
import {
  EXCHANGE,
  type Exchange,
  isPlainQuestion,
  type Question,
  stateOf,
} from "./questions_fold.ts";

/** What a question suggests, and how it is told from one that was asked before. */
export type AskOptions = {
  /** Asking with the same id again asks nothing. By default `q1`, `q2` and so on. */
  id?: string;
  /** Takes up a question with the same text, if no waiter has had its answer yet. */
  resume?: boolean;
  /** Answers to suggest. Any other is allowed too. */
  choices?: readonly string[];
};

/** Which question to answer. */
export type AnswerOptions = {
  id?: string;
  /** Refuses, as the command does, to decide on your own agent's permission from inside an agent. */
  refuseAgents?: boolean;
};

export const ANSWER_OPTIONS = ["id", "refuseAgents"] as const;

/** Gives the id of the question, which is that of an earlier one if this repeats it. */
export async function ask(
  handle: Handle,
  given: string,
  { id, resume, choices: suggested }: AskOptions,
): Promise<string> {
  const text = requireText(given, "ask a question").toWellFormed();
  const choices = checkChoices(suggested);
  if (id !== undefined && !isId(id)) {
    throw new InputError(
      `Cannot use ${quote(id)} as a question's id: use letters, digits, ".", "_" or "-"`,
    );
  }
  return await handle.writeJournal(async ({ write, look }) => {
    const exchange = await look(EXCHANGE);
    const { questions } = exchange;
    const hasChoices = (known: Question): boolean =>
      !choices || isSameJson(known.choices ?? [], choices);
    const isPending = (known: Question): boolean =>
      known.text === text && hasChoices(known) && !known.received && isPlainQuestion(known) &&
      stateOf(exchange, known.id) !== "dismissed";
    const pending = resume && !id ? [...questions.values()].findLast(isPending) : undefined;
    const earlier = id ? questions.get(id) : pending;
    if (earlier && earlier.text.trim() !== text.trim()) {
      const cause = `that id belongs to the question ${quote(earlier.text)}`;
      throw new ConflictError(`Cannot ask ${quote(id)}: ${cause}, so choose another`, {
        code: "id_in_use",
      });
    }
    if (earlier) {
      if (!hasChoices(earlier)) {
        const message = `the question ${quote(id)} was asked with other choices, which stay`;
        handle.store.warn({ path: handle.journal.path, message });
      }
      write([]);
      return earlier.id;
    }
    const newId = id ?? freeId(questions);
    write([{ type: "question", id: newId, text, choices }]);
    return newId;
  }, { views: [EXCHANGE] });
}

/** The choices without repeats, or nothing if there are none. */
function checkChoices(given: readonly string[] | undefined): string[] | undefined {
  const list = given ?? [];
  if (!Array.isArray(list)) {
    throw new InputError(`Cannot use ${quote(given)} as the choices: give a list of texts`);
  }
  const choices = Array.from(list, (text) => requireText(text, "offer a choice").toWellFormed());
  return choices.length > 0 ? [...new Set(choices)] : undefined;
}

export function freeId(questions: { has(id: string): boolean }): string {
  let number = 1;
  while (questions.has(`q${number}`)) number++;
  return `q${number}`;
}

/** Gives the id of the question that was answered. */
export async function answer(
  handle: Handle,
  text: string,
  { id, refuseAgents }: AnswerOptions,
): Promise<string> {
  if (typeof text !== "string") {
    throw new InputError(`Cannot answer with ${quote(text)}: give text`);
  }
  refuseOtherMachine(handle.entry, "answer", "reply_elsewhere");
  const permissions = await waitersFor(handle.store, handle.entry, "permission");
  if (id === undefined && permissions.length > 0) throw idRequired();
  const permission = permissions.find((one) => one.id === id);
  if (permission) {
    await decide(handle, permission, text);
    return permission.id;
  }
  const ours = await handle.readJournal(EXCHANGE);
  const isOurs = id === undefined ? !!ours.open : ours.questions.has(id);
  // A permission leaves nothing behind but the form of its id.
  const wasPermission = !isOurs && id && !isChosenId(id) && handle.entry.source !== OWN;
  if (wasPermission) throw dialogClosed(handle, id);
  if (!isOurs && await isAskingElsewhere(handle)) throw reachesNobody(handle);
  const unheard = await unheardQuestions(handle, ours);
  const choose = (exchange: Exchange): string => {
    const question = questionToAnswer(exchange, id, unheard);
    if (unheard.has(question)) throw reachesNobody(handle, unheard.get(question));
    if (id === undefined && exchange.questions.get(question)!.tool) throw idRequired();
    const state = stateOf(exchange, question);
    if (state === "open") return question;
    if (exchange.questions.get(question)!.dialog) {
      throw reachesNobody(handle, `${quote(question)} was ${state} already`);
    }
    const cause = `it was ${state} already, so send a correction as a message`;
    throw new ConflictError(`Cannot answer ${quote(question)}: ${cause}`, {
      code: "question_settled",
    });
  };
  // A refusal comes before the lock, so that it leaves no new log behind.
  const { tool } = ours.questions.get(choose(ours))!;
  if (tool && refuseAgents) await refuseAgentsDecision(handle);
  return await handle.writeJournal(async ({ write, look }) => {
    const question = choose(await look(EXCHANGE));
    write([{ type: "answer", id: question, text }]);
    return question;
  });
}

/** The open questions whose answer would reach nobody, and why. */
export async function unheardQuestions(
  handle: Handle,
  { open }: Exchange,
): Promise<Map<string, string>> {
  const unheard = new Map<string, string>();
  if (!open || handle.entry.source === OWN) return unheard;
  const overview = await overviewOf(handle);
  for (const question of listOpen(open)) {
    const cause = await whyUnheard(overview, question);
    if (cause) unheard.set(question.id, cause);
  }
  return unheard;
}

function reachesNobody({ entry }: Handle, cause?: string): ConflictError {
  const elsewhere = `a reply given here would reach nobody, so ${whereToReply(entry)}`;
  return new ConflictError(`Cannot answer: ${cause ? `${cause}; ` : ""}${elsewhere}`, {
    code: "reply_elsewhere",
  });
}

/** Whether the agent has put something before its user in its own dialog. */
async function isAskingElsewhere(handle: Handle): Promise<boolean> {
  const { open, questions } = await handle.read(EXCHANGE);
  if (listOpen(open).some(({ id }) => questions.get(id)!.mirrored)) return true;
  const { phase, needs } = await overviewOf(handle);
  return phase === "waiting" && (needs.length === 0 || needs.some(({ kind }) => kind === "prompt"));
}

/** The question that was named, or else the only open one. */
function questionToAnswer(
  exchange: Exchange,
  given: string | undefined,
  unheard: ReadonlyMap<string, string>,
): string {
  if (given !== undefined) {
    if (!exchange.questions.has(given)) throw noSuchQuestion(given);
    return given;
  }
  const open = listOpen(exchange.open).map(({ id }) => id);
  const answerable = open.filter((id) => !unheard.has(id));
  if (answerable.length > 1) {
    const ids = clip(answerable.join(", "), 200);
    const message = `Cannot answer: ${answerable.length} questions are open (${ids}), so name one`;
    throw new InputError(message, { code: "ambiguous_question" });
  }
  // One that cannot be answered is better than none, since the caller can then say why.
  const id = answerable[0] ?? open[0] ?? [...exchange.questions.keys()].at(-1);
  if (id === undefined || !exchange.questions.has(id)) throw noSuchQuestion();
  return id;
}

function noSuchQuestion(id?: string): NotFoundError {
  const what = id === undefined ? "an open question" : `the question ${quote(id)}`;
  return new NotFoundError(`Cannot find ${what} in this session: check the inbox`, {
    code: "question_not_found",
  });
}

function exchangeWith(handle: Handle, id: string): Promise<Exchange> {
  return handle.read(EXCHANGE, ({ questions }) => questions.has(id));
}

export async function findAnswer(handle: Handle, id: string): Promise<string | undefined> {
  return (await exchangeWith(handle, id)).answers.get(id);
}

export function waitForAnswer(handle: Handle, id: string, options: WaitOptions): Promise<string> {
  return waitFor(`an answer to ${quote(id)}, which stays open`, options, async () => {
    const { questions, answers, open } = await exchangeWith(handle, id);
    if (answers.has(id)) return answers.get(id);
    if (!questions.has(id)) throw noSuchQuestion(id);
    if (isOpen(open, id)) return undefined;
    throw new ConflictError(
      `The question ${quote(id)} was dismissed without an answer; ask anew if it still matters`,
      { code: "dismissed" },
    );
  });
}

/** Notes that an answer has reached the agent, so that the same text asks afresh. */
export async function acknowledge(handle: Handle, id: string): Promise<void> {
  const question = (await handle.readJournal(EXCHANGE)).questions.get(id);
  if (!question || question.received) return;
  await handle.append([{ type: "received", question: id }]);
}
