import type { OwnDialogs } from "../../sources/source.ts";
import type { Store } from "../../store/store.ts";
import type { DefinedTool } from "./define_tool.ts";
import { descriptionBeside, instructionsBeside } from "./own_dialogs.ts";
import { RECALL_INSTRUCTIONS, recallTools } from "./recall_tools.ts";
import { REVIEW_INSTRUCTIONS, reviewTools } from "./review_tools.ts";
import type { ToolsetOptions } from "./types.ts";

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
