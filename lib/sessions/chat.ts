/**
 * Works out what is new in the AI SDK's UI messages, and on which branch it belongs.
 *
 * - A message that is stored and equal adds nothing, nor does one whose key is stored, nor a reply
 *   from before one of its calls was decided or run.
 * - A stored reply that has gone on adds only what is new.
 * - Any other message with a stored id replaces that one, on a new branch.
 * - A new reply goes under the prompt before it, on a new branch if that has a reply.
 * - Any other new message goes at the end.
 */
import { randomId } from "../base/ids.ts";
import { canonicalJson, type Fields, isSameJson } from "../base/json.ts";
import { stepDetails } from "../events/formats/ai_sdk.ts";
import { piecesOf, UI, type UiFields } from "../events/formats/ai_sdk_ui.ts";
import { gonePast, type Joined, joinNodes, uiIdOf } from "../events/formats/ai_sdk_ui_messages.ts";
import type { BareMessage } from "../events/formats/codec.ts";
import { keepAll } from "../events/formats/native.ts";
import { withValidThinking } from "../events/formats/signed_thinking.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { Block, Event } from "../events/types.ts";
import type { Draft } from "../store/journal_lines.ts";
import { checkKind } from "./keys.ts";

/** A message, with the model's steps that made its end, and the key of its write. */
export type UiInput = { message: UiFields; steps?: Fields[]; key?: string };

type MessageDraft = Extract<Draft, { type: "message" }>;

/** A session's tree as UI messages, with the changes that are yet to be written. */
export class Chat {
  readonly drafts: Draft[] = [];
  readonly #tree = new Tree();
  /** The nodes of each message, on all branches. */
  readonly #pieces: Map<string | undefined, Node[]>;
  readonly #byKey = new Map<string, Event>();
  #joined?: { shown: Joined[]; byId: Map<string, Joined[]> };

  constructor(events: readonly Event[]) {
    for (const event of events) this.#addEvent(event);
    this.#pieces = Map.groupBy(this.#tree.nodes, (node) => uiIdOf(node) ?? node.id);
  }

  get last(): Joined | undefined {
    return this.#join().shown.at(-1);
  }

  /** Whether any branch has a message with this id. */
  has(id: string): boolean {
    return this.#pieces.has(id);
  }

  /** The role of the message with this id, on whichever branch. */
  roleOf(id: string): string | undefined {
    const node = this.#pieces.get(id)?.[0];
    return node && (node.compacted_count > 0 ? "summary" : node.role);
  }

