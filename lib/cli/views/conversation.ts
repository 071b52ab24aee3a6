import { shortenIds } from "../../base/ids.ts";
import { clip, collapse, plural } from "../../base/text.ts";
import { describeInput, gistOf, readableText } from "../../events/content.ts";
import type { Node } from "../../events/tree.ts";
import type { Block } from "../../events/types.ts";
import type { TreeNode } from "../../sessions/nodes.ts";
import { minute, ROLE_STYLES } from "../format.ts";
import { type Line, stdout, styled } from "../output.ts";
import { fit, oneLine, prepareToMeasure } from "../table.ts";

// Past this many forks inside each other, the indent would leave no room for the text.
const MAX_INDENT = 48;
const GIST_LENGTH = 160;

function labelOf({ role, compacted_count }: Node): string {
  return compacted_count > 0 ? `summary of ${plural(compacted_count, "message")}` : role;
}

export function* messageLines(nodes: readonly Node[]): Generator<Line> {
  const ids = shortenIds(nodes.map(({ id }) => id));
  for (const [at, node] of nodes.entries()) {
    if (at > 0) yield "";
    yield [
      styled(ROLE_STYLES[node.role], labelOf(node)),
      styled("dim", `  ${ids.get(node.id)}  ${minute(node.created)}`),
    ];
    for (const block of node.content) yield* blockLines(block);
  }
}

function blockLines(block: Block): Line[] {
  const indented = (text: string): Line[] =>
    text ? [styled("dim", text.trimEnd().replace(/^/gm, "  "))] : [];
  switch (block.type) {
    case "text":
      return [block.text];
    case "thinking":
      return [styled("dim", "[thinking]"), ...indented(block.text)];
    case "tool_use":
      return [styled("blue", `[${block.name}]`), ...indented(describeInput(block.input))];
    case "tool_result":
      return [
        ...block.is_error ? [styled("red", "[failed]")] : [],
        ...indented(readableText(block)),
      ];
    default:
      return [styled("dim", `[${block.type}]`)];
  }
}

function gistOfNode({ content }: Node): string {
  const gists = content.map((block) => {
    if (block.type === "thinking") return "";
    if (block.type === "tool_use") return `[${`${block.name} ${gistOf(block.input)}`.trim()}]`;
    return readableText(block).slice(0, 4 * GIST_LENGTH) || `[${block.type}]`;
  });
  return clip(oneLine(collapse(gists.join(" "))), GIST_LENGTH);
}

/** Draws nodes that come depth first. A chain stays in one column, and only a fork indents. */
export async function treeLines(nodes: readonly TreeNode[]): Promise<Line[]> {
  const ids = shortenIds(nodes.map(({ id }) => id));
  const children = Map.groupBy(nodes, ({ parent }) => parent);
  const gists = nodes.map(gistOfNode);
  const { columns } = stdout.size;
  if (stdout.isTerminal) await prepareToMeasure(gists);
  const indents = new Map<string | null, string>();
  return nodes.map((node, at) => {
    const siblings = children.get(node.parent)!;
    const outer = indents.get(node.parent) ?? "";
    const [joint, under] = siblings.length === 1
      ? ["", ""]
      : node === siblings.at(-1)
      ? ["└─", "  "]
      : ["├─", "│ "];
    indents.set(node.id, (outer + under).slice(-MAX_INDENT));
    const dot = node.active ? "▶" : node.on_path ? "●" : "○";
    const lead = `${outer}${joint}${dot} ${ids.get(node.id)} `;
    const label = `${labelOf(node)} `;
    const gist = fit(gists[at], Math.max(20, columns - lead.length - label.length));
    return [
      styled(node.active ? "bold" : "dim", lead),
      styled(ROLE_STYLES[node.role], label),
      styled(node.on_path ? undefined : "dim", gist),
    ];
  });
}
