/** What a model is told if its tool has a plan mode and questions that already reach the inbox. */
import type { OwnDialogs } from "../../sources/source.ts";
import { EXIT_PLAN_MODE_TOOL, WRITE_SESSION_PLAN_TOOL } from "./tool_names.ts";
import type { Tool } from "./types.ts";

export function instructionsBeside({ plan, question }: OwnDialogs): string {
  return `Plan and ask as you usually do, with your own ${plan} and ${question}. ` +
    "This server's tools for plans and questions are only for when the user asks for them, " +
    "or you lack your own.";
}

/** A tool's description. The tool stays, since a prompt may name it. */
export function descriptionBeside({ plan, question }: OwnDialogs, tool: Tool): string {
  const own =
    { [WRITE_SESSION_PLAN_TOOL]: plan, [EXIT_PLAN_MODE_TOOL]: plan, ask_user: question }[tool.name];
  if (!own) return tool.description;
  return `Only if the user asks for this tool, or you have no ${own}. ${tool.description}`;
}
