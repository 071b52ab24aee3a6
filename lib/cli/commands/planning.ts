/** Planning sessions, which work a goal out by questions. Plans under review are in `plan.ts`. */
import { PLANNING_STATUSES, type PlanningStatus } from "../../events/types.ts";
import type { Planning } from "../../plans/planning.ts";
import type { Command } from "../command.ts";
import { clock } from "../format.ts";
import { textFrom } from "../input.ts";
import { type Line, report, styled } from "../output.ts";
import { fields } from "../table.ts";
import { choiceLine } from "../views/inbox.ts";
import { DETAIL_FLAGS, ID_FLAG, newSessionIn } from "./shared.ts";

export const PLANNING_COMMANDS: Command[] = [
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
      const goal = await textFrom(prompt, "the prompt");
      const { id, path } = await logbook.startPlanning(goal, options);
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

function planningLines(planning: Planning): Line[] {
  const { status, waiting_for } = planning;
  const lines = fields([
    ["id", planning.id],
    ["prompt", planning.prompt],
    ["config", planning.config],
    ["status", waiting_for ? `${status} (${waiting_for})` : status],
    ["iterations", planning.iterations],
    ["created", clock(planning.created_at)],
    ["updated", clock(planning.updated_at)],
    ["artifacts", planning.artifacts_dir],
  ]);
  for (const { type, id, text, choices = [] } of planning.conversation) {
    const isQuestion = type === "user_prompt";
    if (isQuestion) {
      lines.push("", [styled("yellow", `${id}? `), text]);
      lines.push(...choices.map((choice) => `  ${choiceLine(choice)}`));
    } else {
      lines.push([styled("cyan", `${id}: `), text]);
    }
  }
  return lines;
}
