import { quote } from "../base/text.ts";
import { hasTokens, sumUsage, textBlocks, type ToolResult } from "./content.ts";
import type { Block, Event, EventOf, Native, Role, Usage } from "./types.ts";

/** A message in its place in a session's tree. */
export type Node = {
  id: string;
  parent: string | null;
  role: Role;
  content: Block[];
  usage: Usage | null;
  duration_ms: number;
  /** On a summary, how many messages it stands for. */
  compacted_count: number;
  created: string | null;
  model: string | null;
  /** Why the model stopped, in its provider's words, on a reply that was stored with that. */
  stop_reason?: string;
  /** On a reply that logbook stored with it. Left out, a reply ends its turn if it calls no tool. */
  ends_turn?: boolean;
  /** On a message that was given in a provider's format. */
  native?: Native;
  /** On such a reply, if a summary has changed what comes before it since the model wrote it. */
  context_changed?: true;
};

/**
 * Something that is true on one branch only: a local summary, or an edit of a node. Each points to
 * the one before it, so that branches share those that they have in common.
 */
type Override = { node: Node; edit?: EventOf<"edited">; earlier?: Override };

/** The reply whose `usage` events are arriving. */
interface Tally {
  reply: string;
  node: Node;
  /** The node's usage without this reply's. */
  before: Usage | null;
  /** The largest output so far. */
  output: number;
}

const NONE: readonly Node[] = [];

/**
 * The conversation that events build. A parent always comes before its child, so there can be no
 * cycle. A summary is put between the last message that it replaces and the first that it keeps:
 * the model's view stops there, and everything above is still in the tree.
 */
export class Tree {
  readonly nodes: Node[] = [];
  active: Node | null = null;
  /** The index in `nodes` of each id. */
  readonly #indexes = new Map<string, number>();
  /** Other names for places in the tree. `null` is the root. */
  readonly #links = new Map<string, Node | null>();
  readonly #hidden = new Set<Node>();
  readonly #localSummaries = new Set<Node>();
  /** The latest override on the active branch. */
  #override: Override | undefined;
  /** The same for each earlier place, so that a branch from there starts with what held there. */
  readonly #overrideAt = new Map<string | null, Override>();
  /** The messages that stay on the path above each summary. */
  readonly #keptAbove = new Map<Node, readonly Node[]>();
  #latestReply: Node | undefined;
  #tally: Tally | undefined;
  /** How many of the first nodes were copied from another session. */
  #inheritedCount = 0;

  /** A tree that has only these nodes, which an earlier call of {@linkcode path} gave. */
  static ofPath(path: readonly Node[]): Tree {
    const tree = new Tree();
    for (const [at, node] of path.entries()) {
      tree.nodes.push(node);
      tree.#indexes.set(node.id, at);
      if (node.compacted_count > 0) tree.#keptAbove.set(node, path.slice(0, at));
    }
    tree.active = path.at(-1) ?? null;
    return tree;
  }

  /** The node that a `usage` event would be added to. */
  get latestReply(): Node | undefined {
    return this.#latestReply;
  }

