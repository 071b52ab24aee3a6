/** Reads as much of a line for `sh` as it takes to find a command in it. */

/** A word as it was written, and as the program gets it. */
export interface Word {
  written: string;
  value: string;
}

// It ends at an operator, and the 2 of `2>` belongs to the operator.
const WORD = /\s*(?!#|\d+[<>])((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?!\$\()[^\s'"\\|&;<>()`])+)/gy;
const PART = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|^~(?=\/|$)|\$HOME\b|\$\{HOME\}/g;
const PART_IN_QUOTES = /\\([$`"\\])|\$HOME\b|\$\{HOME\}/g;

/** The words of a line's first command, and what follows them, such as a pipe or a comment. */
export function shellWords(line: string, home = "~"): { words: Word[]; rest: string } {
  const matches = [...line.split("\n", 1)[0].matchAll(WORD)];
  const valueOf = (written: string): string =>
    written.replace(
      PART,
      (_, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(PART_IN_QUOTES, (_, letter?: string) => letter ?? home) ??
          escaped ?? home,
    );
  return {
    words: matches.map(([, written]) => ({ written, value: valueOf(written) })),
    rest: line.slice(matches.reduce((length, [match]) => length + match.length, 0)),
  };
}

/** The name and value of a word such as `CODEX_HOME=/work`. */
export function assignmentIn({ written, value }: Word): [string, string] | undefined {
  const [name] = /^[A-Za-z_]\w*(?==)/.exec(written) ?? [];
  return name === undefined ? undefined : [name, value.slice(name.length + 1)];
}
