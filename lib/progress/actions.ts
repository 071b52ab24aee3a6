import { commandLine } from "../base/command_line.ts";

/** What a person can do about an item of the inbox. `session` is the name to do it under. */
export type InboxAction =
  & {
    session: string;
    /** The store to do it in, if that is not the one that listed the item. */
    store: string | null;
  }
  & (
    | { type: "answer"; question: string }
    | { type: "show_plan" | "approve" | "reject"; revision: number }
    /** `from` is the `KIND=ROOT` to read, if the session is not in its tool's usual place. */
    | { type: "open" | "show_session"; from: string | null }
    /** The tool's own command. Unlike `open`, it knows nothing of directories or live agents. */
    | { type: "resume"; command: string[] }
  );

/** The shell command for an action. An answer or a comment goes after it. */
export function commandFor(action: InboxAction): string {
  if (action.type === "resume") return commandLine(action.command);
  const dir = action.store === null ? [] : ["--dir", action.store];
  return commandLine(["logbook", ...argumentsFor(action), ...dir]);
}

function argumentsFor(action: Exclude<InboxAction, { type: "resume" }>): string[] {
  switch (action.type) {
    case "answer":
      return ["answer", action.session, "--id", action.question];
    case "open":
    case "show_session": {
      const words = action.type === "open" ? ["open"] : ["session", "show"];
      return [...words, action.session, ...action.from ? ["--from", action.from] : []];
    }
    default: {
      const verb = action.type === "show_plan" ? "show" : action.type;
      return ["plan", verb, action.session, "--revision", `${action.revision}`];
    }
  }
}
