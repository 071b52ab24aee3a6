/** The fold behind the lines that `tail` starts with. */
import { compareTimes } from "../base/time.ts";
import { LINE_KINDS } from "../events/line_kinds.ts";
import type { LineKind } from "../events/types.ts";
import type { View } from "../store/view.ts";
import { type ProgressLine, startProgress, type State, stepProgress } from "./progress.ts";

/** A line, and the number of the event that it came from, counting from 1. */
type NumberedLine = ProgressLine & { event: number };

interface Recent {
  progress: State;
  events: number;
  lines: NumberedLine[];
}

const CACHED_LINES = 50;

/** Keeps at least the last `count` lines of these kinds. */
export function recentLines(count: number, kinds: readonly LineKind[]): View<Recent> {
  const isCached = count <= CACHED_LINES && LINE_KINDS.every((kind) => kinds.includes(kind));
  const keep = Math.max(count, CACHED_LINES);
  return {
    name: isCached ? "recent" : undefined,
    depth: "outline",
    start: () => ({ progress: startProgress(), events: 0, lines: [] }),
    step(recent, event) {
      if (event.type === "usage") return;
      const lines: ProgressLine[] = [];
      stepProgress(recent.progress, event, lines);
      recent.events++;
      if (event.type === "inherited") recent.lines = [];
      for (const line of lines) {
        if (kinds.includes(line.kind)) recent.lines.push({ ...line, event: recent.events });
      }
      // Sorting and cutting only now and then keeps each step cheap.
      if (recent.lines.length < 2 * keep) return;
      recent.lines = recent.lines.sort((a, b) => compareTimes(a.time, b.time)).slice(-keep);
    },
  };
}
