/**
 * Takes the messages out of a graph's values, and puts them back. Each is a node of the session.
 * One that a state holds also gets a number, so that a whole conversation is one range.
 */
import { LogbookError } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { asFields, asText, type Fields, isFields } from "../../../base/json.ts";
import { quote } from "../../../base/text.ts";
import type { Draft } from "../../../store/journal_lines.ts";
import { type Body, bodyOf, type Message, messageOf, roleOf } from "./messages.ts";
import { isMarked, isSame, mapFields, type Marked } from "./values.ts";

/** A node, and how a message differs from the one stored there: mostly by an id given later. */
export type Reference = { node: string; kind?: string; set?: Fields; unset?: string[] };

/** A message's node, and what stands for the message in a value. */
type Stored = { node: string; marked: Marked };

function addTo<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

export class MessageTable {
  readonly bodies = new Map<string, Body>();
  readonly numbered = new Map<number, { node: string; message: Message }>();
  /** By {@linkcode nameOf} the message. */
  readonly numbers = new Map<string, number[]>();
  readonly nodes = new Map<string, string[]>();
  /** Where the copies that earlier steps gave are stored. */
  readonly known = new WeakMap<Message, Stored>();
  /** The nodes whose message has no id yet. */
  readonly nameless = new Set<string>();
  next = 0;

  addNode(node: string, body: Body): void {
    this.bodies.set(node, body);
    if (!body.native) return;
    const id = asText(body.native.fields?.id);
    if (id) addTo(this.nodes, id, node);
    else this.nameless.add(node);
  }

  addNumber(number: number, reference: Reference): void {
    this.next = Math.max(this.next, number + 1);
    const { node } = reference;
    if (!this.bodies.has(node)) return;
    const message = this.#messageAt(reference);
    this.numbered.set(number, { node, message });
    addTo(this.numbers, nameOf(message), number);
    const id = asText(message.fields.id);
    if (id && this.nameless.delete(node)) addTo(this.nodes, id, node);
  }

  /** A stored value with its messages in place. */
  expand(value: unknown, session: string): unknown {
    const lost = (): never => {
      throw new LogbookError(
        "Cannot load the checkpoint: a line that it needs is damaged " +
          `in session ${quote(session)}, ` +
          "so run `logbook check` and restore the line, or go on from an earlier checkpoint",
      );
    };
    const marked = (value: Message): Marked => ({ $: "message", value });
    const range = ({ value }: Marked): Marked[] => {
      const [from, to] = value as number[];
      const messages: Marked[] = [];
      for (let at = from; at <= to; at++) {
        messages.push(marked(this.numbered.get(at)?.message ?? lost()));
      }
      return messages;
    };
    const visit = (item: unknown): unknown => {
      if (Array.isArray(item)) {
        return item.flatMap((one) => isRange(one) ? range(one) : [visit(one)]);
      }
      if (!isMarked(item)) return isFields(item) ? mapFields(item, visit) : item;
      if (item.$ === "lost") return lost();
      if (item.$ === "numbers") return range(item)[0];
      if (item.$ !== "node") return inside(item, visit);
      const reference = item.value as Reference;
      return this.bodies.has(reference.node) ? marked(this.#messageAt(reference)) : lost();
    };
    return visit(value);
  }

  #messageAt({ node, kind, set, unset = [] }: Reference): Message {
    const message = messageOf(this.bodies.get(node)!);
    const fields = { ...message.fields, ...set };
    for (const key of unset) delete fields[key];
    return { kind: kind ?? message.kind, fields };
  }
}

/** The messages of one write. The table changes only when that write is read back. */
export class Extraction {
  /** The events of the messages that are new, by node. */
  readonly drafts = new Map<string, Draft & Body>();
  readonly numbered: Record<number, Reference> = {};
  readonly #table: MessageTable;
  readonly #claimed = new Set<string>();
  /** The new messages by {@linkcode nameOf}, for a write that has one in two places. */
  readonly #added = new Map<string, (Stored & { message: Message })[]>();
  #next: number;

  constructor(table: MessageTable) {
    this.#table = table;
    this.#next = table.next;
  }

