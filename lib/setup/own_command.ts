/** Recognises a command that runs logbook, from any path and on any store. */

/** The flags that set-up writes, and whether each takes a value. */
const OWN_FLAGS = new Map([
  ["--dir", true],
  ["--from", true],
  ["--quiet", false],
  ["--transcripts", false],
]);

/** A word of a shell line, and each quoted or escaped part of one. */
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/g;
const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g;
const SHELL_SYNTAX = /[|&;<>`\n#]|\$\(/;

/** A call of logbook. */
export interface OwnCall {
  /** Such as `hook`. */
  name: string;
  /** Flags that the person has added, such as `--all-projects`, as they were written. */
  added: string[];
}

/**
 * Reads a line for a shell, or a list of words, as a call of logbook. A line that does more than
 * that, such as a pipeline, is the person's own. `program` is how logbook is started now.
 */
export function ownCall(command: unknown, program: readonly string[]): OwnCall | undefined {
  const isLine = typeof command === "string";
  if (isLine && SHELL_SYNTAX.test(command.replace(QUOTED, ""))) return undefined;
  if (!isLine && !Array.isArray(command)) return undefined;
  const written: string[] = isLine ? command.match(WORD) ?? [] : command.map(String);
  const words = isLine ? written.map((word) => word.replace(QUOTED, "$1$2$3")) : written;
  const start = programLength(words, written, program);
  if (start === 0 || start === words.length) return undefined;
  const added = written.filter((_, at) =>
    at > start && !OWN_FLAGS.has(words[at].split("=")[0]) && !OWN_FLAGS.get(words[at - 1])
  );
  return { name: words[start], added };
}

/** How many of the first words start logbook: 0 if they start something else. */
function programLength(words: string[], written: string[], program: readonly string[]): number {
  const slashed = (word = ""): string => word.replaceAll("\\", "/");
  if (program.every((word, at) => slashed(word) === slashed(words[at]))) return program.length;
  const names = written.map((word) => slashed(word).replace(/["']/g, "").split("/").at(-1)!);
  const isLogbook = (name = ""): boolean =>
    /^logbook(-(v?\d|linux|darwin|macos|windows|x86|aarch|arm)[\w.-]*)?(\.exe|\.cmd)?$/i.test(name);
  if (isLogbook(names[0])) return 1;
  if (/^(node|bun)(\.exe)?$/.test(names[0] ?? "")) {
    return isLogbook(names[1]) || slashed(words[1]).includes("/@logbook/logbook/") ? 2 : 0;
  }
  // From a checkout, whose folder may have any name.
  const fromSource = /^deno(\.exe)? run -A --quiet --config deno\.json main\.ts \w+ (.* )?--dir /;
  return fromSource.test(names.join(" ")) ? names.indexOf("main.ts") + 1 : 0;
}
