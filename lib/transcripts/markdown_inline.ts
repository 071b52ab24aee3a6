/** Escapes one line of stored text, so that it holds no HTML, no image and no link that runs. */
import { matchAt } from "./match_at.ts";

// The destination of a link to the web, to mail or to a relative path, with a plain title.
const SAFE_DESTINATION =
  /\((?:https?:\/\/|mailto:|[\w.~%@+-]{0,256}(?=[/#?)]))(?:[^\s()<>[\]`\\|]|\([\w%,.-]{0,256}\)){0,2048}(?: "[\w ,.:'-]{0,256}")?\)/y;
const SPECIAL =
  /\\[\\`<]|`+|<https?:\/\/[\w./:?#=&%+~@-]*>|<(?!=? )|(?<=!)\[|(?<=\])\(|:\/\/|www\./gi;
// Parsers differ on code spans with very long marks.
const MAX_BACKTICKS = 16;

/** Text that is shown as it is, on one line. */
export function literal(text: string): string {
  return text.replace(/\s+/g, " ").trim()
    .replace(/[\\`*]|&(?=#?\w{1,32};)|(?<=!)\[|(?<=\])\(|~(?=~)|#$/g, "\\$&")
    .replace(/_+/g, (run: string, at: number, whole: string) => {
      const inWord = /^[a-z\d]{2}$/i.test(whole.charAt(at - 1) + whole.charAt(at + run.length));
      return inWord ? run : "\\_".repeat(run.length);
    })
    .replaceAll("<", "&lt;");
}

/** Keeps emphasis, safe links and the code spans that close on this line. */
export function escapeInline(line: string, inTable: boolean): string {
  // For each length of a run of backticks, where the last such run starts.
  const lastRuns = new Map<number, number>();
  for (const { 0: run, index } of line.matchAll(/`+/g)) lastRuns.set(run.length, index);
  let written = "";
  let at = 0;
  let inUrl = false;
  while (true) {
    const match = matchAt(SPECIAL, line, at);
    if (!match) break;
    const { 0: mark, index } = match;
    const plain = line.slice(at, index);
    written += plain;
    at = index + mark.length;
    inUrl = /:\/\/|www/i.test(mark) || inUrl && !/[ \t]/.test(plain);
    // A reader that links bare addresses would take a backtick for more of the address.
    if (inUrl && mark.endsWith("`")) {
      written += " ";
      inUrl = false;
    }
    const opensCode = mark[0] === "`" && mark.length <= MAX_BACKTICKS &&
      (lastRuns.get(mark.length) ?? 0) > index;
    if (opensCode) {
      at = endOfCode(line, at, mark);
      const code = line.slice(index, at);
      // A table is cut into cells first, even in the middle of a code span.
      written += inTable ? escapePipes(code) : code;
    } else {
      written += escapeMark(mark, line, index);
    }
  }
  return written + line.slice(at);
}

function escapePipes(code: string): string {
  return code.replace(/\\[\\|]|\|/g, (found) => found === "|" ? "\\|" : found);
}

function escapeMark(mark: string, line: string, index: number): string {
  if (mark === "<" || mark === "\\<") return "&lt;";
  if (mark[0] === "`") return "\\`".repeat(mark.length);
  if (mark === "[" || mark === "(" && !matchAt(SAFE_DESTINATION, line, index)) return `\\${mark}`;
  return mark;
}

function endOfCode(line: string, from: number, marks: string): number {
  for (let at = from;;) {
    const { 0: run, index } = matchAt(/`+/g, line, at)!;
    at = index + run.length;
    if (run === marks) return at;
  }
}
