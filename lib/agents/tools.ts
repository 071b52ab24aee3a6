import type { Store } from "../catalog/store.ts";
import { RECALL_INSTRUCTIONS, recallTools } from "./recall_tools.ts";
import { REVIEW_INSTRUCTIONS, reviewTools } from "./review_tools.ts";
import type { DefinedTool } from "./tool.ts";
import type { ToolsetOptions } from "./toolset.ts";

export function toolsFor(
  store: Store,
  options: ToolsetOptions,
): { instructions: string; tools: DefinedTool[] } {
  return {
    instructions: `${REVIEW_INSTRUCTIONS}\n${RECALL_INSTRUCTIONS}`,
    tools: [...reviewTools(store, options), ...recallTools(store, options)],
  };
}
