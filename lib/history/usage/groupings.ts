import { InputError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";

/** What the rows of a usage report stand for. */
export type Grouping =
  | "day"
  | "month"
  | "model"
  | "project"
  | "agent"
  | "session"
  | "week"
  | "block"
  | "repo"
  | "origin"
  | "branch"
  | "turn";

export const GROUPINGS: readonly Grouping[] = [
  "day",
  "month",
  "model",
  "project",
  "agent",
  "session",
  "week",
  "block",
  "repo",
  "origin",
  "branch",
  "turn",
];

/** Reads one grouping, or two, as a list or joined by a comma. */
export function parseGroupings(by: string | readonly string[] = "day"): Grouping[] {
  const text = String(by);
  const names = text.split(",") as Grouping[];
  const refusal = (advice: string): InputError =>
    new InputError(`Cannot group by ${quote(text)}: ${advice}`);
  if (!names.every((name) => GROUPINGS.includes(name))) {
    throw refusal(`choose one of ${GROUPINGS.join(", ")}`);
  }
  if (names.length > 2 || names[0] === names[1]) {
    throw refusal("give one grouping, or two that differ");
  }
  return names;
}
