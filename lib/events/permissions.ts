/** A permission as a log holds it: a question about a call, and an answer that decides on it. */
import { clip, collapseSpaces } from "../base/text.ts";
import { describeInput, gistOf } from "./content.ts";
import type { StoredEvent } from "./types.ts";

/** A call that needs a person's consent. The `id` names this one call, and no later one. */
export type PermissionRequest = { id: string; tool: string; input?: unknown };

const MAX_GIST = 200;

/** How a row of `status` or `inbox` says that consent is needed for something. */
export function permissionText(subject: string): string {
  return `permission: ${subject}`;
}

/** The event that puts a permission in the inbox. An `answer` or a `dismissed` takes it out. */
export function permissionEvent({ id, tool, input = {} }: PermissionRequest): StoredEvent {
  const gist = clip(collapseSpaces(gistOf(input) || describeInput(input)), MAX_GIST);
  const text = permissionText(`${tool} ${gist}`).trimEnd().toWellFormed();
  return { type: "question", id, text, choices: ["allow", "deny"], tool, input };
}

/** Whether a call may run, and if not, why. */
export type Decision = { allowed: boolean; reason: string | null };

/** Nothing but the very word allows. */
export function decisionIn(answer: string): Decision {
  const text = answer.trim();
  return { allowed: text === "allow", reason: ["allow", "deny", ""].includes(text) ? null : text };
}

/** Undoes {@linkcode decisionIn}. No reason can turn a denial into consent. */
export function answerFor({ allowed, reason }: Decision): string {
  if (allowed) return "allow";
  return reason && !decisionIn(reason).allowed ? reason : "deny";
}

/** What the model is told in place of the call's result. */
export function denialFor({ reason }: Decision): string {
  return `The user denied this call${reason ? `: ${reason}` : "."}`;
}
