/** Codex threads, and forks that keep their start in the parent's file. */
import { DAY, jsonLines } from "../../support/scratch.ts";

export const rolloutPath = (id: string) =>
  `sessions/2026/01/01/rollout-2026-01-01T00-00-00-${id}.jsonl`;

/** A thread of prompts. A fork takes the first `cut` records of its parent, header included. */
export function rollout(id: string, prompts: string[], { parent = "", cut = 0, days = 100 } = {}) {
  const history_base = parent ? { thread_id: parent, end_ordinal_exclusive: cut } : undefined;
  const start = Math.floor(Date.now() / DAY - days) * DAY;
  const records = [
    { type: "session_meta", payload: { id, cwd: "/shop", history_base } },
    ...prompts.map((message) => ({
      type: "event_msg",
      payload: { type: "user_message", message },
    })),
    { type: "event_msg", payload: { type: "task_complete" } },
  ];
  return jsonLines(...records.map((record, at) => ({
    timestamp: new Date(start + at * 1000).toISOString(),
    ordinal: cut + at,
    ...record,
  })));
}
