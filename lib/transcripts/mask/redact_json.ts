/** Masks secrets inside a JSON value, and leaves its objects and lists as they are. */
import { isContainer, parseJson, stringify } from "../../base/json.ts";
import { findSecrets, maskSpans } from "./redact.ts";
import { MASK, type Span } from "./values.ts";

export function redactJson(value: unknown, maskText: (text: string) => string): unknown {
  // Each text is read alone first, where no escapes hide its lines and quotes.
  const masked = mapScalars(
    parseJson(stringify(value)),
    (scalar) => typeof scalar === "string" ? maskText(scalar) : scalar,
  );
  // Other secrets are known only by the key or the item before them, so the whole is read too.
  const json = stringify(masked);
  const spans = findSecrets(json);
  if (spans.length === 0) return masked;
  let end = 0;
  let next = 0;
  return mapScalars(masked, (scalar) => {
    const token = stringify(scalar);
    const start = json.indexOf(token, end);
    end = start + token.length;
    while (next < spans.length && spans[next].end <= start) next++;
    const inside: Span[] = [];
    for (let at = next; at < spans.length && spans[at].start < end; at++) {
      inside.push({ start: spans[at].start - start, end: spans[at].end - start });
    }
    if (inside.length === 0) return scalar;
    return typeof scalar === "string" ? maskSpans(scalar, unescaped(inside, token)) : MASK;
  });
}

/** Moves spans from a string's JSON, quotes included, to the string itself. */
function unescaped(spans: Span[], token: string): Span[] {
  const offsets = new Uint32Array(token.length + 1);
  let length = 0;
  for (let at = 1; at < token.length - 1; length++) {
    const escapeWidth = token[at + 1] === "u" ? 6 : 2;
    const width = token[at] === "\\" ? escapeWidth : 1;
    offsets.fill(length, at, at + width);
    at += width;
  }
  offsets.fill(length, token.length - 1);
  const offsetOf = (at: number): number => offsets[Math.max(0, Math.min(at, token.length))];
  return spans.map(({ start, end }) => ({ start: offsetOf(start), end: offsetOf(end) }))
    .filter(({ start, end }) => start < end);
}

/** Replaces each key, and each value that is no container, in the order that JSON writes them. */
function mapScalars(value: unknown, change: (scalar: unknown) => unknown): unknown {
  if (!isContainer(value)) return change(value);
  if (Array.isArray(value)) return value.map((item) => mapScalars(item, change));
  const fields = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) {
    let name = `${change(key)}`;
    // Two keys that are both masked must not become one.
    while (fields.has(name)) name += `~${fields.size}`;
    fields.set(name, mapScalars(item, change));
  }
  return Object.fromEntries(fields);
}
