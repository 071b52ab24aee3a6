import { type Fields, isFields, isSameJson } from "../../base/json.ts";
import type { Key } from "../../sources/settings.ts";

/** A file format. Its edits touch only the text of the value that they are about. */
export interface Syntax {
  /** Throws an error that says where the text is wrong. */
  parse(text: string): unknown;
  /** Replaces a value, or adds it to its parent. A parent that is missing is an object. */
  set(text: string, key: Key, value: unknown): string;
  remove(text: string, key: Key): string;
}

/** The text of a settings file, read and changed by key. */
export class Document {
  /** The byte order mark, if the file has one. */
  readonly #mark: string;
  #text: string;
  #value: unknown;

  constructor(private readonly syntax: Syntax, text: string) {
    this.#mark = text.startsWith("\ufeff") ? "\ufeff" : "";
    this.#text = text.slice(this.#mark.length);
    this.#value = syntax.parse(this.#text);
  }

  get text(): string {
    return this.#mark + this.#text;
  }

  get(key: Key): unknown {
    if (key.length === 0) return this.#value;
    const parent = key.slice(0, -1);
    const name = key.at(-1)!;
    return typeof name === "number" ? this.list(parent)[name] : this.fields(parent)[name];
  }

  /** The object at `key`, which is empty if there is none. */
  fields(key: Key): Fields {
    const value = this.get(key);
    if (value === undefined) return {};
    if (isObject(value)) return value;
    throw new Error(`${key.join(".") || "its content"} is not an object`);
  }

  list(key: Key): unknown[] {
    const value = this.get(key);
    if (value === undefined) return [];
    if (Array.isArray(value)) return value;
    throw new Error(`${key.join(".")} is not a list`);
  }

  set(key: Key, value: unknown): void {
    if (isSameJson(this.get(key), value)) return;
    this.#accept(this.syntax.set(this.#text, key, value), key, value);
  }

  push(key: Key, item: unknown): void {
    if (this.get(key) === undefined) this.set(key, [item]);
    else this.set([...key, this.list(key).length], item);
  }

  /** Removes a value, and each object or list that held nothing else. */
  remove(key: Key): void {
    if (this.get(key) === undefined) return;
    const parent = key.slice(0, -1);
    if (parent.length > 0 && Object.keys(this.get(parent)!).length === 1) this.remove(parent);
    else this.#accept(this.syntax.remove(this.#text, key), key, undefined);
  }

  /** Reads an edit back, so that a layout that was not foreseen can never damage the settings. */
  #accept(text: string, key: Key, value: unknown): void {
    const parsed = this.syntax.parse(text);
    if (!isSameJson(parsed, changed(this.#value, key, value))) {
      throw new Error(`${key.join(".")} is laid out in a way that logbook cannot edit`);
    }
    this.#text = text;
    this.#value = parsed;
  }
}

/** TOML has dates, which are values and not tables. */
export function isObject(value: unknown): value is Fields {
  return isFields(value) && !(value instanceof Date);
}

/** `value` inside objects, so that it is found at `key`. */
export function nested(key: Key, value: unknown): unknown {
  return key.reduceRight((inner, name) => ({ [name]: inner }), value);
}

/** A copy of `root` with `value` at `key`, or without `key` if there is no value. */
function changed(root: unknown, [name, ...rest]: Key, value: unknown): unknown {
  if (name === undefined) return value;
  const inner = changed((root as Fields | undefined)?.[name], rest, value);
  if (!Array.isArray(root)) return { ...root as Fields, [name]: inner };
  return root.toSpliced(Number(name), 1, ...inner === undefined ? [] : [inner]);
}
