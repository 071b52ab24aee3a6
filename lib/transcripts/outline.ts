/** The turns of a branch, each with its prompt and what it used. */
import { promptTokens, spokenText, textBlocks } from "../events/content.ts";
import { totalsOf } from "../history/usage/totals.ts";
import { previewOf } from "../progress/preview.ts";
import { withContent } from "../sessions/bodies.ts";
import type { Branch } from "./branch.ts";
import type { Clean } from "./passages.ts";
import { isPrompt, nodesByTurn } from "./turns.ts";

export interface OutlineTurn {
  /** The node of its prompt. */
  node: string;
  preview: string;
  /** The tokens that its last reply was given. */
  context: number;
  /** In dollars, with estimates. */
  cost: number;
  isEstimated: boolean;
}

export function outlineOf({ tree, replies }: Branch, clean: Clean): OutlineTurn[] {
  return nodesByTurn(tree.branch()).filter(([first]) => isPrompt(first)).map((nodes) => {
    const prompt = clean(spokenText(withContent(nodes[0]).content));
    const spent = nodes.flatMap(({ id }) => replies.get(id) ?? []);
    const { cost_usd, estimated_usd } = totalsOf(spent);
    const last = spent.at(-1);
    return {
      node: nodes[0].id,
      preview: previewOf(textBlocks(prompt)) || "[no text]",
      context: last ? promptTokens(last.usage) : 0,
      cost: (cost_usd ?? 0) + estimated_usd,
      isEstimated: estimated_usd > 0,
    };
  });
}
