/**
 * A graph's values as JSON. What JSON has no form for becomes `{ $: kind, value }`. The SDK's own
 * serializer is used only for other classes: it is slow, and would hide the messages in a value.
 */
import * as classes from "@langchain/core/messages";
import { DeltaSnapshot, type SerializerProtocol } from "@langchain/langgraph-checkpoint";
import { fromBase64, toBase64 } from "../../../base/bytes.ts";
import { InputError } from "../../../base/errors.ts";
import { asFields, type Fields, isFields } from "../../../base/json.ts";
import { MAX_JSON_DEPTH } from "../../../base/limits.ts";
import { fromBytes, toBytes } from "../../../base/text.ts";
import { type Message, roleOf } from "./messages.ts";

/** The channel, or the key of an input, that holds the conversation. */
export const CONVERSATION = "messages";

/**
 * The kind `node` is a message: its `node`, and the `kind`, `set` fields and `unset` fields in
 * which it differs from that. `numbers` is a range of numbered messages, `message` one that is no
 * node, and `object` an object that has a key `$` itself. The others are `undefined`, `number`,
 * `bigint`, `date`, `bytes`, `snapshot`, and `serialized`, which LangGraph's serializer wrote.
 */
export type Marked = { $: string; value?: unknown };

export function isMarked(value: unknown): value is Marked {
  return isFields(value) && typeof value.$ === "string";
}

export function mapFields(
  fields: Fields,
  change: (value: unknown, key: string) => unknown,
): Fields {
  const changed = { ...fields };
  for (const key of Object.keys(changed)) changed[key] = change(changed[key], key);
  return changed;
}

/** Whether two JSON values are equal, whatever the order of their keys. */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  }
  if (!isFields(a) || !isFields(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSame(a[key], b[key]));
}

/** The last copy of each message. A step leaves most alone, and comparing is quicker than copying. */
const copies = new WeakMap<object, Marked>();

/** Whether copying `value` would give `copy` again. It says no for all that needs a mark. */
function isUnchanged(value: unknown, copy: unknown): boolean {
  if (typeof value !== "object" || value === null) return value === copy;
  if (!Array.isArray(value)) {
    return Object.getPrototypeOf(value) === Object.prototype && isFields(copy) && !("$" in copy) &&
      hasFields(value as Fields, copy);
  }
  if (!Array.isArray(copy) || value.length !== copy.length) return false;
  for (let at = 0; at < copy.length; at++) if (!isUnchanged(value[at], copy[at])) return false;
  return true;
}

function hasFields(value: Fields, copy: Fields, isMessage = false): boolean {
  let unmatched = 0;
  for (const _ in copy) unmatched++;
  for (const key in value) {
    if (value[key] === undefined || (isMessage && isOfClass(key))) continue;
    if (!isUnchanged(value[key], copy[key])) return false;
    unmatched--;
  }
  return unmatched === 0;
}

/** Whether a message has this field from its class, and so gets it again when it is made. */
function isOfClass(key: string): boolean {
  return key === "type" || key.startsWith("lc_");
}

/** Copies values at once, since the graph goes on changing them while a write waits its turn. */
export class Copier {
  readonly #serde: SerializerProtocol;
  readonly #dumps: Promise<unknown>[] = [];

  constructor(serde: SerializerProtocol) {
    this.#serde = serde;
  }

  /** The copies are whole once this resolves. */
  done(): Promise<unknown> {
    return Promise.all(this.#dumps);
  }

  /** `key` is the channel or field that holds the value. */
  copy(value: unknown, key = "", depth = 0): unknown {
    if (key !== CONVERSATION) return this.#copy(value, depth);
    const one = (item: unknown): unknown => {
      const message = shorthandIn(item);
      return message ? this.#message(message, depth) : this.#copy(item, depth + 1);
    };
    return Array.isArray(value) ? Array.from(value, one) : one(value);
  }

  #copy(value: unknown, depth: number, inMessage = false): unknown {
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value === "boolean" || value === null) return value;
    if (typeof value === "bigint") return { $: "bigint", value: `${value}` };
    if (typeof value === "number") {
      // Adding 0 turns -0 into the 0 that JSON would give back.
      return Math.abs(value) <= Number.MAX_SAFE_INTEGER
        ? value + 0
        : { $: "number", value: `${value}` };
    }
    if (typeof value !== "object") return { $: "undefined" };
    if (depth > MAX_JSON_DEPTH) {
      throw new InputError(
        `Cannot store the graph's state: a value is inside itself or over ${MAX_JSON_DEPTH} deep, ` +
          "so keep it in an untracked channel",
      );
    }
    if (Array.isArray(value)) {
      return Array.from(value, (item) => this.#copy(item, depth + 1, inMessage));
    }
    const prototype = Object.getPrototypeOf(value);
    if (prototype !== Object.prototype && prototype !== null) return this.#instance(value, depth);
    const fields = this.#fields(value as Fields, depth, inMessage);
    return "$" in fields ? { $: "object", value: fields } : fields;
  }

