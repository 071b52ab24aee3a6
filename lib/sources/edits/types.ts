/** The ways in which a call's input can say what to edit. `calls.ts` has a parser for each. */
export type CallKind = "replace" | "write" | "delete" | "editor" | "patch" | "shell" | "script";

/** A stretch of a file, as it was and as it became. */
export interface Change {
  before: string;
  after: string;
  /** Where in the file it is, if the call says so. */
  place?: string;
}

/** What a tool call asks to be done to one file. `write` makes a file, or replaces all of it. */
export interface FileEdit {
  action: "write" | "update" | "delete";
  /** As the call gives it, so it may be relative. */
  path: string;
  movedTo?: string;
  changes: Change[];
}

/** One thing that a tool call does. Its edits are all made, or none is. */
export interface Step {
  /** The shell command, or what is left of it without its patch. */
  command?: string;
  edits: FileEdit[];
  /** The directories that the step changes to, in order, before it makes its edits. */
  folders: string[];
}

/** A tool call, taken apart. */
export interface ParsedCall {
  steps: Step[];
  /** The part of the input that the steps do not show. */
  rest?: unknown;
}
