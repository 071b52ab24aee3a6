/** A graph's interrupts as questions in the inbox. */
import { INTERRUPT, RESUME } from "@langchain/langgraph-checkpoint";
import { asFields, asText, leavesOf, stringify } from "../../../base/json.ts";
import { dismissesAll } from "../../../events/open_questions.ts";
import type { Event } from "../../../events/types.ts";
import type { Draft } from "../../../store/journal_lines.ts";

/** The id of a question holds that of its interrupt, which may be asked more than once. */
const QUESTION_ID = /^interrupt-\d+-(.*)$/;
const NO_TEXT = "The graph is interrupted";

type Asked = { interrupt: string; checkpoint: string; text: string; answer?: string };

export interface Interrupts {
  /** The questions that are open, or whose answer the graph has not had, by id. */
  asked: Map<string, Asked>;
  /** The checkpoint that the log last spoke of. A question follows the write that raised it. */
  checkpoint: string;
}

export function stepInterrupts({ asked, checkpoint }: Interrupts, event: Event): void {
  if (event.type === "question") {
    const interrupt = QUESTION_ID.exec(event.id)?.[1];
    if (interrupt !== undefined) asked.set(event.id, { interrupt, checkpoint, text: event.text });
  } else if (event.type === "answer") {
    const question = asked.get(event.id);
    if (question) question.answer = event.text;
  } else if (event.type === "dismissed" && dismissesAll(event)) {
    for (const [id, { answer }] of asked) if (answer === undefined) asked.delete(id);
  } else if (event.type === "dismissed" || event.type === "received") {
    asked.delete(event.question ?? "");
  }
}

export function answersIn({ asked }: Interrupts): Record<string, string> | undefined {
  const answered = [...asked.values()].filter(({ answer }) => answer !== undefined);
  if (answered.length === 0) return undefined;
  return Object.fromEntries(answered.map(({ interrupt, answer }) => [interrupt, answer!]));
}

/** A later checkpoint leaves behind all that was asked before it. */
export function eventsAfterCheckpoint({ asked }: Interrupts, id: string): Draft[] {
  return [...asked].filter(([, { checkpoint }]) => checkpoint < id).map(close);
}

/** `seq` is a number that no earlier call was given. */
export function eventsAfterWrites(
  { asked }: Interrupts,
  writes: readonly [channel: string, value: unknown][],
  seq: number,
): Draft[] {
  if (writes.length > 0 && writes.every(([channel]) => channel === RESUME)) {
    // Tasks that this does not answer run again, and so ask again.
    const given = leavesOf(writes.map(([, value]) => value));
    return [...asked].filter(([, { answer }]) => answer === undefined || given.includes(answer))
      .map(close);
  }
  const raised = writes.filter(([channel]) => channel === INTERRUPT).flatMap(([, value]) => value);
  return raised.map(asFields).flatMap(({ id, value }, at): Draft[] => {
    const interrupt = asText(id);
    const text = textOf(value);
    const earlier = [...asked].filter(([, known]) => known.interrupt === interrupt);
    if (earlier.some(([, known]) => known.text === text)) return [];
    return [...earlier.map(close), {
      type: "question",
      id: `interrupt-${seq + at}-${interrupt}`,
      text,
    }];
  });
}

function close([question, { answer }]: [string, Asked]): Draft {
  return answer === undefined ? { type: "dismissed", question } : { type: "received", question };
}

function textOf(value: unknown): string {
  if (typeof value === "string") return value.trim() ? value : NO_TEXT;
  const isEmpty = value === undefined || value === null || asFields(value).$ === "undefined";
  return isEmpty ? NO_TEXT : stringify(value);
}
