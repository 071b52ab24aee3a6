/** A call as a person has to see it before allowing it: all of it, with nothing invisible. */
import { asFields } from "../../base/json.ts";
import { describeInput } from "../../events/content.ts";
import { inputOf } from "../../transcripts/tool_input.ts";
import { DIFF_STYLES } from "../format.ts";
import type { Style } from "../output.ts";

export interface ShownCall {
  isDiff: boolean;
  lines: { text: string; style?: Style }[];
}

/** All that takes no room or passes for a space, except the space, the tab and the line feed. */
const INVISIBLE = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

export function shownCall(name: string, input: unknown): ShownCall {
  // A command that edits a file is still shown as it will run.
  const edit = "command" in asFields(input) ? undefined : inputOf({ name, input }, madeVisible);
  const paths = edit?.edited.flat() ?? [];
  // A diff's title has one line.
  if (paths.length === 0 || paths.some((path) => path.includes("\n"))) {
    return { isDiff: false, lines: plainLines(madeVisible(describeInput(input))) };
  }
  const lines = edit!.input.flatMap((piece): ShownCall["lines"] =>
    piece.kind !== "diff" ? plainLines(piece.text) : [
      { text: piece.title, style: "bold" },
      ...piece.lines.map((text) => ({ text, style: DIFF_STYLES[text[0]] })),
    ]
  );
  return { isDiff: true, lines };
}

function plainLines(text: string): ShownCall["lines"] {
  return text.split("\n").map((text) => ({ text }));
}

function madeVisible(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");
    return `‹U+${code}›`;
  });
}
