/** What an export shows of a tool call's input. */
import { clip, firstLine } from "../base/text.ts";
import { describeInput, gistOf, type ToolUse } from "../events/content.ts";
import { parseCall } from "../sources/edits/calls.ts";
import type { Step } from "../sources/edits/types.ts";
import { type Diff, diffOf } from "./diff.ts";

export type InputPiece = { kind: "plain" | "command"; text: string } | Diff & { kind: "diff" };

export interface ShownInput {
  /** One line that stands for the call while it is folded. */
  gist: string;
  input: InputPiece[];
  /** For each step that edits, the paths that it names, by which its result is judged. */
  edited: string[][];
}

const GIST_LENGTH = 100;

export function inputOf(call: ToolUse, clean: (text: string) => string): ShownInput {
  const { steps, rest } = parseCall(call) ?? { steps: [], rest: call.input };
  const input: InputPiece[] = [];
  for (const step of steps) {
    if (step.command) input.push({ kind: "command", text: clean(commandOf(step)) });
    for (const edit of step.edits) input.push({ kind: "diff", ...diffOf(edit, clean) });
  }
  const text = clean(describeInput(rest));
  if (text) input.push({ kind: "plain", text });
  const edited = steps.map(({ edits }) => edits.map(({ path }) => path))
    .filter((paths) => paths.length > 0);
  const names = new Set(edited.flat().map((path) => clean(path).split(/[\\/]/).at(-1)));
  const gist = [...names].join(", ") || (steps[0]?.command ?? gistOf(call.input));
  return { gist: clip(firstLine(clean(gist)), GIST_LENGTH), input, edited };
}

function commandOf({ command, folders }: Step): string {
  return [command, ...folders.map((folder) => `# in ${firstLine(folder)}`)].join("\n");
}
