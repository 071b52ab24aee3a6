/**
 * Masks common secrets. It is best effort: a secret that looks like prose gets through.
 *
 * Time is linear in the text, so each pattern either looks a bounded way ahead or consumes what it
 * reads. An open-ended repeat must be `*` or `+` on one character class: V8 takes stack for every
 * round of any other, `{16,}` included.
 */
import { findAssigned } from "./assignments.ts";
import { findInColumns } from "./columns.ts";
import { findLogins } from "./logins.ts";
import { findPrivateKeys } from "./private_keys.ts";
import { findTokens } from "./tokens.ts";
import { MASK, type Span } from "./values.ts";

const FINDERS = [findPrivateKeys, findTokens, findLogins, findAssigned, findInColumns];

/** `known` are the places of secrets that other texts have shown to be such. */
export function redact(text: string, known: readonly Span[] = []): string {
  return maskSpans(text, [...findSecrets(text), ...known].sort(byStart));
}

/** Where the secrets are, in the order of their starts. They may overlap. */
export function findSecrets(text: string): Span[] {
  return FINDERS.flatMap((find) => [...find(text)]).sort(byStart);
}

function byStart(a: Span, b: Span): number {
  return a.start - b.start;
}

export function maskSpans(text: string, spans: readonly Span[]): string {
  let masked = "";
  let copied = 0;
  for (const { start, end } of spans) {
    if (start >= copied) masked += text.slice(copied, start) + MASK;
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}
