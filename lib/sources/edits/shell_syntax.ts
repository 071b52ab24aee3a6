/** Takes a shell script apart into the programs that it runs. Variables and globs stay as they are. */

/** One program that a script runs. */
export interface Run {
  /** Its name and arguments, without quotes. */
  words: string[];
  /** The here-document that it reads, also through `cat … |`. */
  input?: string;
  /** The file that its output goes to. */
  output?: { path: string; appends: boolean };
  /** The directories that the script has changed to by then, in order. */
  folders: string[];
}

/** A piece of a word. The first kind is `"$(cat <<EOF … EOF)"`, the usual way to pass many lines. */
const PIECE =
  /"?\$\(cat <<-? ?['"]?(?<end>\w+)['"]?\n(?<lines>[^]*?)\n\s*\k<end>\s*\)"?|'(?<single>[^']*)'|"(?<double>[^"\\]*(?:\\[^][^"\\]*)*)"|\\(?<escaped>[^\w\n])|(?<bare>\\?[^\s'"\\;&|()<>]+)/y;
const BETWEEN_WORDS =
  /(?:[ \t\r]|\\\n)+|#.*|(?<redirection>[\d&]?(?:<<<|<<-?|>>|[<>])[&|]?)|(?<separator>&&|\|\||[\n;&|()])/y;
const LINE = /(?<line>[^\n]*)\n?/y;
/** What may stand before a program's name. */
const PRELUDE = /^(?:\w+=|(?:if|then|else|do|[!{]|time|timeout|\d+s?|env|sudo|command|rtk)$)/;
/** Each run has its own list of folders, so the work would grow with the square of their number. */
const MAX_RUNS = 1000;

export function runsIn(script: string, startFolders: string[]): Run[] {
  const runs: Run[] = [];
  const awaiting: { run: Run; end: string }[] = [];
  const outerFolders: string[][] = [];
  let run: Run = { words: [], folders: startFolders };
  let redirection = "";
  let at = 0;
  const take = (pattern: RegExp): Record<string, string | undefined> | undefined => {
    pattern.lastIndex = at;
    const match = pattern.exec(script);
    if (match) at = pattern.lastIndex;
    return match?.groups;
  };

  const takeWord = (): void => {
    const start = at;
    let word = "";
    for (let piece; (piece = take(PIECE));) {
      const { lines, single, double, escaped, bare } = piece;
      word += lines ?? single ?? double?.replace(/\\(["$`\\])/g, "$1") ?? escaped ?? bare;
    }
    // A quote that never closes leaves nothing that the shell would run.
    if (at === start) at = script.length;
    else if (/^<<-?$/.test(redirection)) awaiting.push({ run, end: word.replace(/^\\/, "") });
    else if (/^[1&]?>[>|]?$/.test(redirection)) {
      run.output = { path: word, appends: redirection.endsWith(">>") };
    } else if (!redirection && (run.words.length > 0 || !PRELUDE.test(word))) run.words.push(word);
    redirection = "";
  };

  const takeDocuments = (): void => {
    for (const { run, end } of awaiting.splice(0)) {
      const lines: string[] = [];
      for (let line; at < script.length && (line = take(LINE)!.line!).trim() !== end;) {
        lines.push(line);
      }
      run.input = lines.join("\n");
    }
  };

  while (at < script.length && runs.length < MAX_RUNS) {
    const between = take(BETWEEN_WORDS);
    if (!between) takeWord();
    redirection = between?.redirection ?? redirection;
    const separator = between?.separator;
    if (!separator) continue;
    if (separator === "\n") takeDocuments();
    const [program, folder] = run.words;
    // The program after the pipe takes the place of `cat`, and so gets its here-document.
    if (separator === "|" && program === "cat" && !folder) {
      run.words = [];
      continue;
    }
    if (program) runs.push(run);
    let folders = program === "cd" && folder ? [...run.folders, folder] : run.folders;
    if (separator === "(") outerFolders.push(folders);
    if (separator === ")") folders = outerFolders.pop() ?? folders;
    run = { words: [], folders };
  }
  return run.words.length > 0 ? [...runs, run] : runs;
}

/** The words after `git` and its own options, and the directories that those lead to. */
export function gitRunOf({ words, folders }: Run): Pick<Run, "words" | "folders"> | undefined {
  if (words[0] !== "git") return undefined;
  const all = [...folders];
  let at = 1;
  for (; words[at]?.startsWith("-"); at += /^-[Cc]$/.test(words[at]) ? 2 : 1) {
    if (words[at] === "-C" && words[at + 1]) all.push(words[at + 1]);
  }
  return { words: words.slice(at), folders: all };
}
