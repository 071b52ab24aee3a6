import type { OwnDialogs } from "../../sources/source.ts";
import type { Store } from "../../store/store.ts";
import type { DefinedTool } from "./define_tool.ts";
import { RECALL_INSTRUCTIONS, recallTools } from "./recall_tools.ts";
import { REVIEW_INSTRUCTIONS, reviewTools } from "./review_tools.ts";
import { EXIT_PLAN_MODE_TOOL, WRITE_SESSION_PLAN_TOOL } from "./tool_names.ts";
import type { ToolsetOptions } from "./types.ts";

/** `own` names the client's plan mode and questions, if those already reach the inbox. */
export function toolsFor(
  store: Store,
  options: ToolsetOptions,
  own?: OwnDialogs,
): { instructions: string; tools: DefinedTool[] } {
  const instructions = own ? instructionsBeside(own) : REVIEW_INSTRUCTIONS;
  const tools = reviewTools(store, options)
    .map((tool) => own ? { ...tool, description: descriptionBeside(own, tool) } : tool);
  if (!(options.recall ?? store.scope)) return { instructions, tools };
  // What users told an application is not for any agent on this machine to recall.
  return {
    instructions: `${instructions}\n${RECALL_INSTRUCTIONS}`,
    tools: [...tools, ...recallTools(store.withoutScopes(), options)],
  };
}

function instructionsBeside({ plan, question }: OwnDialogs): string {
  return `Plan and ask as you usually do, with your own ${plan} and ${question}. ` +
    "This server's tools for plans and questions are only for when the user asks for them, " +
    "or you lack your own.";
}

/** A tool's description. The tool stays, since a prompt may name it. */
function descriptionBeside({ plan, question }: OwnDialogs, tool: DefinedTool): string {
  const own =
    { [WRITE_SESSION_PLAN_TOOL]: plan, [EXIT_PLAN_MODE_TOOL]: plan, ask_user: question }[tool.name];
  if (!own) return tool.description;
  return `Only if the user asks for this tool, or you have no ${own}. ${tool.description}`;
}
