import { InputError } from "../../base/errors.ts";
import type { WaitOptions } from "../../base/wait.ts";
import type { Session } from "../../session.ts";
import type { Command } from "../command.ts";
import type { Flags } from "../flags.ts";
import { textFrom } from "../input.ts";
import { report, stdout } from "../output.ts";
import { awaitVerdict } from "./plan.ts";
import { optionalWaitIn, TIMEOUT_FLAG, waitIn } from "./shared.ts";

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
    async run({ logbook, args: [name, text], flags }) {
      const wait = optionalWaitIn(flags);
      const session = await logbook.session(name);
      const id = await session.ask(await textFrom(text, "the question"), {
        id: flags.text("id"),
        resume: wait !== undefined,
        choices: flags.list("choice"),
      });
      if (!wait) return report(flags.on("json"), { id }, () => [id]);
      await awaitAnswer(flags, session, id, wait);
      await session.acknowledge(id);
    },
  },
  {
    name: "answer",
    args: "ID [TEXT]",
    summary: "Answer a question, or decide on a permission",
    details: "For a permission, allow lets that call run once. deny, or any other text, denies " +
      "it, and the text is the reason. Inside an agent, a decision is refused.",
    example: 'cart-fix "Euros"',
    flags: { id: { value: "Q", help: "Which question, if several are open, or which permission" } },
    async run({ logbook, args: [name, text], flags }) {
      const session = await logbook.reach(name);
      const answer = await textFrom(text, "the answer");
      if (text === undefined && answer === "") {
        throw new InputError('Missing the answer: stdin was empty; an empty answer is given as ""');
      }
      const id = await session.answer(answer, { id: flags.text("id"), refuseAgents: true });
      await report(flags.on("json"), { id });
    },
  },
  {
    name: "wait",
    args: "ID",
    summary: "Wait for an answer, a verdict, or the end of a turn",
    details: "It prints the answer, the verdict's comment or the phase. A timeout changes nothing.",
    example: "cart-fix --answer q1 --timeout 10m",
    flags: {
      answer: { value: "Q", help: "Wait for the answer to this question" },
      plan: { help: "Wait for the verdict on the plan; a rejection exits with code 6" },
      idle: { help: "Wait until no turn is in flight" },
      timeout: TIMEOUT_FLAG,
    },
    async run({ logbook, args: [name], flags }) {
      const what = flags.oneOf("answer", "plan", "idle");
      if (!what) {
        throw new InputError("Missing what to wait for: give --answer Q, --plan or --idle");
      }
      const options = waitIn(flags);
      const session = await logbook.session(name, "read");
      if (what === "plan") return awaitVerdict(flags, session.plan, options);
      if (what === "answer") return awaitAnswer(flags, session, flags.text("answer")!, options);
      const phase = await session.waitUntilIdle(options);
      await report(flags.on("json"), { phase }, () => [phase]);
    },
  },
];

async function awaitAnswer(
  flags: Flags,
  session: Session,
  id: string,
  options: WaitOptions,
): Promise<void> {
  const answer = await session.waitForAnswer(id, options);
  if (flags.on("json")) stdout.json({ id, answer });
  else stdout.verbatim([`${answer}\n`]);
}
