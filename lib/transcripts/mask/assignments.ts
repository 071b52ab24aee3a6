/** Secrets that are known by the name they are given, in code, settings, commands and prose. */
import { matchAt } from "../match_at.ts";
import { isSecret, kindOfName, type Name, NAME_HINT } from "./names.ts";
import { SEPARATORS } from "./separators.ts";
import { unquotedSecretAt } from "./unquoted.ts";
import { looksLikePassword, quotedAt, SAMPLE_LENGTH, type Span } from "./values.ts";

const MAX_NAME_LENGTH = 100;
const NAME_REST = /[\w-]*/y;
/** With `§` for the name: `${TOKEN:+set}`, `${TOKEN:0:4}`, an ARN, and kubectl's `secret "db" deleted`. */
const NO_ASSIGNMENT =
  /\$\{§:(?:[+?\d]|-not set)|\d{7}:§:|(?:kubectl|oc) \w+ § |§ "[\w.-]+" (?:deleted|not found)/;

export function* findAssigned(text: string): Generator<Span> {
  let at = 0;
  while (true) {
    const hint = matchAt(NAME_HINT, text, at);
    if (!hint) return;
    let start = hint.index;
    while (start > at && /[\w-]/.test(text[start - 1])) start--;
    // The `n` of an escaped line break is no part of the name.
    if (text[start - 1] === "\\" && start < hint.index) start++;
    at = hint.index + matchAt(NAME_REST, text, hint.index)![0].length;
    if (at - start > MAX_NAME_LENGTH) continue;
    const name = text.slice(start, at);
    const before = text.slice(Math.max(0, start - 16), start);
    if (NO_ASSIGNMENT.test(`${before}§${text.slice(at, at + 80)}`)) continue;
    const kind = name === "key" && /\bapi $/i.test(before) ? "token" : kindOfName(name);
    const secret = kind && secretAfter(text, { text: name, kind, start, end: at });
    if (!secret) continue;
    yield secret;
    at = secret.end;
  }
}

function secretAfter(text: string, name: Name): Span | undefined {
  for (const { pattern, before } of SEPARATORS) {
    const between = matchAt(pattern, text, name.end)?.[0];
    if (between === undefined) continue;
    const start = name.end + between.length;
    const loose = before === "text";
    if (before === "block") return blockAt(text, start, name, between);
    const isFlag = between === " " && takesNextWord(text, name);
    const quoted = before === "element" ? elementAt(text, start) : quotedAt(text, start);
    if (!quoted) {
      return unquotedSecretAt(text, start, name, isFlag ? "=" : between, loose && !isFlag);
    }
    const value = text.slice(quoted.start, quoted.end);
    // In `"Password: " + name` the quote closes a string, and opens none.
    const closes = /^(?:[\s,;)\]}]|\. )/.test(value) && quoted.start - start < 3;
    if (closes && !looksLikePassword(value)) return;
    const isSql = name.text === "PASSWORD" && between === " ";
    return isSecret(value, name, loose && !isFlag && !isSql) ? quoted : undefined;
  }
}

/** Whether a name is a flag, or follows the `ENV` of a Dockerfile. A space then works like `=`. */
function takesNextWord(text: string, name: Name): boolean {
  return /^--?[a-z]/.test(name.text) || text.slice(name.start - 4, name.start) === "ENV ";
}

function elementAt(text: string, start: number): Span {
  return { start, end: matchAt(/<|\]\]>|\n/g, text, start)?.index ?? text.length };
}

/** The lines of a YAML block: all that have the prefix of the first. */
function blockAt(text: string, start: number, name: Name, between: string): Span | undefined {
  const lineEnd = (at: number): number => matchAt(/\n|\\n/g, text, at)?.index ?? text.length;
  const sample = text.slice(start, start + SAMPLE_LENGTH).split(/\n|\\n/)[0];
  // A private key has a finder of its own.
  if (sample.startsWith("BEGIN ") || !isSecret(sample, name, false)) return;
  const prefix = between.slice(between.search(/\r?\n|\\n/));
  let end = lineEnd(start);
  while (prefix.endsWith(" ") && text.startsWith(prefix, end)) end = lineEnd(end + prefix.length);
  return { start, end };
}
