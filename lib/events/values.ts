/**
 * JavaScript values that JSON has no form for. Some are stored as text or digits and listed beside
 * the event, so that no value of a caller's can pass for a marker. The rest are refused.
 */
import { fromBase64, isBytes } from "../base/bytes.ts";
import {
  asFields,
  asList,
  type Fields,
  isContainer,
  needsExactParse,
  parseJson,
  stringify,
} from "../base/json.ts";
import { MAX_JSON_DEPTH } from "../base/limits.ts";
import { LongInteger } from "../base/long_integer.ts";
import { Flaw, type Path, TOO_DEEP } from "./rules.ts";

/** A place in an event, and the kind of value that its text or digits stand for. */
type TypedValue = { path: Path; kind: string };

type Runtime = { Buffer?: { from(bytes: ArrayBuffer): Uint8Array } };

const RESTORERS = new Map<unknown, (stored: string) => unknown>([
  ["Uint8Array", fromBase64],
  ["ArrayBuffer", (stored) => fromBase64(stored).buffer],
  ["Buffer", (stored) => {
    const bytes = fromBase64(stored);
    return (globalThis as Runtime).Buffer?.from(bytes.buffer) ?? bytes;
  }],
  ["Date", (stored) => new Date(new Date(stored).toISOString())],
  ["URL", (stored) => new URL(stored)],
  ["bigint", BigInt],
  ["-0", () => -0],
]);

/**
 * Whether all the values are JSON's own, as in nearly every event. It is several times cheaper than
 * {@linkcode typedValuesIn}, which also looks at the names of a caller's fields.
 */
export function isPlainJson(value: unknown, room = MAX_JSON_DEPTH): boolean {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return true;
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== "object" || room === 0) return false;
  if (Array.isArray(value)) {
    for (const item of value) if (!isPlainJson(item, room - 1)) return false;
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) {
    const item = (value as Fields)[key];
    if (item !== undefined && !isPlainJson(item, room - 1)) return false;
  }
  return true;
}

interface Walk {
  path: Path;
  /** The containers that lead to the present value. */
  above: object[];
  /** How many containers deep the value may go. */
  room: number;
  found: TypedValue[];
}

/**
 * Lists the values that need restoring in `value`, which lies `depth` deep in its event.
 * Throws a {@linkcode Flaw} at the first that could not come back equal.
 */
export function typedValuesIn(value: unknown, depth = 0): TypedValue[] {
  const walk: Walk = { path: [], above: [], room: MAX_JSON_DEPTH - depth, found: [] };
  if (value !== undefined) visit(value, walk);
  return walk.found;
}

function visit(value: unknown, walk: Walk): void {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return;
  if (typeof value === "object") return visitObject(value, walk);
  if (typeof value === "bigint") return note("bigint", walk);
  if (value === undefined) return refuse("a gap or undefined in a list", "null", walk);
  if (typeof value !== "number") return refuse(`a ${typeof value}`, "plain data", walk);
  if (!Number.isFinite(value)) return refuse(`${value}`, "a finite number, text or null", walk);
  if (Object.is(value, -0)) note("-0", walk);
}

function visitObject(value: object, walk: Walk): void {
  if (!isPlainData(value)) return visitInstance(value, walk);
  walk.above.push(value);
  if (walk.above.length > walk.room) throw tooDeep(walk);
  if (Array.isArray(value)) visitItems(value, walk);
  else visitFields(value as Fields, walk);
  for (const symbol of Object.getOwnPropertySymbols(value)) {
    if (!Object.prototype.propertyIsEnumerable.call(value, symbol)) continue;
    refuse("a field named by a symbol", "names that are text", walk);
  }
  walk.above.pop();
}

function visitItems(list: unknown[], walk: Walk): void {
  for (let at = 0; at < list.length; at++) {
    walk.path.push(at);
    visit(list[at], walk);
    walk.path.pop();
  }
  if (Object.keys(list).length > list.length) {
    refuse("a list with named fields", "a plain list", walk);
  }
}

function visitFields(fields: Fields, walk: Walk): void {
  const keys = Object.keys(fields);
  for (const key of keys) {
    const item = fields[key];
    if (!key.isWellFormed()) refuseClash(key, keys, walk);
    if (item === undefined || typeof item === "string") continue;
    walk.path.push(key);
    visit(item, walk);
    walk.path.pop();
  }
}

