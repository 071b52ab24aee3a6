/** A text leaves the path only if a person rewound, or a compaction replaced it. */
import { plural, quote } from "../../base/text.ts";
import type { Node, Tree } from "../../events/tree.ts";
import type { Event } from "../../events/types.ts";

/** A message that did not go on from the active node. */
export interface Jump {
  from: Node;
  to: Node;
  /** It names a record that is no message, and so does not itself say where it goes. */
  isIndirect: boolean;
}

/** Notes a jump in an event that the tree has just taken. `from` was active before it. */
export function stepJumps(jumps: Jump[], tree: Tree, event: Event, from: Node | null): void {
  // A log that says which branch is active has the others on purpose.
  if (event.type === "fork") jumps.length = 0;
  // So has one of logbook's own, whose events are numbered.
  if (event.type !== "message" || event.seq !== undefined) return;
  const to = tree.active;
  if (!from || !to || to === from || to.parent === from.id) return;
  jumps.push({ from, to, isIndirect: to.parent !== event.parent });
}

/** Describes each jump that is no person's rewind, and left texts that never came back. */
export function unexplainedBranches(tree: Tree, jumps: readonly Jump[]): string[] {
  if (jumps.length === 0) return [];
  const settled = new Set(tree.branch());
  const messages: string[] = [];
  // The last jump to leave a text is the one that has to explain it.
  for (const jump of jumps.toReversed()) {
    const nodes = leftBehind(tree, jump);
    const texts = nodes.filter((node) => !settled.has(node) && isSpoken(node));
    for (const node of nodes) settled.add(node);
    if (texts.length === 0 || isRewind(jump, nodes)) continue;
    const left = `message ${quote(jump.to.id)} leaves ${plural(texts.length, "text")} off the path`;
    const where = `\`session tree\` has them, from ${quote(texts[0].id)} on`;
    messages.unshift(`${left}, and no rewind or compaction explains it; ${where}`);
  }
  return messages;
}

/** The nodes that are above `from` but not above `to`. */
function leftBehind(tree: Tree, { from, to }: Jump): Node[] {
  const kept = new Set(tree.branch(to));
  return tree.branch(from).filter((node) => !kept.has(node));
}

/** A person either picks the message to go on from, or takes back a prompt. */
function isRewind({ to, isIndirect }: Jump, left: readonly Node[]): boolean {
  if (to.role !== "user" && to.role !== "system") return false;
  return !isIndirect || left.some(({ role }) => role === "user");
}

function isSpoken({ role, content }: Node): boolean {
  return (role === "user" || role === "assistant") && content.some(({ type }) => type === "text");
}
