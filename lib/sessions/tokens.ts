/** How much of a model's context messages take. Only a provider can count that exactly. */
import { promptTokens, readableText } from "../events/content.ts";
import type { Node, Tree } from "../events/tree.ts";
import type { Block, EventOf } from "../events/types.ts";

const CHARACTERS_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;
// Providers scale an image down to about this, however many bytes it has.
const TOKENS_PER_IMAGE = 1500;

export function estimateTokens({ content }: Pick<Node, "content">): number {
  return TOKENS_PER_MESSAGE + tokensIn(content);
}

function tokensIn(content: string | readonly Block[]): number {
  if (typeof content === "string") return Math.ceil(content.length / CHARACTERS_PER_TOKEN);
  let tokens = 0;
  for (const block of content) tokens += tokensInBlock(block);
  return tokens;
}

export function tokensInBlock(block: Block): number {
  if (block.type === "tool_result") return tokensIn(block.content);
  const isImage = block.type === "image" || (block.type === "document" && !block.text);
  return isImage ? TOKENS_PER_IMAGE : tokensIn(readableText(block));
}

/**
 * The size of the next request: what the provider counted for the latest reply, and an estimate for
 * all that came after. `tree` tells the order of the nodes, and need have no content.
 */
export function contextOf(
  tree: Pick<Tree, "nodes">,
  path: readonly Node[],
  estimate: (node: Node) => number = estimateTokens,
): { tokens: number; estimated: boolean } {
  const counted = lastCountedReply(tree, path);
  const rest = path.slice(counted + 1);
  const known = counted < 0 ? 0 : countedTokens(path[counted])!;
  return {
    tokens: rest.reduce((sum, node) => sum + estimate(node), known),
    estimated: rest.length > 0,
  };
}

/** The index of the latest reply whose usage still tells the size of the path, or -1. */
function lastCountedReply(tree: Pick<Tree, "nodes">, path: readonly Node[]): number {
  const at = path.findLastIndex((node) => countedTokens(node) !== undefined);
  const summary = path.find(({ compacted_count }) => compacted_count > 0);
  if (at < 0 || !summary) return at;
  // The count of a reply from before the summary includes all that the summary has replaced.
  const orderOf = (node: Node): number => tree.nodes.findLastIndex(({ id }) => id === node.id);
  return orderOf(path[at]) < orderOf(summary) ? -1 : at;
}

/** The size of the conversation up to the end of a reply, if its provider counted that. */
export function countedTokens(
  { role, usage, compacted_count }: Node | EventOf<"message">,
): number | undefined {
  if (role !== "assistant" || compacted_count || !usage) return undefined;
  const sent = promptTokens(usage);
  return sent > 0 ? sent + usage.output : undefined;
}