/** Whether an object's fields are all there is to it. A method or a getter may hide more. */
function isPlainData(value: object): boolean {
  if (!isContainer(value)) return false;
  let prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === Array.prototype) return true;
  // Another realm, such as a `vm` context, has its own `Object` and `Array`.
  for (; prototype !== null; prototype = Object.getPrototypeOf(prototype)) {
    const name = Object.hasOwn(prototype, "constructor") && prototype.constructor?.name;
    if (name === "Object" || name === "Array") return true;
    if (Reflect.ownKeys(prototype).some((key) => key !== "constructor")) return false;
  }
  return true;
}

function visitInstance(value: object, walk: Walk): void {
  if (value instanceof LongInteger) return;
  const kind: string = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  // The tag tells a real `Date` from a caller's class of that name. A `Buffer` has no own tag.
  if (RESTORERS.has(kind) && (kind === tag || isBytes(value))) {
    if (kind === "Date" && Number.isNaN(Number(value))) refuse("an invalid Date", "null", walk);
    return note(kind, walk);
  }
  if (ArrayBuffer.isView(value)) return refuse(`this ${kind}`, "a Uint8Array or a list", walk);
  if (typeof (value as Fields).toJSON === "function") {
    return refuse("an object with toJSON()", "what toJSON() returns", walk);
  }
  refuse(`this ${kind}`, "its data as plain objects and lists", walk);
}

/** Half a character is stored as U+FFFD, which must not make two names one. */
function refuseClash(key: string, keys: string[], walk: Walk): void {
  const stored = key.toWellFormed();
  if (!keys.some((other) => other !== key && other.toWellFormed() === stored)) return;
  refuse("two names that differ only in half a character", "whole characters", walk);
}

/** A cycle is looked for only once the limit is reached, so other values do not pay for it. */
function tooDeep({ above, path }: Walk): Flaw {
  const repeat = above.findIndex((container, at) => above.indexOf(container) < at);
  if (repeat < 0) return new Flaw(TOO_DEEP);
  return new Flaw("it is inside itself, so break the cycle", path.slice(0, repeat));
}

function note(kind: string, { path, found }: Walk): void {
  found.push({ path: [...path], kind });
}

function refuse(what: string, instead: string, { path }: Walk): never {
  throw new Flaw(`${what} would not come back the same, so give ${instead}`, path);
}

/** Puts the listed values back into a record. One that cannot be restored stays as it is stored. */
export function restoreValues(record: Fields, typed: unknown): void {
  for (const { path, kind } of asList(typed).map(asFields)) {
    const steps = asList(path);
    const holder = steps.slice(0, -1).reduce(ownField, record);
    const stored = ownField(holder, steps.at(-1));
    const restore = RESTORERS.get(kind);
    const isStoredForm = typeof stored === "string" || typeof stored === "number" ||
      stored instanceof LongInteger;
    if (!restore || !isStoredForm) continue;
    try {
      (holder as Fields)[steps.at(-1) as string] = restore(`${stored}`);
    } catch {
      // Someone edited the text. Keeping it as text is better than losing the message.
    }
  }
}

/** Never an inherited field, so that no path in a file leads out of its record. */
function ownField(holder: unknown, step: unknown): unknown {
  const isStep = Array.isArray(holder) ? typeof step === "number" : typeof step === "string";
  if (!isStep || !isContainer(holder) || !Object.hasOwn(holder, step as string)) return undefined;
  return (holder as Fields)[step as string];
}

/** JSON for {@linkcode unpackValues}, or nothing if some value would not come back equal. */
export function packValues(fields: Fields): string | undefined {
  try {
    if (isPlainJson(fields)) return JSON.stringify(fields);
    return stringify({ ...fields, typed: typedValuesIn(fields) });
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
  }
}

export function unpackValues(json: string): Fields {
  const parsed = needsExactParse(json) ? parseJson(json) : JSON.parse(json);
  const { typed, ...fields } = parsed as Fields;
  if (typed !== undefined) restoreValues(fields, typed);
  return fields;
}
