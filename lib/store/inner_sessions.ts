import type { View } from "./view.ts";

/** The ids of the subagents whose records are in a session's own log. */
export const INNER_SESSIONS: View<{ ids: string[] }> = {
  name: "inner",
  depth: "usage",
  start: () => ({ ids: [] }),
  step({ ids }, event) {
    if (event.type === "child") ids.push(event.id);
  },
};
