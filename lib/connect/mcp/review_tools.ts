/** The tools by which an agent plans and asks. None of them can approve anything. */
import * as z from "zod";
import { InputError, NotFoundError, TimeoutError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import { isBlank } from "../../base/text.ts";
import { waitFor, type WaitOptions } from "../../base/wait.ts";
import { isOpen } from "../../events/open_questions.ts";
import { isDecided } from "../../events/review.ts";
import { type CurrentPlan, currentPlan } from "../../plans/current.ts";
import { acknowledge, ask, waitForAnswer } from "../../plans/questions.ts";
import { EXCHANGE, isPlainQuestion, type Question, stateOf } from "../../plans/questions_fold.ts";
import { markReady, writePlan } from "../../plans/review.ts";
import { locate } from "../../sessions/locate.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Handle } from "../../store/handle.ts";
import type { Draft } from "../../store/journal_lines.ts";
import type { Store } from "../../store/store.ts";
import { type DefinedTool, defineTool } from "./define_tool.ts";
import { answerToRepeat } from "./repeated_ask.ts";
import {
  EXIT_PLAN_MODE_TOOL,
  READ_SESSION_PLAN_TOOL,
  WRITE_SESSION_PLAN_TOOL,
} from "./tool_names.ts";
import type { ToolCall, ToolsetOptions } from "./types.ts";

export const REVIEW_INSTRUCTIONS = `\
This session has one plan, which the user reviews from their own terminal.
1. Write it in Markdown with ${WRITE_SESSION_PLAN_TOOL}. Each write replaces the whole plan.
2. Only once it is final, call ${EXIT_PLAN_MODE_TOOL}. That puts it in the user's inbox.
3. Call wait_for_user for the verdict. If it is rejected, revise it and go through these steps \
again. Carry it out only after it is approved.
Use ask_user for a question that only the user can answer. If a tool says that it is still \
waiting, call wait_for_user again: a person can take a long time.`;

const ALIASES = SOURCES.flatMap(({ mcpAliases }) => mcpAliases ?? []);

/** The tools that act on their caller's session. */
export const REVIEW_TOOLS: readonly string[] = [
  WRITE_SESSION_PLAN_TOOL,
  READ_SESSION_PLAN_TOOL,
  EXIT_PLAN_MODE_TOOL,
  "ask_user",
  "wait_for_user",
  ...ALIASES.flatMap(({ names }) => Object.values(names)),
];

/** Those of the tools that the client may hide, under names that it does not. */
export function underAliases(tools: readonly DefinedTool[], env: Env): DefinedTool[] {
  const names = ALIASES.find(({ variable }) => env[variable])?.names ?? {};
  return tools.filter(({ name }) => names[name]).map((tool) => ({
    ...tool,
    name: names[tool.name],
    description: `${tool.description} Use it if ${tool.name} is not offered.`,
  }));
}

// Of all the clients, pi gives up on a call soonest: after 60 s.
const WAIT_MS = 50_000;
const STILL_WAITING = "The user has not replied: still waiting, call again with wait_for_user.";

export function reviewTools(
  store: Store,
  { waitMs = WAIT_MS, onPlan }: ToolsetOptions,
): DefinedTool[] {
  const open = ({ session }: ToolCall): Promise<Handle> => locate(store, session, "whole", true);
  // A timeout is no error to the model, which only has to call again.
  const waitAWhile = ({ signal }: ToolCall, wait: (options: WaitOptions) => Promise<string>) =>
    wait({ timeoutMs: waitMs, signal }).catch((error) => {
      if (error instanceof TimeoutError) return STILL_WAITING;
      throw error;
    });
  return [
    defineTool({
      name: WRITE_SESSION_PLAN_TOOL,
      title: "Write Session Plan",
      description: "Save the plan for this session as Markdown, in place of any earlier one.",
      input: { content: z.string().describe("The whole plan") },
      async run({ content }, call) {
        if (isBlank(content)) throw new InputError("content must not be empty");
        const handle = await open(call);
        const { path } = await writePlan(handle, content);
        onPlan?.({ session: handle.entry.id, path, content });
        return `Plan saved to ${path}`;
      },
    }),
    defineTool({
      name: READ_SESSION_PLAN_TOOL,
      title: "Read Session Plan",
      description: "Read the plan for this session, with any edits that the user has made.",
      input: {},
      readOnly: true,
      async run(_, call) {
        const { onDisk, review, text } = await currentPlan(await open(call));
        // A sweep takes only the file. The plan still stands, and the log has its text.
        if (onDisk || review?.swept) return text!;
        const cause = review
          ? "the file of this session's plan was deleted"
          : "no plan written yet for this session";
        throw new NotFoundError(`${cause}; call ${WRITE_SESSION_PLAN_TOOL} first`);
      },
    }),
    defineTool({
      name: EXIT_PLAN_MODE_TOOL,
      title: "Exit Plan Mode",
      description:
        "Hand the finished plan to the user for review. Then call wait_for_user for the verdict.",
      input: {},
      // A host in plan mode offers only read-only tools. This changes nothing of the user's.
      readOnly: true,
      async run(_, call) {
        const handle = await open(call);
        const { onDisk, review, text } = await currentPlan(handle);
        if (!onDisk && review?.swept) await writePlan(handle, text!, review.revision);
        else if (!onDisk) {
          throw new NotFoundError(
            `no plan to mark ready; call ${WRITE_SESSION_PLAN_TOOL} before ${EXIT_PLAN_MODE_TOOL}`,
          );
        }
        await markReady(handle);
        return "Plan ready for review.";
      },
    }),
    defineTool({
      name: "ask_user",
      title: "Ask User",
      description: "Ask the user a question, and wait a while for the answer.",
      input: {
        question: z.string().describe("The question, complete in itself"),
        choices: z.array(z.string()).optional().describe(
          "Answers to suggest; the user may give any other",
        ),
      },
      async run({ question, choices }, call) {
        if (isBlank(question)) throw new InputError("question must not be empty");
        if (choices?.some(isBlank)) throw new InputError("a choice must not be empty");
        const handle = await open(call);
        await handle.createIfNew();
        const earlier = await answerToRepeat(handle, question);
        if (earlier !== undefined) return earlier;
        const id = await ask(handle, question, { resume: true, choices });
        return await waitAWhile(call, async (options) => {
          const answer = await waitForAnswer(handle, id, options);
          await acknowledge(handle, id);
          return answer;
        });
      },
    }),
    defineTool({
      name: "wait_for_user",
      title: "Wait For User",
      description: "Wait a while for the user's verdict on the plan or answer to a question.",
      input: {},
      readOnly: true,
      async run(_, call) {
        const handle = await open(call);
        const replies = (): Promise<string | undefined> => takeReplies(handle);
        return await waitAWhile(call, (options) => waitFor("the user", options, replies));
      },
    }),
  ];
}

/** Gives the replies that the agent has not had, and marks them received. Nothing means: wait. */
async function takeReplies(handle: Handle): Promise<string | undefined> {
  const exchange = await handle.readJournal(EXCHANGE);
  const plan = await currentPlan(handle);
  const tell = ({ id, text }: Question): string =>
    stateOf(exchange, id) === "answered"
      ? `The user answered "${text}" with: ${exchange.answers.get(id)}`
      : `The user dismissed "${text}" without an answer.`;

  const asked = [...exchange.questions.values()].filter(isPlainQuestion);
  const settled = asked.filter(({ id }) => !isOpen(exchange.open, id));
  const fresh = settled.filter(({ received }) => !received);
  const texts = fresh.map(tell);
  const receipts = fresh.map(({ id }): Draft => ({ type: "received", question: id }));
  const verdict = verdictOn(plan);
  if (verdict && !plan.review?.received) {
    texts.push(verdict);
    receipts.push({ type: "received", revision: plan.revisions.at(-1)!.revision });
  }
  if (texts.length > 0) {
    await handle.append(receipts);
    return texts.join("\n\n");
  }
  const last = plan.revisions.at(-1);
  // The person has edited a plan that was ready, and has yet to decide on the edit.
  const isBeingEdited = plan.contested && last?.edited && !verdict;
  if (settled.length < asked.length || last?.state === "ready" || isBeingEdited) return undefined;
  // The reply to an earlier call may never have reached the model.
  const repeat = [...settled.slice(-1).map(tell), verdict].filter(Boolean).join("\n\n");
  if (repeat) return `Nothing is open. Already given:\n\n${repeat}`;
  throw new NotFoundError(`nothing to wait for; call ${EXIT_PLAN_MODE_TOOL} or ask_user first`);
}

function verdictOn({ revisions, review }: CurrentPlan): string | undefined {
  const { state, comment, edited } = revisions.at(-1) ?? {};
  if (review?.withdrawn) return "The user dismissed the plan without a verdict.";
  if (!isDecided(state)) return undefined;
  const reread = edited
    ? ` The user edited it, so read it again with ${READ_SESSION_PLAN_TOOL}.`
    : "";
  return `Plan ${state}.${reread}${comment ? ` The user said: ${comment}` : ""}`;
}
