import type { Store } from "../../store/store.ts";
import type { DefinedTool } from "./define_tool.ts";
import { RECALL_INSTRUCTIONS, recallTools } from "./recall_tools.ts";
import { REVIEW_INSTRUCTIONS, reviewTools } from "./review_tools.ts";
import type { ToolsetOptions } from "./types.ts";

export function toolsFor(
  store: Store,
  options: ToolsetOptions,
): { instructions: string; tools: DefinedTool[] } {
  const tools = reviewTools(store, options);
  if (!options.recall) return { instructions: REVIEW_INSTRUCTIONS, tools };
  return {
    instructions: `${REVIEW_INSTRUCTIONS}\n${RECALL_INSTRUCTIONS}`,
    tools: [...tools, ...recallTools(store, options)],
  };
}
