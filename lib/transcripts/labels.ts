/** The labels that the reader, the exports and `read_session` share. */
import type { PassagePart } from "./passages.ts";

export type Call = Extract<PassagePart, { kind: "tool" }>;

export const LEFT_BRANCH = "This is on a branch that the session has left.";

/** Shortens the paths in a label. What was said, run or written stays as it was. */
export function relativeTo(project: string | null, label: string): string {
  if (!project || project.length < 2) return label;
  return label.split(project).reduce((text, rest) => {
    const isPathInside = /(^|[\s"'])$/.test(text) && /^[\\/][^\s"']/.test(rest);
    return isPathInside ? text + rest.slice(1) : text + project + rest;
  });
}

/** How many lines a call adds, and how many it removes, leaving out a count of none. */
export function lineCountsOf({ input = [] }: Call): [mark: "+" | "-", count: number][] {
  const lines = input.flatMap((piece) => piece.kind === "diff" ? piece.lines : []);
  return (["+", "-"] as const).flatMap((mark) => {
    const { length } = lines.filter((line) => line[0] === mark);
    return length > 0 ? [[mark, length]] : [];
  });
}

/** A call that worked has none, unless it put a plan before a person. */
export function outcomeOf(call: Call): "approved" | "rejected" | "failed" | undefined {
  if (!call.proposes_plan) return call.failed ? "failed" : undefined;
  if (call.output !== undefined) return call.failed ? "rejected" : "approved";
}
