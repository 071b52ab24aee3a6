/** The kinds of line that `tail` shows. */
import { InputError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { LineKind } from "./types.ts";

export const LINE_KINDS: readonly LineKind[] = ["turn", "tool", "gate", "merge", "error"];

/** The kinds in a list such as `turn, tool`. An empty list means all of them. */
export function parseKinds(list: string): LineKind[] {
  const words = list.split(",").map((word) => word.trim()).filter(Boolean);
  return (words.length > 0 ? words : LINE_KINDS).map((word) => {
    const kind = LINE_KINDS.find((kind) => kind === word.toLowerCase());
    if (kind) return kind;
    throw new InputError(`unknown kind ${quote(word)}; want one of ${LINE_KINDS.join(", ")}`);
  });
}
