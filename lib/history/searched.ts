/** What `search` and `recall` both look in, and how they know a message that was copied. */
import type { Event, Role } from "../events/types.ts";
import { readLogs } from "../progress/overview.ts";
import { type Where, workedIn } from "../progress/select.ts";
import { findEntries } from "../store/catalog.ts";
import type { Entry } from "../store/entry.ts";
import type { Store } from "../store/store.ts";

export async function entriesIn(store: Store, { cwd, repo }: Where): Promise<Entry[]> {
  const entries = await findEntries(store);
  if (cwd === undefined && repo === undefined) return entries;
  const sessions = await readLogs(store, entries, { warnings: "unreadable" });
  return (await workedIn(store, sessions, { cwd, repo })).map(({ entry }) => entry);
}

/** The words of an event that is no message, such as a plan or an answer. */
export function asideIn(event: Event): { role: Role; text: string } | undefined {
  const { type } = event;
  if (type === "plan" || type === "question") return { role: "assistant", text: event.text };
  if (type === "answer") return { role: "user", text: event.text };
  if (type === "planning") return { role: "user", text: event.prompt };
  if (type === "verdict" && event.comment) return { role: "user", text: event.comment };
}

/** Some forks mark nothing as copied, but keep each message's id and time. A short id may recur. */
export function isKnownById(node: string | null, time: string): boolean {
  return node !== null && node.length >= 8 && time !== "";
}

/** Whether another session made a reply. The echo of a subagent's tokens is no reply of the log's. */
export function isCopiedReply(event: Event): boolean {
  return event.type === "usage" && !!event.copied && !event.side_request;
}
