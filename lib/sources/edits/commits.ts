/** The git commits that an agent's shell commands made, as far as its log tells. */
import { clip } from "../../base/text.ts";
import { readableText, type ToolResult } from "../../events/content.ts";
import { gitRunOf, type Run, runsIn } from "./shell_syntax.ts";
import type { Step } from "./types.ts";

/** A git commit. `hash` is `null` if git was told to print nothing. */
export type Commit = { hash: string | null; subject: string };

/** A `git commit` in a command. `subject` is "" if the command does not give the message. */
export type CommitCommand = {
  subject: string;
  isQuiet: boolean;
  amends: boolean;
  folders: string[];
};

/** What git prints, as in `[main (root-commit) 1a2b3c4] Fix it`. It may be inside a JSON string. */
const CONFIRMATION = /(?:^|\\n|")\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+?)(?=\\n|$)/gm;
const REFUSAL = /^(?:fatal|error):|nothing (?:added )?to commit|no changes added to commit/m;
const MESSAGE_OPTION = /^(?:--message=?|-[a-z]*?m)/;
const SUBJECT_LENGTH = 120;

export function commitCommandsIn(steps: readonly Step[]): CommitCommand[] {
  return steps.flatMap(({ command, folders }) => {
    const runs = command?.includes("commit") ? runsIn(command, folders) : [];
    return runs.flatMap((run, at) => {
      const { words: [verb, ...options] = [], folders = [] } = gitRunOf(run) ?? {};
      if (verb !== "commit") return [];
      return {
        subject: messageOf(options, runs.slice(0, at + 1)).trim().split("\n", 1)[0],
        isQuiet: options.some((option) => /^(?:--quiet$|-[a-ln-z]*q)/.test(option)),
        amends: options.includes("--amend"),
        folders,
      };
    });
  });
}

function messageOf(options: string[], runsSoFar: Run[]): string {
  const at = options.findIndex((option) => MESSAGE_OPTION.test(option));
  if (at >= 0) return options[at].replace(MESSAGE_OPTION, "") || (options[at + 1] ?? "");
  // With `-F`, the text comes from this command's here-document, or from the one that made the file.
  const readsFile = options.some((option) => /^(?:--file|-[a-z]*F)/.test(option));
  return readsFile ? runsSoFar.findLast(({ input }) => input)?.input ?? "" : "";
}

export function commitsMade(commands: readonly CommitCommand[], result: ToolResult): Commit[] {
  const output = readableText(result);
  const confirmed = [...output.matchAll(CONFIRMATION)].map(([, hash, text]) => commit(hash, text));
  if (confirmed.length > 0 || result.is_error || REFUSAL.test(output)) return confirmed;
  return commands.filter(({ isQuiet, subject }) => isQuiet && subject)
    .map(({ subject }) => commit(null, subject));
}

function commit(hash: string | null, subject: string): Commit {
  return { hash, subject: clip(subject.trim(), SUBJECT_LENGTH).toWellFormed() };
}
