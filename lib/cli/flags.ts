import { InputError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { parseAge } from "../base/time.ts";

const AMOUNT = /^(\d+\.?\d*|\.\d+)(e-?\d\d?)?$/i;
const SIZE = /^(\d+(?:\.\d+)?) ?([kmgt]?)(i?b|)$/;
const SIZE_UNITS = ["", "k", "m", "g", "t"];

/** The flags of a call. Each method reads one as a certain type, and refuses a bad value. */
export class Flags {
  /** `given` has the values of each flag that was given. A switch has none. */
  constructor(private readonly given: ReadonlyMap<string, string[]>) {}

  on(name: string): boolean {
    return this.given.has(name);
  }

  text<Text extends string = string>(name: string): Text | undefined {
    return this.list(name)[0] as Text | undefined;
  }

  list(name: string): string[] {
    return this.given.get(name) ?? [];
  }

  /** The values of a flag that is repeated as `KEY=VALUE`. */
  pairs(name: string): Record<string, string> {
    const pairs = new Map<string, string>();
    for (const text of this.list(name)) {
      const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? refuse(text, `--${name}`, "KEY=VALUE");
      if (pairs.has(key)) refuse(text, `--${name}`, "each key only once");
      pairs.set(key, value);
    }
    return Object.fromEntries(pairs);
  }

  count(name: string): number | undefined {
    return this.#read(name, (text) => parseCount(text, `--${name}`));
  }

  amount(name: string): number | undefined {
    return this.#read(name, (text) => {
      if (!AMOUNT.test(text)) refuse(text, `--${name}`, "a number such as 0.25");
      return Number(text);
    });
  }

  /** In milliseconds. An age needs a unit, except that `--timeout 0` means not to wait. */
  age(name: string): number | undefined {
    return this.#read(name, (text) => name === "timeout" && text === "0" ? 0 : parseAge(text));
  }

  /** `K`, `M` and `G` count in 1024s with or without `iB`, and `KB`, `MB` and `GB` in 1000s. */
  size(name: string): number | undefined {
    return this.#read(name, (text) => {
      const [, number, unit, suffix] = SIZE.exec(text.toLowerCase()) ?? [];
      if (!number || !(unit || suffix)) {
        refuse(text, `--${name}`, "a number and a unit, as in 500M or 2G");
      }
      const base = suffix === "b" ? 1000 : 1024;
      return Math.floor(Number(number) * base ** SIZE_UNITS.indexOf(unit));
    });
  }

  /** Returns the one of these flags that was given, if any, and refuses more than one. */
  oneOf(...names: string[]): string | undefined {
    const given = names.filter((name) => this.on(name));
    if (given.length < 2) return given[0];
    throw new InputError(`Cannot use --${given[0]} with --${given[1]}: choose one`);
  }

  #read(name: string, parse: (text: string) => number): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : parse(text);
  }
}

export function parseCount(text: string, what: string): number {
  return /^\d{1,15}$/.test(text) ? Number(text) : refuse(text, what, "a whole number, 0 or more");
}

function refuse(text: string, what: string, wanted: string): never {
  throw new InputError(`Cannot use ${quote(text)} for ${what}: give ${wanted}`);
}
