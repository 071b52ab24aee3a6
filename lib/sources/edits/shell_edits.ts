/** What ordinary programs in a shell command do to files, where the command itself shows it. */
import { editsInProgram } from "./program.ts";
import { gitRunOf, type Run, runsIn } from "./shell_syntax.ts";
import type { FileEdit, Step } from "./types.ts";

/** Most commands only look at things, and need not be taken apart. */
const MAY_EDIT = /<<|\b(?:rm|mv|python3?|node|echo|printf)\s/;

export function shellEditsIn(steps: readonly Step[]): Step[] {
  return steps.flatMap(({ command = "", folders }) =>
    MAY_EDIT.test(command) ? runsIn(command, folders) : []
  ).map((run) => {
    const { words, folders } = gitRunOf(run) ?? run;
    const edits = editsOf({ ...run, words }).filter(({ path }) => !path.startsWith("/dev/"));
    return { edits, folders };
  }).filter(({ edits }) => edits.length > 0);
}

function editsOf({ words: [program, ...args], input, output }: Run): FileEdit[] {
  const operands = args.filter((arg) => !arg.startsWith("-"));
  switch (program) {
    case "cat":
      return writing(input, output);
    case "echo":
      return writing(operands.join(" "), output);
    case "printf":
      return writing(operands.join("\n").replaceAll("\\n", "\n"), output);
    case "tee":
      return operands.flatMap((path) => writing(input, { path, appends: args.includes("-a") }));
    case "rm":
      return operands.map((path) => ({ action: "delete", path, changes: [] }));
    case "mv":
      return operands.slice(0, -1).map((path) => ({ action: "delete", path, changes: [] }));
    case "python":
    case "python3":
    case "node":
      return editsInProgram(input ?? operands[0] ?? "");
  }
  return [];
}

function writing(after: string | undefined, output: Run["output"]): FileEdit[] {
  if (!after || !output) return [];
  const action = output.appends ? "update" : "write";
  return [{ action, path: output.path, changes: [{ before: "", after }] }];
}
