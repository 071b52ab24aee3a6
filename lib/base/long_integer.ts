/**
 * An integer from JSON text whose digits a number would change. It is no `bigint`, on which
 * `JSON.stringify` throws: one long id in a tool's input would stop a caller's next request.
 * `BigInt(value)` and `String(value)` are exact.
 */
export class LongInteger {
  /** The digits, under the name that `JSON.rawJSON` gives them. */
  readonly rawJSON: string;

  constructor(digits: string) {
    this.rawJSON = digits;
    Object.freeze(this);
  }

  toString(): string {
    return this.rawJSON;
  }

  /** For a caller's own `JSON.stringify`, which can keep the digits only on newer runtimes. */
  toJSON(): unknown {
    const { rawJSON = Number } = JSON as { rawJSON?: (text: string) => unknown };
    return rawJSON(this.rawJSON);
  }
}

// An escape, a quote, or an integer of 16 digits or more.
const TOKENS = /\\.|"|(?<=[:,[\s])-?\d{16,}(?![\d.eE])/g;

/** Valid JSON, with quotes around each integer that would not print the same as a number. */
export function quoteLongIntegers(json: string): string {
  let inString = false;
  return json.replace(TOKENS, (token) => {
    if (token === '"') inString = !inString;
    const isKept = inString || token === '"' || `${Number(token)}` === token;
    return isKept ? token : `"${token}"`;
  });
}
