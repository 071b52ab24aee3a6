/** Reads a value, and tells a secret from a placeholder or a word by its looks. */
import { matchAt } from "../match_at.ts";

export const MASK = "[redacted]";

/** A stretch of text, without the character at `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A value is judged by this many of its first characters. */
export const SAMPLE_LENGTH = 128;

/** Joins patterns as alternatives, so that each can have a line and a comment of its own. */
export function anyOf(...patterns: RegExp[]): string {
  return `(?:${patterns.map(({ source }) => source).join("|")})`;
}

// Prefixes are those of Python, C# and Rust. Backslashes come from being inside a JSON string.
const OPENING_QUOTE = /(?:[bfruLN@]|r#)?(\\{0,7})("""|'''|["'`“‘])/y;
const CLOSING_QUOTES: Record<string, string> = { "“": "”", "‘": "’" };

/** The inside of the string that opens at `at`. One that was cut off ends with its line. */
export function quotedAt(text: string, at: number): (Span & { closed: boolean }) | undefined {
  const opening = matchAt(OPENING_QUOTE, text, at);
  if (!opening) return;
  const [{ length }, { length: escapes }, quote] = opening;
  const closing = CLOSING_QUOTES[quote] ?? quote;
  const start = at + length;
  let backslashes = 0;
  let end = start;
  for (; end < text.length && (text[end] !== "\n" || quote.length === 3); end++) {
    // Inside a JSON string, a closing quote has backslashes too, but fewer than an escaped one.
    if (text.startsWith(closing, end) && backslashes % (2 * escapes + 2) <= escapes) {
      return { start, end: end - Math.min(escapes, backslashes), closed: true };
    }
    if (quote !== closing && text[end] === quote) break;
    backslashes = text[end] === "\\" ? backslashes + 1 : 0;
  }
  return { start, end, closed: false };
}

const REFERENCE = new RegExp(`^${
  anyOf(
    /\\?\$[{(]|[#%]\{|\{\{|<%|\$env:/, // shells and templates
    /\\?\$(?:[A-Z_][A-Z_\d]*|[a-z_][A-Za-z_]*|\d)(?:$|->|[/.:[])/,
    /%\w+%$|%[sdvq]$|%\(\w+\)s$|\{[\w.()[\]'"]*\}$/, // format strings
    /<[A-Za-z][\w .-]*>?$|\[[A-Za-z _]*\]?$/,
    /(?:op|vault):\/\/|arn:aws:|ENC\[/, // pointers into a store of secrets
  )
}`);
const FILLER = new RegExp(
  anyOf(
    /^(?:[a-z_-]{0,12}[-_])?(?:[*•.…]+|x{3}x*)$|^[^\p{L}\d]*$/u,
    /^(?:your|insert|enter|paste|replace)[-_ ][a-z_ -]*$|^[a-z_ -]*[-_ ]here$/,
    /^(?:true|false|null|nil|none|undefined|yes|no|on|off|todo|tbd|n\/a|redacted|placeholder)$/,
  ),
  "iu",
);

/** Whether a value stands in for a secret, as `${TOKEN}`, `<your key>` and `****` do. */
export function isPlaceholder(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  return sample.startsWith(MASK) || REFERENCE.test(sample) || FILLER.test(sample);
}

/** Generated text switches between digits, capitals and small letters far more than words do. */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  const pieces = sample.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const { length } = pieces.join("");
  if (/\s/.test(sample) || !/[a-z]/i.test(sample)) return false;
  if (/^[\da-f]{24}[\da-f]*$/i.test(sample)) return /\d/.test(sample);
  const pieceLength = length / pieces.length;
  if (!/\d/.test(sample)) return length >= 16 && pieceLength < 2.7;
  // Names and paths have separators, and so short pieces too.
  const limit = /[-_./]/.test(sample) ? 3.2 : 4.5;
  return length >= 12 && pieceLength < limit;
}

const TECHNICAL_WORD =
  /^(?:sha|md|aes|rsa|base|utf|u?int|float|bytes|argon|pbkdf|oauth|[hre]s|ed|x|v|h)-?\d+[a-z]{0,2}(?:-[a-z]+ed)?$/i;

/** Whether a value is one word that no sentence would hold, as `hunter2` and `p@ssword` are. */
export function looksLikePassword(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  if (sample.length < 6 || /\s/.test(sample) || TECHNICAL_WORD.test(sample)) return false;
  // As in `256-bit`, a date and `force_zip64`.
  if (/^\d+-[a-z]+$|^\d{4}-\d\d-\d\dT\d\d:|^[a-z]+(?:_[a-z]+)+\d{0,2}$/.test(sample)) return false;
  return /\p{L}/u.test(sample) && /\d|\w[!@#$%^&*+]+\w/.test(sample) || looksRandom(sample);
}

/** Whether a value says where a secret is: a path, a file name or an address. */
export function isLocation(value: string): boolean {
  return /^(?:https?:\/\/|\.{1,2}\/|~\/|[A-Z]:\\|\/[a-z._-]+(?:\/|$)|\/Users\/)/.test(value) ||
    /^[\w/.-]+\.(?:pem|key|json|txt|ya?ml|env|md|[jt]sx?|py|go|rs|rb)(?::\d+){0,2}$/.test(value);
}
