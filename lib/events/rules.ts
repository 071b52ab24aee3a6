/** The parts that event shapes are made of. They do without zod, which is slow to load. */
import { InputError } from "../base/errors.ts";
import { asCount, type Fields, isFields } from "../base/json.ts";
import { MAX_JSON_DEPTH } from "../base/limits.ts";
import { LongInteger } from "../base/long_integer.ts";
import { clip, quote } from "../base/text.ts";
import { toUtc } from "../base/time.ts";

/**
 * Where a value comes from. A caller's is tidied (` User` becomes `user`), and then checked in full.
 * A log's is checked only for what readers need, since every release's logs must open.
 */
export type GivenBy = "caller" | "log";

/** Gives a value in its stored form, or throws a {@linkcode Flaw}. It never changes its input. */
export type Rule = (value: unknown, from: GivenBy) => unknown;

export type Path = (string | number)[];

export const TOO_DEEP = `it is nested over the limit of ${MAX_JSON_DEPTH} deep`;

/** What is wrong with a value, and where in the event that is. */
export class Flaw extends Error {
  constructor(cause: string, readonly path: Path = []) {
    super(cause);
  }

  /** The error for a caller who tried to store `what`. */
  refusal(what: string): InputError {
    const field = this.path.length > 0 ? `field ${quote(this.path.join("."))}: ` : "";
    return new InputError(`Cannot store ${what}: ${field}${this.message}`);
  }
}

/** Runs `check` on an object that a caller gave. A flaw becomes the error for storing `what`. */
export function checkGiven<T>(value: unknown, what: () => string, check: (given: Fields) => T): T {
  try {
    if (!isFields(value)) throw new Flaw("it is not a JSON object");
    return check(value);
  } catch (error) {
    throw error instanceof Flaw ? error.refusal(what()) : error;
  }
}

function expected(wanted: string, value: unknown): never {
  throw new Flaw(`expected ${wanted}, not ${describe(value)}`);
}

function describe(value: unknown): string {
  if (typeof value === "string") return quote(clip(value, 40));
  if (typeof value === "bigint") return "a bigint";
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return "a list";
  if (value instanceof LongInteger) return `${value}, which has too many digits`;
  if (typeof value !== "object" || value === null) return String(value);
  return `an instance of ${value.constructor?.name ?? "Object"}`;
}

export const text: Rule = (value) => typeof value === "string" ? value : expected("text", value);

/** Text that a caller may not leave empty. */
export const name: Rule = (value, from) =>
  value === "" && from === "caller" ? expected("a name", value) : text(value, from);

export const flag: Rule = (value) =>
  typeof value === "boolean" ? value : expected("true or false", value);

export const amount: Rule = (value) =>
  typeof value === "number" && value >= 0 && value < Infinity
    ? value
    : expected("a number, 0 or more", value);

export const count: Rule = (value, from) => {
  if (Number.isSafeInteger(value) && value as number >= 0) return value;
  if (from === "log") return asCount(amount(value, from));
  return expected("a whole number from 0 to 2^53 - 1", value);
};

export const time: Rule = (value) =>
  toUtc(value) || expected("a time such as 2026-03-01T09:30:00Z", value);

/** Half a character would be stored as another, and a repeat would then not find its key. */
export const key: Rule = optional((value) => {
  if (typeof value === "string" && value !== "" && value.isWellFormed()) return value;
  throw new Flaw("give text that is not empty and has only whole characters, or leave the key out");
});

/** One of these words. */
export function word(words: readonly string[]): Rule {
  return (value, from) => {
    if (words.includes(value as string)) return value;
    if (from === "caller" && typeof value === "string") {
      const tidied = value.trim().toLowerCase();
      if (words.includes(tidied)) return tidied;
    }
    return expected(`one of ${words.join(", ")}`, value);
  };
}

/** Programs in many languages write `null` for a value that they do not have. */
export function optional(rule: Rule): Rule {
  return (value, from) =>
    value === undefined || (value === null && from === "caller") ? undefined : rule(value, from);
}

export function nullable(rule: Rule): Rule {
  return (value, from) => value === null ? null : rule(value, from);
}

/** A field that is checked when a caller gives it, and taken as it is from a log. */
export function callerOnly(rule: Rule): Rule {
  return (value, from) => from === "caller" ? rule(value, from) : value;
}

/** A field that logbook fills in. */
export function logOnly(rule: Rule): Rule {
  return (value, from) => {
    if (from === "log") return rule(value, from);
    if (value !== undefined) throw new Flaw("logbook sets it, so leave it out");
  };
}

/** Applies a rule to a field or an item, and adds that `step` to the path of any flaw. */
function checkAt(step: string | number, rule: Rule, value: unknown, from: GivenBy): unknown {
  try {
    return rule(value, from);
  } catch (error) {
    if (error instanceof Flaw) error.path.unshift(step);
    throw error;
  }
}

export function listOf(rule: Rule, wanted = "a list"): Rule {
  return (value, from) => {
    if (!Array.isArray(value)) return expected(wanted, value);
    // The list is copied only if an item changes.
    let list = value;
    for (let at = 0; at < value.length; at++) {
      const item = checkAt(at, rule, value[at], from);
      if (item === value[at]) continue;
      if (list === value) list = [...value];
      list[at] = item;
    }
    return list;
  };
}

/** An object with these fields, and any others. */
export function object(rules: Record<string, Rule>): Rule {
  const entries = Object.entries(rules).map(([name, rule]) => ({ name, rule }));
  return (value, from) => {
    if (!isFields(value)) return expected("an object", value);
    // A caller's object is copied, which leaves only the fields that JSON will see.
    let fields = from === "caller" ? { ...value } : value;
    for (const { name, rule } of entries) {
      const given = fields[name];
      const item = checkAt(name, rule, given, from);
      if (item === given) continue;
      if (fields === value) fields = { ...value };
      fields[name] = item;
    }
    return fields;
  };
}

/** An object with any fields, all of one kind. */
export function recordOf(rule: Rule): Rule {
  return (value, from) => {
    if (!isFields(value) || !isRecord(value)) return expected("a plain object", value);
    const given = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(given.map(([name, item]) => [name, checkAt(name, rule, item, from)]));
  };
}

/** A `Map` or a `Date` has no fields, and would pass for an object with all of them left out. */
function isRecord(value: object): boolean {
  return Object.getPrototypeOf(value) === Object.prototype ||
    Object.prototype.toString.call(value) === "[object Object]";
}

/** An object to which a caller may add no field: a misspelt one would be lost in silence. */
export function closedObject(rules: Record<string, Rule>): Rule {
  const entries = Object.entries(rules).map(([name, rule]) => ({ name, rule }));
  const names = new Set(Object.keys(rules));
  const open = object(rules);
  return (value, from) => {
    if (from === "log") return open(value, from);
    if (!isFields(value) || !isRecord(value)) return expected("a plain object", value);
    const fields: Fields = {};
    for (const { name, rule } of entries) {
      const item = checkAt(name, rule, value[name], from);
      if (item !== undefined) fields[name] = item;
    }
    for (const name in value) {
      if (value[name] === undefined || names.has(name)) continue;
      throw new Flaw("there is no such field, so correct its name or leave it out", [name]);
    }
    return fields;
  };
}
