/** The fold over what an agent asked and a person answered. */
import { compareTimes } from "../base/time.ts";
import {
  dismissesAll,
  isDismissed,
  isOpen,
  listOpen,
  type OpenQuestions,
  stepOpenQuestions,
} from "../events/open_questions.ts";
import type { Event, PlanningStatus, Process } from "../events/types.ts";
import type { View } from "../store/view.ts";

/** A `user_prompt` is the agent's question, and a `user_response` is the person's answer to it. */
export type ConversationEntry = {
  type: "user_prompt" | "user_response";
  id: string;
  text: string;
  ts: string;
  /** The answers that a question suggests, if it has any. */
  choices?: string[];
};

export interface Question {
  id: string;
  text: string;
  choices?: string[];
  /** A waiter has been given the outcome. */
  received?: boolean;
  /** It was asked in another tool's own dialog, and can be answered only there. */
  mirrored?: boolean;
  /** The hook that took it from such a dialog. The conversation has it from the tool's own log. */
  dialog?: Process;
  /** The call that it asks permission for. */
  tool?: string;
  input?: unknown;
}

/** The reply to a dialog goes back through its hook, and that to a permission to the agent's host. */
export function isPlainQuestion({ dialog, tool }: Question): boolean {
  return !dialog && !tool;
}

/** A session's questions and answers, with the goal and status of its planning. */
export interface Exchange {
  prompt?: string;
  config?: string;
  status?: PlanningStatus;
  iterations: number;
  entries: ConversationEntry[];
  questions: Map<string, Question>;
  /** Other tools allow a second answer, which corrects the first. */
  answers: Map<string, string>;
  open?: OpenQuestions;
  /** When a person last withdrew what was open. */
  dismissed?: string;
}

type SavedExchange = Omit<Exchange, "questions" | "answers"> & {
  questions: [string, Question][];
  answers: [string, string][];
};

export const EXCHANGE: View<Exchange> = {
  checkpoint: {
    name: "questions",
    save: (all) => ({
      value: { ...all, questions: [...all.questions], answers: [...all.answers] },
    }),
    load(value) {
      const saved = value as SavedExchange;
      return { ...saved, questions: new Map(saved.questions), answers: new Map(saved.answers) };
    },
  },
  depth: "full",
  start: () => ({ iterations: 0, entries: [], questions: new Map(), answers: new Map() }),
  step,
  merge,
};

function step(exchange: Exchange, event: Event): void {
  const before = exchange.open;
  exchange.open = stepOpenQuestions(before, event);
  switch (event.type) {
    case "planning":
      exchange.prompt = event.prompt;
      exchange.config = event.config;
      exchange.iterations = event.iterations ?? 0;
      return;
    case "planning_status":
      exchange.status = event.status;
      return;
    case "iteration":
      exchange.iterations++;
      return;
    case "received": {
      const question = exchange.questions.get(event.question!);
      if (question) question.received = true;
      return;
    }
    case "question": {
      const { id, text, choices, mirrored, dialog, tool, input, time: ts } = event;
      if (!dialog) {
        const entry: ConversationEntry = { type: "user_prompt", id, text, ts };
        if (choices) entry.choices = choices;
        exchange.entries.push(entry);
      }
      exchange.questions.set(id, { id, text, choices, mirrored, dialog, tool, input });
      // A new question reopens a finished session. Other tools' own status is final.
      if (!mirrored) exchange.status = undefined;
      break;
    }
    case "answer": {
      const { id, text } = event;
      if (!exchange.questions.get(id)?.dialog) {
        exchange.entries.push({ type: "user_response", id, text, ts: event.time });
      }
      exchange.answers.set(id, text);
      break;
    }
    case "dismissed":
      if (event.revision !== undefined) return;
      if (dismissesAll(event)) exchange.dismissed = event.time;
      break;
    default:
      if (exchange.open === before) return;
  }
  // Only an event that opens or closes a question gets this far.
  if (!isFinished(exchange)) exchange.status = exchange.open ? "waiting_for_input" : "active";
}

function isFinished({ status }: Exchange): boolean {
  return status !== undefined && status !== "active" && status !== "waiting_for_input";
}

function merge(log: Exchange, companion: Exchange): Exchange {
  const open = mergeOpen(log, companion);
  const entries = log.entries.concat(companion.entries);
  const isMixed = log.entries.length > 0 && companion.entries.length > 0;
  const recordedStatus = isFinished(log) ? log.status : companion.status ?? log.status;
  return {
    prompt: companion.prompt ?? log.prompt,
    config: companion.config ?? log.config,
    status: open ? "waiting_for_input" : recordedStatus,
    iterations: log.iterations + companion.iterations,
    entries: isMixed ? entries.sort((a, b) => compareTimes(a.ts, b.ts)) : entries,
    questions: new Map([...log.questions, ...companion.questions]),
    answers: new Map([
      ...[...log.answers].filter(([id]) => !companion.questions.has(id)),
      ...companion.answers,
    ]),
    open,
  };
}

/** The companion's open questions, and then those in the tool's log that it has not dealt with. */
function mergeOpen(log: Exchange, companion: Exchange): OpenQuestions | undefined {
  const openInLog = isFinished(log) ? [] : listOpen(log.open);
  const unhandled = openInLog.filter(({ id, since }) =>
    !companion.questions.has(id) && !isDismissed(since, companion.dismissed)
  );
  let open: OpenQuestions | undefined;
  for (const { id, text, since } of [...listOpen(companion.open), ...unhandled]) {
    open = stepOpenQuestions(open, { type: "question", id, text, time: since });
  }
  return open;
}

export function stateOf(
  { open, answers }: Exchange,
  id: string,
): "open" | "answered" | "dismissed" {
  if (isOpen(open, id)) return "open";
  return answers.has(id) ? "answered" : "dismissed";
}
