import { InputError } from "../../base/errors.ts";
import type { WaitOptions } from "../../base/wait.ts";
import { PLANNING_STATUSES, type PlanningStatus } from "../../events/types.ts";
import type { Planning } from "../../questions/planning.ts";
import type { Session } from "../../session.ts";
import type { Call, Command } from "../command.ts";
import { clock } from "../format.ts";
import { textFrom } from "../input.ts";
import { type Line, report, stdout, styled } from "../output.ts";
import { fields } from "../table.ts";
import { choiceLine } from "../views/inbox.ts";
import { awaitVerdict } from "./plan.ts";
import {
  DETAIL_FLAGS,
  ID_FLAG,
  newSessionIn,
  optionalWaitIn,
  TIMEOUT_FLAG,
  waitIn,
} from "./shared.ts";

export const QUESTION_COMMANDS: Command[] = [
  {
    name: "ask",
    args: "ID [TEXT]",
    summary: "Ask a person, and print the question's id or the answer",
    details: "The same --id again asks nothing. With --wait and no --id, the same text takes up " +
      "a question whose answer was never collected, so a script that was killed can run again.",
    example: '. "Which currency?" --id currency --wait',
    flags: {
      id: { value: "Q", help: "The question's id (default: q1, q2, …)" },
      choice: { value: "TEXT", repeats: true, help: "An answer to suggest; may be repeated" },
      wait: { help: "Wait for the answer, and print that" },
      timeout: TIMEOUT_FLAG,
    },
    async run(call) {
      const { logbook, args: [name, text], flags } = call;
      const wait = optionalWaitIn(flags);
      const session = await logbook.session(name);
      const id = await session.ask(await textFrom(text, "the question"), {
        id: flags.text("id"),
        resume: !!wait,
        choices: flags.list("choice"),
      });
      if (!wait) return report(flags.on("json"), { id }, () => [id]);
      await awaitAnswer(call, session, id, wait);
      await session.acknowledge(id);
    },
  },
  {
    name: "answer",
    args: "ID [TEXT]",
    summary: "Answer a question",
    example: 'cart-fix "Euros"',
    flags: { id: { value: "Q", help: "Which question, if several are open" } },
    async run({ logbook, args: [name, text], flags }) {
      const session = await logbook.reach(name);
      const answer = await textFrom(text, "the answer");
      if (text === undefined && answer === "") {
        throw new InputError('Missing the answer: stdin was empty; an empty answer is given as ""');
      }
      await report(flags.on("json"), {
        id: await session.answer(answer, { id: flags.text("id") }),
      });
    },
  },
  {
    name: "wait",
    args: "ID",
    summary: "Wait for an answer, a verdict, or the end of a turn",
    details:
      "It prints the answer, the verdict's comment or the phase. A timeout leaves all as it was.",
    example: "cart-fix --answer q1 --timeout 10m",
    flags: {
      answer: { value: "Q", help: "For the answer to this question" },
      plan: { help: "For the verdict on the plan; a rejection exits with code 6" },
      idle: { help: "Until no turn is in flight" },
      timeout: TIMEOUT_FLAG,
    },
    async run(call) {
      const { logbook, args: [name], flags } = call;
      const what = flags.oneOf("answer", "plan", "idle");
      if (!what) {
        throw new InputError("Missing what to wait for: give --answer Q, --plan or --idle");
      }
      const options = waitIn(flags);
      const session = await logbook.session(name, "read");
      if (what === "plan") return awaitVerdict(call, session.plan, options);
      if (what === "answer") return awaitAnswer(call, session, flags.text("answer")!, options);
      const phase = await session.waitUntilIdle(options);
      await report(flags.on("json"), { phase }, () => [phase]);
    },
  },
  {
    name: "planning start",
    args: "[PROMPT]",
    summary: "Create a session with a goal and an artifacts folder",
    example: '"Add coupons" --config planning.yml',
    flags: {
      config: { value: "F", help: "The name of a configuration, kept with the session" },
      id: ID_FLAG,
      ...DETAIL_FLAGS,
    },
    async run({ logbook, args: [prompt], flags }) {
      const options = { ...newSessionIn(flags), config: flags.text("config") };
      const { id, path } = await logbook.startPlanning(
        await textFrom(prompt, "the prompt"),
        options,
      );
      await report(flags.on("json"), { id, path }, () => [id]);
    },
  },
  {
    name: "planning show",
    args: "ID",
    summary: "Show the goal, the status, and the questions and answers",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const planning = await (await logbook.session(name, "read")).planning();
      await report(flags.on("json"), planning, () => planningLines(planning));
    },
  },
  {
    name: "planning status",
    args: "ID STATUS",
    choices: PLANNING_STATUSES,
    summary: "Set the planning status",
    example: "cart-fix completed",
    async run({ logbook, args: [name, status], flags }) {
      await (await logbook.session(name)).setPlanningStatus(status as PlanningStatus);
      await report(flags.on("json"), { status });
    },
  },
  {
    name: "planning iterate",
    args: "ID",
    summary: "Count one more iteration, and print the count",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const iterations = await (await logbook.session(name)).iterate();
      await report(flags.on("json"), { iterations }, () => [`${iterations}`]);
    },
  },
];

async function awaitAnswer(
  { flags }: Call,
  session: Session,
  id: string,
  options: WaitOptions,
): Promise<void> {
  const answer = await session.waitForAnswer(id, options);
  if (flags.on("json")) stdout.json({ id, answer });
  else stdout.verbatim([`${answer}\n`]);
}

function planningLines({ conversation, ...planning }: Planning): Line[] {
  return [
    ...fields([
      ["id", planning.id],
      ["prompt", planning.prompt],
      ["config", planning.config],
      ["status", `${planning.status}${planning.waiting_for ? ` (${planning.waiting_for})` : ""}`],
      ["iterations", planning.iterations],
      ["created", clock(planning.created_at)],
      ["updated", clock(planning.updated_at)],
      ["artifacts", planning.artifacts_dir],
    ]),
    ...conversation.flatMap(({ type, id, text, choices = [] }): Line[] =>
      type === "user_prompt"
        ? [
          "",
          [styled("yellow", `${id}? `), text],
          ...choices.map((choice) => `  ${choiceLine(choice)}`),
        ]
        : [[styled("cyan", `${id}: `), text]]
    ),
  ];
}
