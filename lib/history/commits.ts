/** The git commits that an agent's shell commands made, as far as its log tells. */
import { clip } from "../base/text.ts";
import { readableText, type ToolResult, type ToolUse } from "../events/content.ts";
import { parseCall } from "../sources/edits/calls.ts";
import { stepsInShell } from "../sources/edits/shell.ts";

/** A git commit. `hash` is `null` if git was told to print nothing. */
export type Commit = { hash: string | null; subject: string };

const COMMITS = /(?:^|[;&|(\n])[ \t]*(?:\w+=\S* +)*git(?: +-[Cc] +(?:"[^"\n]*"|\S)+)* +commit\b/;
/** What git prints, as in `[main (root-commit) 1a2b3c4] Fix it`. It may be inside a JSON string. */
const CONFIRMATION = /(?:^|\\n|")\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+?)(?=\\n|$)/gm;
const QUIET = /^[^"'\n;&|]* (?:--quiet|-[a-z]*q[a-z]*)\b/;
const REFUSAL = /^(?:fatal|error):|nothing (?:added )?to commit|no changes added to commit/m;
/** A message's first line: in a here-document, or in quotes. */
const MESSAGE =
  /^[^\n;&|]*?(?:<<-?\s*['"]?\w+['"]?[^\n]*\n\s*(.+)| -[a-z]*m *(?:"(?!\$\()([^"\n]+)|'([^'\n]+)))/;
const SUBJECT_LENGTH = 120;

/** A call's command from its `git commit` on, or "" if it has none. */
export function commitCommandIn(call: ToolUse): string {
  const steps = parseCall(call)?.steps ?? stepsInShell(call.input);
  const command = steps.map(({ command = "" }) => command).join("\n");
  const start = command.search(COMMITS);
  return start < 0 ? "" : command.slice(start);
}

export function commitsMade(command: string, result: ToolResult): Commit[] {
  const output = readableText(result);
  const confirmed = [...output.matchAll(CONFIRMATION)].map(([, hash, text]) => commit(hash, text));
  if (confirmed.length > 0 || result.is_error || REFUSAL.test(output)) return confirmed;
  return command.split(COMMITS).filter((rest) => QUIET.test(rest)).flatMap((rest) => {
    const subject = MESSAGE.exec(rest)?.slice(1).find(Boolean);
    return subject ? commit(null, subject) : [];
  });
}

/** Whether the first commit of such a command replaces the latest. */
export function amends(command: string): boolean {
  return / --amend\b/.test(command.split(COMMITS)[1].split("\n")[0]);
}

function commit(hash: string | null, subject: string): Commit {
  return { hash, subject: clip(subject.trim(), SUBJECT_LENGTH).toWellFormed() };
}
