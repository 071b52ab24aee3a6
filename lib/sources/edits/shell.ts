/** Shell commands, and the patches that they hand to `apply_patch`. */
import { asFields, asList, asText } from "../../base/json.ts";
import { shellWord } from "../../base/text.ts";
import { editsInPatch } from "./patch.ts";
import { runsIn } from "./shell_syntax.ts";
import type { FileEdit, Step } from "./types.ts";

const BEGIN = "*** Begin Patch";
const END = "\n*** End Patch";
const APPLY_PATCH = /^apply_?patch$/;
const RUNS_APPLY_PATCH = /(?:^|[;&|(])[ \t]*apply_?patch\b/;
/** All that is left of a command that does nothing but apply its patch. */
const ONLY_APPLIES = /^apply_?patch\s*(?:<<-?\s*['"]?(\w+)['"]?\s+…\s+\1|['"]…\s*['"])$/;

/** The steps of a call to a shell tool. Gives none if its input has no command. */
export function stepsInShell(input: unknown): Step[] {
  const fields = asFields(input);
  const folder = asText(
    fields.workdir ?? fields.working_directory ?? fields.dir_path ?? fields.Cwd,
  );
  const folders = folder ? [folder] : [];
  const commands = fields.commands ?? [fields.cmd ?? fields.command ?? fields.CommandLine];
  return asList(commands).flatMap((command) =>
    Array.isArray(command)
      ? stepsInWords(command.map(asText), folders)
      : stepsInCommand(asText(command), folders)
  );
}

/** A command that is given as a program and its arguments. */
function stepsInWords(words: string[], folders: string[]): Step[] {
  if (APPLY_PATCH.test(words[0])) return [{ edits: editsInPatch(words[1] ?? ""), folders }];
  const isShellScript = words.length === 3 && /^-(l?c|Command)$/.test(words[1]);
  return stepsInCommand(isShellScript ? words[2] : words.map(shellWord).join(" "), folders);
}

/** A step for the command, with `…` in the place of each patch, and then a step for each patch. */
function stepsInCommand(command: string, folders: string[]): Step[] {
  if (!command) return [];
  const patches: FileEdit[][] = [];
  let shown = "";
  let rest = command;
  while (true) {
    const start = rest.indexOf(BEGIN);
    const end = rest.indexOf(END, start);
    if (start < 0 || end < 0) break;
    const before = rest.slice(0, start);
    const patch = rest.slice(start, end + END.length);
    rest = rest.slice(end + END.length);
    const isApplied = RUNS_APPLY_PATCH.test(before.trimEnd().split("\n").at(-1)!);
    const edits = isApplied ? editsInPatch(unquoted(patch, before.at(-1))) : [];
    shown += before + (edits.length > 0 ? "…" : patch);
    if (edits.length > 0) patches.push(edits);
  }
  shown += rest;
  const whole = { command: shown, edits: [], folders };
  if (patches.length === 0) return [whole];
  const runs = runsIn(shown, folders).filter(({ words }) => APPLY_PATCH.test(words[0]));
  const steps = patches.map((edits, at) => ({ edits, folders: runs[at]?.folders ?? folders }));
  return ONLY_APPLIES.test(shown.trim()) ? steps : [whole, ...steps];
}

/** A patch that is an argument, and not a here-document, has the shell's escapes in it. */
function unquoted(patch: string, quote: string | undefined): string {
  if (quote === '"') return patch.replace(/\\(["$`\\])/g, "$1");
  return quote === "'" ? patch.replace(/'\\''|'"'"'/g, "'") : patch;
}