  #fields(given: Fields, depth: number, inMessage: boolean): Fields {
    const fields = { ...given };
    for (const key of Object.keys(fields)) {
      if (!inMessage) fields[key] = this.copy(fields[key], key, depth + 1);
      else if (fields[key] === undefined) delete fields[key];
      else fields[key] = this.#copy(fields[key], depth + 1, true);
    }
    return fields;
  }

  #message({ kind, fields }: Message, depth: number): Marked {
    return { $: "message", value: { kind, fields: this.#fields(fields, depth, true) } };
  }

  #instance(value: object, depth: number): unknown {
    const last = copies.get(value);
    if (last && hasFields(value as Fields, (last.value as Message).fields, true)) return last;
    if (classes.BaseMessage.isInstance(value)) {
      const copy = this.#message(messageIn(value), depth);
      copies.set(value, copy);
      return copy;
    }
    if (value instanceof Date) return { $: "date", value: `${value.getTime()}` };
    if (value instanceof Uint8Array) return { $: "bytes", value: toBase64(value) };
    const { lg_name, node, args, timeout, value: held } = value as Fields;
    if (lg_name === "Send") return this.#copy({ node, args, ...timeout ? { timeout } : {} }, depth);
    if (lg_name === "DeltaSnapshot") return { $: "snapshot", value: this.#copy(held, depth + 1) };
    const marked: Marked = { $: "serialized" };
    this.#dumps.push(
      this.#serde.dumpsTyped(value).then(([type, bytes]) => {
        marked.value = [type, fromBytes(bytes)];
      }),
    );
    return marked;
  }
}

/** LangGraph also takes a text, a pair or a plain object for a message. */
function shorthandIn(value: unknown): Message | undefined {
  let message: Message | undefined;
  if (typeof value === "string") {
    message = { kind: "text", fields: { role: "user", content: value } };
  } else if (Array.isArray(value) && value.length === 2) {
    message = { kind: "pair", fields: { role: value[0], content: value[1] } };
  } else if (isFields(value) && Object.getPrototypeOf(value) === Object.prototype) {
    message = { kind: "object", fields: value };
  }
  return message && "content" in message.fields && roleOf(message) ? message : undefined;
}

function messageIn(message: classes.BaseMessage): Message {
  const fields: Fields = {};
  for (const key of Object.keys(message)) {
    if (!isOfClass(key)) fields[key] = Reflect.get(message, key);
  }
  // An application's own subclass cannot be made again, so it counts as the class that it extends.
  let type = message.constructor as typeof classes.BaseMessage;
  while (!(type.lc_name() in classes)) type = Object.getPrototypeOf(type);
  return { kind: type.lc_name(), fields };
}

/** Undoes {@linkcode Copier}. Nothing in the result is shared with `value`. */
export async function revive(value: unknown, serde: SerializerProtocol): Promise<unknown> {
  const loaded = new Map<Marked, unknown>();
  const wanted: Marked[] = [];
  const visit = (item: unknown): unknown => {
    if (Array.isArray(item)) return item.map(visit);
    if (!isMarked(item)) return isFields(item) ? mapFields(item, visit) : item;
    const { $: kind, value } = item;
    if (kind === "object") return mapFields(asFields(value), visit);
    if (kind === "snapshot") return new DeltaSnapshot(visit(value));
    if (kind === "message") {
      const { kind, fields } = value as Message;
      const message = instanceOf(kind, mapFields(fields, visit));
      if (kind.includes("Message")) copies.set(message as object, item);
      return message;
    }
    if (kind !== "serialized") return FROM_TEXT.get(kind)?.(value as string);
    if (!loaded.has(item)) wanted.push(item);
    return loaded.get(item);
  };
  // The serializer is asynchronous, and most values do not need it.
  const revived = visit(value);
  if (wanted.length === 0) return revived;
  for (const item of wanted) {
    const [type, text] = item.value as string[];
    loaded.set(item, await serde.loadsTyped(type, toBytes(text)));
  }
  return visit(value);
}

const FROM_TEXT = new Map<string, (text: string) => unknown>([
  ["bigint", BigInt],
  ["number", Number],
  ["date", (text) => new Date(Number(text))],
  ["bytes", fromBase64],
]);

function instanceOf(kind: string, fields: Fields): unknown {
  if (kind === "text") return fields.content;
  if (kind === "pair") return [fields.role, fields.content];
  const type = /Message(Chunk)?$/.test(kind) && Reflect.get(classes, kind);
  if (!type) return fields;
  // A constructor may add to the content, or work a field out anew.
  const content = Array.isArray(fields.content) ? [...fields.content] : fields.content;
  return Object.assign(new type({ ...fields, content }), fields);
}
