/** What `session show` and `session tree` print. */
import { idShortener } from "../../base/ids.ts";
import { mapLazily } from "../../base/iterables.ts";
import { clip, collapseSpaces, oneLine, plural } from "../../base/text.ts";
import { describeInput, gistOf, readableText } from "../../events/content.ts";
import type { Node } from "../../events/tree.ts";
import type { Block } from "../../events/types.ts";
import type { TreeNode } from "../../sessions/nodes.ts";
import { withoutPlanTags } from "../../sources/plan_tags.ts";
import { minute, ROLE_STYLES } from "../format.ts";
import { type Line, stdout, styled } from "../output.ts";
import { fit, prepareToMeasure } from "../table.ts";

// Past this many branchings inside each other, the indent would leave no room for the text.
const MAX_INDENT = 48;
const GIST_LENGTH = 160;

function labelOf({ role, compacted_count }: Node): string {
  return compacted_count > 0 ? `summary of ${plural(compacted_count, "message")}` : role;
}

function shortenerFor(nodes: Iterable<Node>): (id: string) => string {
  return idShortener(mapLazily(nodes, ({ id }) => id));
}

export function* messageLines(nodes: Iterable<Node>): Generator<Line> {
  const shorten = shortenerFor(nodes);
  let isFirst = true;
  for (const node of nodes) {
    if (!isFirst) yield "";
    isFirst = false;
    yield [
      styled(ROLE_STYLES[node.role], labelOf(node)),
      styled("dim", `  ${shorten(node.id)}  ${minute(node.created)}`),
    ];
    for (const block of node.content) yield* blockLines(block, node.role);
  }
}

function blockLines(block: Block, role: Node["role"]): Line[] {
  const indented = (text: string): Line[] =>
    text ? [styled("dim", text.trimEnd().replace(/^/gm, "  "))] : [];
  switch (block.type) {
    case "text":
      return [role === "assistant" ? withoutPlanTags(block.text) : block.text];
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
    return withoutPlanTags(readableText(block)).slice(0, 4 * GIST_LENGTH) || `[${block.type}]`;
  });
  return clip(oneLine(collapseSpaces(gists.join(" "))), GIST_LENGTH);
}

/** A node with several children: how many are yet to be drawn, and the indent that they share. */
interface Branching {
  left: number;
  indent: string;
}

/**
 * Finds the nodes with several children. In depth-first order, a node that does not come
 * right after its parent is a further child of it.
 */
function branchingsIn(nodes: Iterable<Node>): Map<string | null, Branching> {
  const branchings = new Map<string | null, Branching>();
  let previous: string | null = null;
  for (const { id, parent } of nodes) {
    if (parent !== previous) {
      branchings.set(parent, { left: (branchings.get(parent)?.left ?? 1) + 1, indent: "" });
    }
    previous = id;
  }
  return branchings;
}

export async function treeLines(nodes: Iterable<TreeNode>): Promise<Iterable<Line>> {
  if (stdout.isTerminal) await prepareToMeasure(mapLazily(nodes, gistOfNode));
  return drawTree(nodes);
}

/** Draws nodes that come depth first. A chain stays in one column, and only a branching indents. */
function* drawTree(nodes: Iterable<TreeNode>): Generator<Line> {
  const shorten = shortenerFor(nodes);
  const branchings = branchingsIn(nodes);
  const { columns } = stdout.size;
  let indent = "";
  for (const node of nodes) {
    let joint = indent;
    const branching = branchings.get(node.parent);
    if (branching) {
      branching.left--;
      const isLast = branching.left === 0;
      joint = branching.indent + (isLast ? "└─" : "├─");
      indent = (branching.indent + (isLast ? "  " : "│ ")).slice(-MAX_INDENT);
    }
    if (branchings.has(node.id)) branchings.get(node.id)!.indent = indent;

    const lead = `${joint}${dotOf(node)} ${shorten(node.id)} `;
    const label = `${labelOf(node)} `;
    const gist = fit(gistOfNode(node), Math.max(20, columns - lead.length - label.length));
    yield [
      styled(node.active ? "bold" : "dim", lead),
      styled(ROLE_STYLES[node.role], label),
      styled(node.on_path ? undefined : "dim", gist),
    ];
  }
}

function dotOf({ active, on_path }: TreeNode): string {
  if (active) return "▶";
  return on_path ? "●" : "○";
}
