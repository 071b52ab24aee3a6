/** Secrets that are known by their value, because some other text showed what they are. */
import { looksRandom, type Span } from "./values.ts";

/** What a session has shown to be secret. */
export interface Secrets {
  /** Masked wherever they stand. */
  values: Set<string>;
  /** Secrets that are ordinary words too, under the only text in which they are masked. */
  words: Map<string, string[]>;
}

/** No shorter value is looked for in other texts. */
export const MIN_KNOWN_LENGTH = 6;
const FILTER_SIZE = 1 << 16;

export function noSecrets(): Secrets {
  return { values: new Set(), words: new Map() };
}

/** Gives a finder that reads a text once, however many secrets there are. */
export function finderOf({ values, words }: Secrets): (text: string) => Span[] {
  const mayStart = new Uint8Array(values.size > 0 ? FILTER_SIZE : 0);
  const lengthsByStart = new Map<string, Set<number>>();
  for (const value of values) {
    mayStart[hashAt(value, 0)] = 1;
    const start = value.slice(0, MIN_KNOWN_LENGTH);
    lengthsByStart.set(start, (lengthsByStart.get(start) ?? new Set<number>()).add(value.length));
  }
  function* findValues(text: string): Generator<Span> {
    for (let start = 0; start + MIN_KNOWN_LENGTH <= text.length; start++) {
      if (!mayStart[hashAt(text, start)]) continue;
      for (const length of lengthsByStart.get(text.slice(start, start + MIN_KNOWN_LENGTH)) ?? []) {
        const span = { start, end: start + length };
        const value = text.slice(span.start, span.end);
        if (values.has(value) && (standsAlone(text, span) || looksRandom(value))) yield span;
      }
    }
  }
  return (text) => [
    ...values.size > 0 ? findValues(text) : [],
    ...(words.get(text) ?? []).flatMap((word) => [...findWord(text, word)]),
  ];
}

function hashAt(text: string, at: number): number {
  const mixed = text.charCodeAt(at) * 1_009 + text.charCodeAt(at + 2) * 31 +
    text.charCodeAt(at + 5) * 7_919;
  return mixed & (FILTER_SIZE - 1);
}

function* findWord(text: string, word: string): Generator<Span> {
  for (let start = text.indexOf(word); start >= 0; start = text.indexOf(word, start + 1)) {
    const span = { start, end: start + word.length };
    if (standsAlone(text, span)) yield span;
  }
}

/** Whether it is no part of a longer word. An escape or a flag may come right before it. */
function standsAlone(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - 3), start);
  const isAtStart = /(?:^|[^A-Za-z\d]|\\[nrt]|%[\dA-F]{2}|\s-[A-Za-z])$/.test(before);
  return isAtStart && !/[A-Za-z\d]/.test(text.charAt(end));
}
