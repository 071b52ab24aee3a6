/** The turns of a branch, each with its prompt and what it used. */
import { promptTokens, spokenText, textBlocks } from "../events/content.ts";
import type { Node } from "../events/tree.ts";
import { totalsOf } from "../history/usage/totals.ts";
import { previewOf } from "../progress/preview.ts";
import { withContent } from "../sessions/bodies.ts";
import type { Branch } from "./branch.ts";
import type { Clean } from "./passages.ts";

export interface Turn {
  /** The node of its prompt. */
  node: string;
  preview: string;
  /** The tokens that its last reply was given. */
  context: number;
  /** In dollars, with estimates. */
  cost: number;
  isEstimated: boolean;
}

export function turnsOf({ tree, replies }: Branch, clean: Clean): Turn[] {
  const turns: { prompt: string; nodes: Node[] }[] = [];
  for (const node of tree.branch()) {
    const isPrompt = node.role === "user" && !node.compacted_count;
    const prompt = isPrompt ? spokenText(withContent(node).content) : "";
    if (prompt.trim()) turns.push({ prompt: previewOf(textBlocks(clean(prompt))), nodes: [node] });
    else turns.at(-1)?.nodes.push(node);
  }
  return turns.map(({ prompt, nodes }) => {
    const spent = nodes.flatMap(({ id }) => replies.get(id) ?? []);
    const { cost_usd, estimated_usd } = totalsOf(spent);
    const last = spent.at(-1);
    return {
      node: nodes[0].id,
      preview: prompt,
      context: last ? promptTokens(last.usage) : 0,
      cost: (cost_usd ?? 0) + estimated_usd,
      isEstimated: estimated_usd > 0,
    };
  });
}
