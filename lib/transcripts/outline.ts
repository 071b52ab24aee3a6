/** The turns of a branch, each with its prompt and what it used. */
import { promptTokens, spokenText, textBlocks } from "../events/content.ts";
import { totalsOf } from "../history/usage/totals.ts";
import { turnFinder } from "../history/usage/turn_counter.ts";
import { TURNS } from "../history/usage/turns.ts";
import { previewOf } from "../progress/preview.ts";
import { withContent } from "../sessions/bodies.ts";
import type { Handle } from "../store/handle.ts";
import type { Branch } from "./branch.ts";
import { skeletonOf } from "./skeleton.ts";
import type { Clean } from "./tool_input.ts";
import { isPrompt, nodesByTurn } from "./turns.ts";

export interface OutlineTurn {
  /** As in `read`. */
  number: number;
  /** The node of its prompt. */
  node: string;
  preview: string;
  /** The tokens that its last reply was given. */
  context: number;
  /** In dollars, with estimates. */
  cost: number;
  isEstimated: boolean;
}

export async function outlineOf(
  handle: Handle,
  { tree, replies, spent }: Branch,
  clean: Clean,
): Promise<OutlineTurn[]> {
  const turnOf = turnFinder((await handle.read(TURNS)).turns);
  const spentOn = Map.groupBy(spent, (reply) => turnOf(reply).number);
  const turns = nodesByTurn(tree.branch(), (await skeletonOf(handle)).numbers);
  return turns.filter(({ nodes }) => isPrompt(nodes[0])).map(({ number, nodes }) => {
    const prompt = clean(spokenText(withContent(nodes[0]).content));
    const { cost_usd, estimated_usd } = totalsOf(number > 0 ? spentOn.get(number) ?? [] : []);
    const last = nodes.flatMap(({ id }) => replies.get(id) ?? []).at(-1);
    return {
      number,
      node: nodes[0].id,
      preview: previewOf(textBlocks(prompt)) || "[no text]",
      context: last ? promptTokens(last.usage) : 0,
      cost: (cost_usd ?? 0) + estimated_usd,
      isEstimated: estimated_usd > 0,
    };
  });
}
