/**
 * The bodies of private keys. It looks for the lines of Base64 next to a key's first or last line,
 * so whatever a diff, a quote or a string puts around them does not matter, and a mere mention of
 * the header costs nothing.
 */
import { looksRandom, type Span } from "./values.ts";

const MARKER = /(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{0,5}|Private-Lines: \d/g;
// The first alternative keeps the `n` of an escaped line break out of the next line.
const BASE64 = /\\[nrt]|([A-Za-z\d+/=]+)/g;
/** Room between two lines of a key for a prefix, or for the headers of an encrypted key. */
const MAX_GAP = 240;

export function* findPrivateKeys(text: string): Generator<Span> {
  let from = 0;
  let begun = false;
  for (const { 0: marker, 1: word, index } of text.matchAll(MARKER)) {
    yield* bodyIn(text, { start: from, end: index }, begun, word === "END");
    from = index + marker.length;
    begun = word !== "END";
  }
  yield* bodyIn(text, { start: from, end: text.length }, begun, false);
}

/** The lines of a key in the text between two markers. A cut-off key has only one of them. */
function* bodyIn(text: string, between: Span, begun: boolean, ended: boolean): Generator<Span> {
  if (!begun && !ended) return;
  const lines = keyLinesIn(text, between, ended);
  // The key is the lines that follow on from its first marker, and those that lead up to its last.
  let head = 0;
  for (let at = between.start; begun && lines[head]?.start - at <= MAX_GAP; head++) {
    at = lines[head].end;
  }
  let tail = lines.length;
  for (let at = between.end; ended && tail > head && at - lines[tail - 1].end <= MAX_GAP; tail--) {
    at = lines[tail - 1].start;
  }
  yield* lines.slice(0, head);
  yield* lines.slice(tail);
}

/** Lines with no word between them are given as one span. */
function keyLinesIn(text: string, { start, end }: Span, ended: boolean): Span[] {
  const lines: Span[] = [];
  const words = new Set<string>();
  let wordSinceLine = false;
  let newWordSinceLine = false;
  for (const { 1: run, index } of text.slice(start, end).matchAll(BASE64)) {
    if (!run || !/[a-z]|\d=/i.test(run)) continue;
    const span = { start: start + index, end: start + index + run.length };
    const last = lines.at(-1);
    // A short last line is known by its place. Words that a prefix repeats may come before it.
    const isFirstNewWord = !newWordSinceLine && !words.has(run);
    const isBeforeEnd = last !== undefined && ended && end - span.end <= MAX_GAP;
    const isLastLine = isFirstNewWord && (isBeforeEnd || isScrap(run, last ? 6 : 10));
    if (isKeyLine(run) || isLastLine) {
      if (last && !wordSinceLine && span.start - last.end <= MAX_GAP) last.end = span.end;
      else lines.push(span);
      wordSinceLine = false;
      newWordSinceLine = false;
    } else {
      wordSinceLine = true;
      newWordSinceLine ||= !words.has(run);
      if (lines.length === 0 && words.size < 32) words.add(run);
    }
  }
  return lines;
}

function isKeyLine(run: string): boolean {
  if (run.length < 20 || !/[A-Z]/.test(run)) return false;
  return run.length >= 60 || run.includes("AAAA") || looksRandom(run);
}

/** Whether a short run is what is left of a line of a key, rather than a word. */
function isScrap(run: string, least: number): boolean {
  return run.length >= least && /[A-Z]/.test(run) &&
    /^MII|[a-z]\d|\d[a-z]|[a-z][A-Z]{2}|=$/.test(run);
}
