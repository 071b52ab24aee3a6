/** The tool calls at the end of a path that have no result yet. */
import { answeredIdsIn, callIdsIn } from "./content.ts";
import type { Block, Role } from "./types.ts";

type Message = { role: Role; content: readonly Block[] };

/** The ids of the calls that are open after a message, oldest first. */
export function stepOpenCalls(open: readonly string[], message: Message): string[] {
  if (closesAllCalls(message)) return [];
  const { role, content } = message;
  const answered = answeredIdsIn(content);
  // A result that names no call answers the oldest.
  if (role === "tool_result" && answered.length === 0 && hasText(content)) return open.slice(1);
  return [...open, ...callIdsIn(content)].filter((id) => !answered.includes(id));
}

export function openCallsOn(path: readonly Message[]): string[] {
  return path.slice(path.findLastIndex(closesAllCalls) + 1).reduce(stepOpenCalls, []);
}

/** A message with no call and no result means that the open calls were given up. */
export function closesAllCalls({ role, content }: Message): boolean {
  if (role === "system" || role === "tool_result") return false;
  if (role === "assistant" && !hasText(content)) return false;
  return content.every(({ type }) => type !== "tool_use" && type !== "tool_result");
}

function hasText(content: readonly Block[]): boolean {
  return content.some(({ type }) => type === "text");
}
