/** What the rows of a usage report stand for. */
export type Grouping = "day" | "month" | "model" | "project" | "agent" | "session";

export const GROUPINGS: readonly Grouping[] = [
  "day",
  "month",
  "model",
  "project",
  "agent",
  "session",
];