  /** Returns what is wrong with an event whose links are broken. It is kept all the same. */
  add(event: Event): string | undefined {
    switch (event.type) {
      case "message":
        return this.#addMessage(event);
      case "compaction":
        return this.#addSummary(event);
      case "fork":
        return this.#rewind(event);
      case "link":
        return this.#addLink(event);
      case "hidden": {
        const node = this.#withId(event.node);
        if (node) this.#hidden.add(node);
        return;
      }
      case "edited": {
        const node = this.#withId(event.node);
        if (node) this.#override = { node, edit: event, earlier: this.#override };
        return;
      }
      case "usage":
        return this.#addUsage(event);
      case "inherited":
        // The session that made these replies counts them.
        for (const node of this.nodes.slice(this.#inheritedCount)) node.usage = null;
        this.#inheritedCount = this.nodes.length;
        if (beginsWithCopiedSummary(this.nodes)) this.nodes.forEach(markContextChanged);
        return;
      default:
        return this.#followActive(event);
    }
  }

  /** The node with this id, `null` for the root, or `undefined` if there is none. */
  find(id: string | null): Node | null | undefined {
    if (id === null) return null;
    return this.#links.size > 0 && this.#links.has(id) ? this.#links.get(id) : this.#withId(id);
  }

  parentOf({ parent }: Node): Node | null {
    return parent === null ? null : this.#withId(parent)!;
  }

  /** Every node from the root to `last`, compacted ones included. */
  branch(last = this.active): Node[] {
    return this.#climb(last, false);
  }

  /** What a model should see: the leading system messages, and all from the latest summary on. */
  path(last = this.active): Node[] {
    const climbed = this.#climb(last, true);
    const nodes = this.#keptAbove.get(climbed[0])?.concat(climbed) ?? climbed;
    const shown = this.#hidden.size === 0 ? nodes : nodes.filter((node) => !this.#hidden.has(node));
    return this.#override ? this.#withEdits(shown) : shown;
  }

  /** Every node, each before its children, and older branches first. */
  depthFirst(): Node[] {
    const { nodes } = this;
    // Most nodes come right after their parent. Only the rest are listed by parent, to save memory.
    const followsParent = (at: number): boolean => at > 0 && nodes[at]?.parent === nodes[at - 1].id;
    const distantChildren = Map.groupBy(
      [...nodes.keys()].filter((at) => !followsParent(at)),
      (at) => nodes[at].parent,
    );
    const ordered: Node[] = [];
    const stack = distantChildren.get(null)?.reverse() ?? [];
    while (stack.length > 0) {
      const at = stack.pop()!;
      ordered.push(nodes[at]);
      const children = distantChildren.get(nodes[at].id) ?? [];
      if (followsParent(at + 1)) children.push(at + 1);
      for (const child of children.sort((a, b) => b - a)) stack.push(child);
    }
    return ordered;
  }

  #withId(id: string): Node | undefined {
    const at = this.#indexes.get(id);
    return at === undefined ? undefined : this.nodes[at];
  }

  /** Each compaction asks for the path, so for a path this stops at the latest summary. */
  #climb(last: Node | null, stopsAtSummary: boolean): Node[] {
    const nodes: Node[] = [];
    const overridden = new Set(this.#overrides().map(({ node }) => node));
    for (let at = last ? this.#indexes.get(last.id)! : -1; at >= 0; at = this.#parentIndex(at)) {
      const node = this.nodes[at];
      const isSummary = node.compacted_count > 0;
      const isForOtherBranch = isSummary && this.#localSummaries.has(node) &&
        !overridden.has(node);
      if (isForOtherBranch) continue;
      nodes.push(node);
      if (isSummary && stopsAtSummary) break;
    }
    return nodes.reverse();
  }

  /** Gives -1 at the root. Most parents come right before their child, which saves a lookup. */
  #parentIndex(at: number): number {
    const { parent } = this.nodes[at];
    if (parent === null) return -1;
    return at > 0 && this.nodes[at - 1].id === parent ? at - 1 : this.#indexes.get(parent) ?? -1;
  }

  /** Those on the active branch, the latest first. */
  #overrides(): Override[] {
    const overrides: Override[] = [];
    for (let each = this.#override; each; each = each.earlier) overrides.push(each);
    return overrides;
  }

  #withEdits(nodes: readonly Node[]): Node[] {
    const latestEdits = new Map(this.#overrides().reverse().map(({ node, edit }) => [node, edit]));
    const edited: Node[] = [];
    for (const node of nodes) {
      const edit = latestEdits.get(node);
      if (!edit) edited.push(node);
      else if (edit.content) edited.push(withOtherContent(node, edit.content));
    }
    return edited;
  }

