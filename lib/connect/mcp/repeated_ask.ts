/**
 * A host that is killed before it stores the result of `ask_user` runs that call again. Its answer
 * is marked as received by then, so the conversation has to tell that it is the same call.
 */
import { asFields } from "../../base/json.ts";
import { EXCHANGE } from "../../plans/questions_fold.ts";
import type { Handle } from "../../store/handle.ts";
import type { View } from "../../store/view.ts";

interface Asking {
  /** The calls of the latest reply that ask a question and have no result. */
  calls: { id: string; question: string }[];
  /** The questions whose answers were handed over since that reply. */
  received: string[];
}

const ASKING: View<Asking> = {
  name: "asking",
  depth: "full",
  start: () => ({ calls: [], received: [] }),
  step(asking, event) {
    if (event.type === "received" && event.question) asking.received.push(event.question);
    if (event.type === "fork") asking.calls = [];
    if (event.type !== "message") return;
    if (event.role === "assistant") Object.assign(asking, { calls: [], received: [] });
    for (const block of event.content) {
      if (block.type === "tool_result") {
        asking.calls = asking.calls.filter(({ id }) => id !== block.tool_use_id);
      } else if (block.type === "tool_use") {
        const { question } = asFields(block.input);
        if (typeof question === "string") asking.calls.push({ id: block.id, question });
      }
    }
  },
};

/** The answer that an earlier run of the open call with this question was given. */
export async function answerToRepeat(handle: Handle, text: string): Promise<string | undefined> {
  const { calls, received } = await handle.readJournal(ASKING);
  if (!calls.some(({ question }) => question === text)) return undefined;
  const { questions, answers } = await handle.readJournal(EXCHANGE);
  const id = received.findLast((id) => questions.get(id)?.text === text.toWellFormed());
  return id === undefined ? undefined : answers.get(id);
}
