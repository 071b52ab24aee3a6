const MAX_TYPED = 64;

/** The word that `typed` is most likely a typo for, if any is near enough. */
export function closest(typed: string, words: readonly string[]): string | undefined {
  const lowered = typed.slice(0, MAX_TYPED).toLowerCase();
  const [best] = words
    .map((word) => ({ word, distance: editDistance(lowered, word) }))
    .sort((a, b) => a.distance - b.distance);
  if (best.distance <= Math.min(2, typed.length / 2)) return best.word;
  return typed.length > 1 ? words.find((word) => word.startsWith(typed)) : undefined;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length];
}
