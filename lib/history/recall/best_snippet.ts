import { CONTEXT, type Snippet, snippetOf } from "../search/snippet.ts";
import type { Splitter } from "./terms.ts";

interface Found {
  term: number;
  start: number;
  end: number;
}

/** The stretch of a text whose terms are worth most, or nothing if it has none of them. */
export function bestSnippet(
  text: string,
  weights: ReadonlyMap<number, number>,
  splitter: Splitter,
): Snippet | undefined {
  const found: Found[] = [];
  splitter.split(text, (term, start, end) => {
    if (weights.has(term)) found.push({ term, start, end });
  });
  let best: Found | undefined;
  let bestWorth = 0;
  let from = 0;
  let to = 0;
  for (const middle of found) {
    while (found[from].start < middle.start - CONTEXT) from++;
    while (to < found.length && found[to].end <= middle.end + CONTEXT) to++;
    // Counting the middle term twice puts the most telling word there.
    let worth = weights.get(middle.term)!;
    for (const term of new Set(found.slice(from, to).map(({ term }) => term))) {
      worth += weights.get(term)!;
    }
    if (worth <= bestWorth) continue;
    best = middle;
    bestWorth = worth;
  }
  return best && snippetOf(text, [best.start, best.end]);
}