  /** The value to store. `nodes` is given the node of each message, in order. */
  extract(value: unknown, isState: boolean, nodes: string[] = []): unknown {
    const visit = (item: unknown): unknown => {
      if (Array.isArray(item)) return joinRanges(item.map(visit));
      if (!isMarked(item)) return isFields(item) ? mapFields(item, visit) : item;
      if (item.$ !== "message") return inside(item, visit);
      const found = this.#find(item.value as Message) ?? this.#add(item.value as Message, isState);
      if (found) nodes.push(found.node);
      return found?.marked ?? item;
    };
    return visit(value);
  }

  #find(message: Message): Stored | undefined {
    const stored = this.#table.known.get(message);
    if (stored) return stored;
    const name = nameOf(message);
    for (const number of this.#table.numbers.get(name) ?? []) {
      const known = this.#table.numbered.get(number)!;
      if (!isSame(known.message, message)) continue;
      const found = { node: known.node, marked: rangeOf(number) };
      this.#table.known.set(message, found);
      return found;
    }
    return this.#added.get(name)?.find((known) => isSame(known.message, message));
  }

  #add(message: Message, isState: boolean): Stored | undefined {
    const role = roleOf(message);
    if (!role) return undefined;
    const body = bodyOf(message, role);
    const id = asText(message.fields.id);
    let node = this.#nodeThatSays(body, id);
    if (!node) {
      node = randomId();
      const isCounted = this.#table.nodes.get(id)
        ?.some((other) => isSame(this.#table.bodies.get(other)!.usage, body.usage));
      // An edited reply still carries the tokens of the one that the model gave.
      const usage = isCounted ? undefined : body.usage;
      this.drafts.set(node, { type: "message", id: node, ...body, usage });
    }
    const stored = messageOf(this.#table.bodies.get(node) ?? body);
    const reference = { node, ...difference(stored, message) };
    if (isState) this.numbered[this.#next] = reference;
    const marked = isState ? rangeOf(this.#next++) : { $: "node", value: reference };
    addTo(this.#added, nameOf(message), { message, node, marked });
    return { node, marked };
  }

  /** A message is given its id, and often its class, only after it was first written. */
  #nodeThatSays(body: Body, id: string): string | undefined {
    const { nodes, nameless, bodies } = this.#table;
    const says = (node: string): boolean => {
      const { role, content, usage } = bodies.get(node)!;
      return role === body.role && isSame(content, body.content) &&
        (!nameless.has(node) || isSame(usage, body.usage));
    };
    const node = nodes.get(id)?.find(says) ??
      [...nameless].findLast((node) => !this.#claimed.has(node) && says(node));
    if (node && id) this.#claimed.add(node);
    return node;
  }
}

function nameOf({ fields }: Message): string {
  return asText(fields.id) || JSON.stringify(fields.content ?? "");
}

function difference(stored: Message, { kind, fields }: Message): Omit<Reference, "node"> {
  const set = Object.entries(fields).filter(([key, value]) => !isSame(value, stored.fields[key]));
  const unset = Object.keys(stored.fields).filter((key) => !Object.hasOwn(fields, key));
  return {
    ...kind !== stored.kind && { kind },
    ...set.length > 0 && { set: Object.fromEntries(set) },
    ...unset.length > 0 && { unset },
  };
}

/** Goes on into the marked values that can hold messages. */
function inside(item: Marked, visit: (value: unknown) => unknown): Marked {
  if (item.$ === "object") return { ...item, value: mapFields(asFields(item.value), visit) };
  return item.$ === "snapshot" ? { ...item, value: visit(item.value) } : item;
}

function rangeOf(from: number, to = from): Marked {
  return { $: "numbers", value: [from, to] };
}

function isRange(value: unknown): value is Marked & { value: number[] } {
  return isMarked(value) && value.$ === "numbers";
}

function joinRanges(items: unknown[]): unknown[] {
  const joined: unknown[] = [];
  for (const item of items) {
    const last = joined.at(-1);
    if (isRange(item) && isRange(last) && item.value[0] === last.value[1] + 1) {
      last.value[1] = item.value[1];
    } else joined.push(isRange(item) ? rangeOf(item.value[0], item.value[1]) : item);
  }
  return joined;
}