  /** Makes the conversation end with this message, which is on the active branch. */
  endAt(id: string): void {
    if (this.#tree.active && uiIdOf(this.#tree.active) === id) return;
    this.#moveTo(this.#join().byId.get(id)![0].nodes.at(-1)!.id);
  }

  /** Adds a list. A new reply goes right after the prompt before it, and a new prompt at the end. */
  add(inputs: readonly UiInput[]): void {
    let previous: UiFields | undefined;
    for (const input of inputs) {
      const { message, key } = input;
      if (key && this.#byKey.has(key)) {
        checkKind(key, this.#byKey.get(key)!, "message");
        previous = undefined;
        continue;
      }
      const stored = this.has(message.id) ? this.#join().byId.get(message.id) : undefined;
      if (stored) this.#replace(stored, input);
      else {
        if (message.role === "assistant" && previous?.role === "user") this.endAt(previous.id);
        if (!this.#returnTo(message)) this.#write(input, piecesOf(message));
      }
      previous = message;
    }
  }

  /** `versions` has the whole message, and then the end of it if a summary replaced the rest. */
  #replace(versions: Joined[], input: UiInput): void {
    const { message } = input;
    const pieces = piecesOf(message);
    if (versions.some((stored) => isSameJson(stored.message, message))) return;
    const { nodes, message: stored } =
      versions.findLast(({ nodes }) => fingerprint(nodes[0]) === fingerprint(pieces[0])) ??
        versions[0];
    if (isSameJson(gonePast(stored), message) || isBehind(message, stored)) return;

    const { count, rest } = sharedStart(nodes, pieces);
    if (count === 0 || message.role !== "assistant") {
      if (this.#returnTo(message)) return;
      this.#moveTo(nodes[0].parent);
      return this.#write(input, pieces);
    }
    this.#moveTo(nodes[count - 1].id);
    // If only its metadata is new, a piece with no content holds that.
    const note = piecesOf({ ...message, parts: [] });
    this.#write(input, rest.length > 0 ? rest : note, nodes.slice(0, count));
  }

  /** Goes back to a branch that has this very message, so that it is not stored again. */
  #returnTo(message: UiFields): boolean {
    const pieces = this.#pieces.get(message.id) ?? [];
    const parents = new Set(pieces.map(({ parent }) => parent));
    const end = pieces.filter(({ id }) => !parents.has(id)).findLast((node) => {
      const stored = joinNodes(withoutSummaries(this.#tree.branch(node))).at(-1)?.message;
      return stored && (isSameJson(stored, message) || isSameJson(gonePast(stored), message));
    });
    if (end) this.#moveTo(end.id);
    return !!end;
  }

  #write(
    { message, steps = [], key }: UiInput,
    pieces: BareMessage[],
    kept: BareMessage[] = [],
  ): void {
    const drafts = pieces.map((piece): MessageDraft => (
      { type: "message", id: randomId(), parent: null, ...piece }
    ));
    const replies = drafts.filter(({ role }) => role === "assistant");
    const stepsKept = kept.filter(isStep).length;
    const marked = replies.filter(isStep);
    const made = marked.length + stepsKept > 0 ? marked : replies;
    // The steps may begin with some that are stored, and a stream that was cut lacks the last.
    const fresh = steps.slice(Math.min(stepsKept, Math.max(0, steps.length - made.length)));
    for (const [at, step] of fresh.slice(0, made.length).entries()) {
      Object.assign(made[at], stepDetails(step));
    }
    for (const reply of replies) if (reply !== drafts.at(-1)) reply.ends_turn = false;

    const last = drafts.at(-1)!;
    last.key = key;
    last.native = { ...last.native, format: UI, fields: keepAll(message, ["role", "parts"]) };
    // No codec can foresee every form, and storing one twice is better than changing it.
    const joined = joinNodes([...kept, ...drafts]).at(-1)!.message;
    if (!isSameJson(joined, message)) last.native.whole = message;
    for (const draft of drafts) this.#apply(draft);
  }

  #moveTo(node: string | null): void {
    if (node !== (this.#tree.active?.id ?? null)) this.#apply({ type: "fork", node });
  }

  #addEvent(event: Event): void {
    this.#tree.add(event);
    if (event.key) this.#byKey.set(event.key, event);
  }

  #apply(draft: Draft): void {
    this.drafts.push(draft);
    this.#addEvent({ ...draft, parent: undefined, time: "" } as Event);
    this.#joined = undefined;
    if (draft.type !== "message") return;
    const id = uiIdOf(draft)!;
    this.#pieces.set(id, [...this.#pieces.get(id) ?? [], this.#tree.active!]);
  }

  /** A browser may still have what a request now leaves out, such as what a summary replaced. */
  #join(): { shown: Joined[]; byId: Map<string, Joined[]> } {
    if (this.#joined) return this.#joined;
    const path = this.#tree.path();
    const sent = withValidThinking(path, UI);
    const shown = joinNodes(sent);
    const isCut = sent !== path || path.some(({ compacted_count }) => compacted_count > 0);
    const whole = isCut ? joinNodes(withoutSummaries(this.#tree.branch())) : [];
    const byId = Map.groupBy([...whole, ...shown], ({ message }) => message.id);
    return this.#joined = { shown, byId };
  }
}

function withoutSummaries(nodes: readonly Node[]): Node[] {
  return nodes.filter(({ compacted_count }) => compacted_count === 0);
}

function isStep({ native }: BareMessage): boolean {
  return native?.form === "step";
}

function fingerprint({ role, content, native }: BareMessage): string {
  return canonicalJson([role, content, native?.form, native?.item]);
}

/** The states that a call goes through, in order, before it has an outcome. */
const OPEN_STATES = [
  "input-streaming",
  "input-available",
  "approval-requested",
  "approval-responded",
];

function rank({ state }: Fields): number {
  const at = OPEN_STATES.indexOf(state as string);
  return at < 0 ? OPEN_STATES.length : at;
}

/** Whether it is the message from before a call was decided or run, which must not run again. */
function isBehind(given: UiFields, stored: UiFields): boolean {
  return given.parts.some((part, at) => {
    const now = stored.parts[at];
    return !!part.toolCallId && now?.toolCallId === part.toolCallId && rank(part) < rank(now);
  });
}

/** How many of the stored nodes the pieces begin with, and what they have beyond those. */
function sharedStart(
  nodes: readonly Node[],
  pieces: readonly BareMessage[],
): { count: number; rest: BareMessage[] } {
  const rest = [...pieces];
  let count = 0;
  for (const node of nodes) {
    const next = rest[0];
    if (next && fingerprint(node) === fingerprint(next)) rest.shift();
    else if (node.role === "tool_result" && next?.role === node.role) {
      // The decisions and results of one step may have come in several writes.
      const has = (blocks: Block[], block: Block): boolean =>
        blocks.some((one) => isSameJson(one, block));
      if (!node.content.every((block) => has(next.content, block))) break;
      const content = next.content.filter((block) => !has(node.content, block));
      if (content.length > 0) rest[0] = { ...next, content };
      else rest.shift();
    } else if (count === 0 || node.content.length > 0 || isStep(node)) break;
    count++;
  }
  return { count, rest };
}
