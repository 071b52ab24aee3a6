/** The edits of a small Python or Node program, read from its strings and what stands before each. */
import type { FileEdit } from "./types.ts";

const WRITES = /\.write(?:_text|lines)?\(|\bwriteFile/;
/** Comments are matched too, so that an apostrophe in one opens no string. */
const STRING = /(?:#|\/\/).*|('''|"""|`)((?:\\[^]|[^\\])*?)\1|(['"])((?:\\.|[^\\\n])*?)\3/g;
const FILE_NAME = /^[\w@~./[\]()-]*\.[a-z]\w{0,7}$/i;
const OPENS_FILE = /(?:(?:open|Path|File(?:Sync)?)\(|=) ?$/;
const OLD_TEXT = /\b(?:old|before|marker|anchor|needle)\w* ?= ?$/i;
const NEW_TEXT = /(?:[,=+]|write\w*\()\s*r?$/;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", "\\": "\\" };
const LEAD_LENGTH = 40;

export function editsInProgram(program: string): FileEdit[] {
  if (!WRITES.test(program)) return [];
  const edits: FileEdit[] = [];
  for (const match of program.matchAll(STRING)) {
    const text = (match[2] ?? match[4])?.replace(/\\([nt\\])/g, (_, code) => ESCAPES[code]);
    if (!text) continue;
    const lead = program.slice(Math.max(0, match.index - LEAD_LENGTH), match.index);
    const isFirstOfSeveral = /\(\s*r?$/.test(lead) &&
      program[match.index + match[0].length] === ",";
    const changes = edits.at(-1)?.changes;
    if (FILE_NAME.test(text) && OPENS_FILE.test(lead)) {
      edits.push({ action: "update", path: text, changes: [] });
    } else if (isFirstOfSeveral || OLD_TEXT.test(lead)) changes?.push({ before: text, after: "" });
    else if (NEW_TEXT.test(lead)) changes?.push({ before: "", after: text });
  }
  // As one change, so that the lines which the old and the new text share cancel out.
  return edits.filter(({ changes }) => changes.length > 0).map(({ changes, ...edit }) => {
    const all = (side: "before" | "after") => changes.map((change) => change[side]).join("\n");
    return { ...edit, changes: [{ before: all("before"), after: all("after") }] };
  });
}
