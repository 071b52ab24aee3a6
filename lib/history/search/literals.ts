/** Finds the plain text that every match of a regular expression has to hold. */

const QUANTIFIER = /^(?:[*+?]|\{\d+(?:,\d*)?\})\??$/;
// Each kind of token means the same with and without Unicode mode, or else is taken for no literal.
const TOKEN = new RegExp(
  [
    /\[(?:\\.|[^\]\\])*\]/,
    /\((?:\?(?:<?[=!]|<[^>]*>|[a-z-]*:))?/,
    /(?:[*+?]|\{\d+(?:,\d*)?\})\??/,
    /\\(?:[pPu]\{[\w=]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|\d+|.)/,
    /./,
  ].map(({ source }) => source).join("|"),
  "gsu",
);
// A lookaround need not match, and a group with flags of its own may ignore case.
const PLAIN_GROUP = /^\((?:\?:|\?<[^=!].*)?$/;
const LITERAL = /^(?:[^\\^$.[]|\\[ -/:-@[-`{-~])$/u;
// Each text is one more pass over the logs.
const MAX_TEXTS = 16;

/**
 * Texts of which every match of a valid pattern holds at least one, or none if that cannot be told.
 * `usablePart` gives the stretch of a text that the caller can look for.
 */
export function literalsIn(pattern: string, usablePart: (text: string) => string): string[] {
  const tokens: string[] = Array.from(pattern.match(TOKEN) ?? []).reverse();
  // What follows `\k` is a name or else text, depending on the rest of the pattern.
  if (tokens.includes("\\k")) return [];

  function alternatives(): string[] {
    const branches = [sequence()];
    while (tokens.pop() === "|") branches.push(sequence());
    const texts = [...new Set(branches.flat())];
    return branches.some((one) => one.length === 0) || texts.length > MAX_TEXTS ? [] : texts;
  }

  function sequence(): string[] {
    let best: string[] = [];
    let run = "";
    const offer = (texts: string[]): void => {
      if (shortestOf(texts) > shortestOf(best)) best = texts;
    };
    const endRun = (): void => {
      offer([usablePart(run)]);
      run = "";
    };
    while (!["|", ")", undefined].includes(tokens.at(-1))) {
      const token = tokens.pop()!;
      const inner = token.startsWith("(") ? alternatives() : undefined;
      const quantifier = QUANTIFIER.test(tokens.at(-1) ?? "") ? tokens.pop()! : "";
      const isRequired = !/^(?:[*?]|\{0+\D)/.test(quantifier);
      const isLiteral = !inner && LITERAL.test(token);
      if (isLiteral && isRequired) run += token.replace(/^\\/, "");
      if (!isLiteral || quantifier) endRun();
      if (inner && isRequired && PLAIN_GROUP.test(token)) offer(inner);
    }
    endRun();
    return best;
  }

  return alternatives();
}

function shortestOf(texts: readonly string[]): number {
  return texts.length === 0 ? 0 : Math.min(...texts.map(({ length }) => length));
}