  #rewind(event: EventOf<"fork">): string | undefined {
    const node = this.find(event.node);
    if (node === undefined) return `the fork names ${quote(event.node)}, which is not in the log`;
    this.active = node;
    this.#override = this.#overrideAt.get(event.node);
  }

  /** If the line of a `fork` event is lost, the events after it still say where it went. */
  #followActive({ active }: Event): undefined {
    if (active === undefined || active === this.active?.id) return;
    this.active = active === null ? null : this.find(active) ?? this.active;
  }

  #addLink(event: EventOf<"link">): undefined {
    const node = event.parent === undefined ? undefined : this.find(event.parent);
    this.#links.set(event.id, node === undefined ? this.active : node);
    this.#inheritOverrides(event);
  }

  #addMessage(event: EventOf<"message">): string | undefined {
    if (event.continues && this.#latestReply) {
      this.#latestReply.content = this.#latestReply.content.concat(event.content);
      this.#links.set(event.id, this.active);
      return;
    }
    const namesake = this.#withId(event.id);
    if (namesake?.created === event.time && namesake.role === event.role) {
      this.active = namesake; // Resuming writes some records a second time.
      return;
    }
    const isNext = event.parent === undefined || event.parent === this.active?.id;
    // logbook's own messages always name their parent, but leave a branch only after a `fork`.
    this.#inheritOverrides(isNext && event.active !== undefined ? { id: event.id } : event);
    const parent = isNext ? this.active : this.find(event.parent!);
    this.active = this.#insert(event, parent === undefined ? this.active : parent, !!namesake);
    if (namesake && event.id) return `the id ${quote(event.id)} is used twice`;
    if (parent === undefined) return `the parent ${quote(event.parent)} is not in the log`;
  }

  #addSummary(event: EventOf<"compaction">): undefined {
    const { id, time, summary, before, local, model, usage } = event;
    let firstKept = before && local ? this.#firstFrom(before) : this.find(before || null);
    // A result stays with its call.
    while (firstKept?.role === "tool_result" && firstKept.parent !== null) {
      firstKept = this.parentOf(firstKept);
    }
    const lastReplaced = firstKept ? this.parentOf(firstKept) : this.active;
    const above = this.path(lastReplaced);
    const staying = keptAbove(above, event);
    const message: EventOf<"message"> = {
      type: "message",
      id,
      time,
      role: "assistant",
      content: textBlocks(summary),
      model,
      usage,
      compacted_count: Math.max(1, above.length - staying.length),
    };
    if (firstKept) this.#fromHereDown(firstKept).forEach(markContextChanged);
    const node = this.#insert(message, lastReplaced, this.#indexes.has(id));
    this.#keptAbove.set(node, staying);
    if (firstKept) firstKept.parent = node.id;
    else this.active = node;
    if (!local) return;
    this.#localSummaries.add(node);
    this.#override = { node, earlier: this.#override };
  }

  /** The node and those under it, on every branch, as far as the next summary. */
  #fromHereDown(first: Node): Node[] {
    const ids = new Set<string | null>([first.id]);
    const later = this.nodes.slice(this.#indexes.get(first.id));
    for (const { id, parent, compacted_count } of later) {
      if (ids.has(parent) && compacted_count === 0) ids.add(id);
    }
    return later.filter(({ id }) => ids.has(id));
  }

  /** The message with this id or, if the id is a link, the next one on the active branch. */
  #firstFrom(id: string): Node | undefined {
    if (this.#indexes.has(id) || !this.#links.has(id)) return this.#withId(id);
    const above = this.#links.get(id);
    let first: Node | undefined;
    for (let node = this.active; node !== above; node = this.parentOf(node)) {
      if (!node) return undefined;
      if (node.compacted_count === 0) first = node;
    }
    return first;
  }

  /** A new place in the tree starts with the overrides of its parent. */
  #inheritOverrides({ id, parent }: { id: string; parent?: string | null }): void {
    if (!this.#override && this.#overrideAt.size === 0) return;
    if (parent !== undefined) this.#override = this.#overrideAt.get(parent);
    if (this.#override) this.#overrideAt.set(id, this.#override);
  }

  #insert(event: EventOf<"message">, parent: Node | null, isIdTaken: boolean): Node {
    const needsNewId = !event.id || isIdTaken;
    const node: Node = {
      id: needsNewId ? this.#unusedId(event.id) : event.id,
      parent: parent ? parent.id : null,
      role: event.role,
      content: event.content,
      usage: event.usage ?? null,
      duration_ms: event.duration_ms ?? 0,
      compacted_count: event.compacted_count ?? 0,
      created: event.time || null,
      model: event.model || null,
    };
    if (event.stop_reason) node.stop_reason = event.stop_reason;
    // Other tools' logs, which have no `seq`, say it of a record and not of a whole reply.
    if (event.ends_turn !== undefined && event.seq !== undefined) node.ends_turn = event.ends_turn;
    if (event.native) node.native = event.native;
    this.#indexes.set(node.id, this.nodes.length);
    this.nodes.push(node);
    if (needsNewId) this.#links.set(event.id, node);
    if (node.role === "assistant" || node.role === "error") this.#latestReply = node;
    return node;
  }

  #unusedId(taken: string): string {
    const suffix = `~${this.nodes.length}`;
    let id = taken + suffix;
    while (this.#indexes.has(id)) id += suffix;
    return id;
  }

  /** Each record of a reply may repeat its usage, with the output growing. */
  #addUsage({ reply, usage, before_reply, side_request }: EventOf<"usage">): undefined {
    if (before_reply || side_request || !this.#latestReply || !hasTokens(usage)) return;
    if (!reply || reply !== this.#tally?.reply) {
      this.#tally = { reply, node: this.#latestReply, before: this.#latestReply.usage, output: 0 };
    }
    if (usage.output < this.#tally.output) return;
    this.#tally.output = usage.output;
    this.#tally.node.usage = sumUsage(this.#tally.before, usage);
  }
}

function markContextChanged(node: Node): void {
  if (node.native && node.role === "assistant") node.context_changed = true;
}

/** A clone has a summary as a plain reply, which a request no longer gives as the user's words. */
function beginsWithCopiedSummary(nodes: readonly Node[]): boolean {
  const first = nodes[leadingSystemCount(nodes)];
  return first?.role === "assistant" && !first.native;
}

/** The messages that a summary leaves on the path above itself. */
function keptAbove(above: Node[], event: EventOf<"compaction">): readonly Node[] {
  const { keeps_system, keeps_prompts } = event;
  if (keeps_prompts) return above.filter(({ role }) => role === "user").slice(-keeps_prompts);
  return keeps_system ? above.slice(0, leadingSystemCount(above)) : NONE;
}

/** An edit of a result may give only its text, which then answers the same call. */
function withOtherContent(node: Node, content: Block[]): Node {
  const isWhole = node.role !== "tool_result" || content[0]?.type === "tool_result";
  if (isWhole) return { ...node, content };
  const { tool_use_id, is_error } = node.content[0] as ToolResult;
  return { ...node, content: [{ type: "tool_result", tool_use_id, content, is_error }] };
}

/** How many system messages a path begins with. They are its prompt, which no summary replaces. */
export function leadingSystemCount(path: readonly Pick<Node, "role">[]): number {
  const first = path.findIndex(({ role }) => role !== "system");
  return first < 0 ? path.length : first;
}
