/** Tells which changes of a session a person should hear of. */
import { SOURCES } from "../sources/mod.ts";
import type { Need } from "./overview.ts";
import type { StatusRow } from "./status.ts";

/** A session has begun to wait, finished its turn, failed or died. The rest is its row. */
export type Alert = { event: "waiting" | "finished" | "failed" | "lost" } & StatusRow;

const SAME_PROMPT_MS = 2000;
/** With the watch's tick, this keeps an alert within a second even where no hook is set up. */
const HOOK_WAIT_MS = 600;

/** A session at one moment. */
export interface Standing {
  row: StatusRow;
  needs: readonly Need[];
}

/** `before` is missing for a session that was not shown. `start` is when the watch began. */
export function alertFor(
  before: Standing | undefined,
  now: Standing,
  start: number,
): Alert | undefined {
  const event = eventOf(before, now, start);
  return event && { event, ...now.row };
}

/** Whether a dialog has only just opened, so that its alert should wait for the real question. */
export function awaitsHook({ row, needs }: Standing, now: number): boolean {
  const { placeholders = [] } = SOURCES.find(({ kind }) => kind === row.source)?.program ?? {};
  return needs.some(({ kind, text, since }) =>
    kind === "prompt" && placeholders.includes(text) &&
    Math.abs(now - Date.parse(since)) < HOOK_WAIT_MS
  );
}

function eventOf(
  before: Standing | undefined,
  { row, needs }: Standing,
  start: number,
): Alert["event"] | undefined {
  if (row.phase === "waiting") {
    const isNew = (need: Need): boolean => !before?.needs.some((known) => isSame(known, need));
    return before?.row.phase !== "waiting" || needs.some(isNew) ? "waiting" : undefined;
  }
  // When a subagent ends, its parent goes on, and whoever cancels a session knows of it.
  if (row.phase === "running" || row.phase === "canceled" || row.parent) return undefined;
  // An old session can come into view with nothing having happened in it.
  const isActiveSinceStart = Date.parse(row.last_activity ?? "") >= start;
  if (!before && !isActiveSinceStart) return undefined;

  // A whole turn can pass between two looks.
  const hasWorked = row.turn > (before?.row.turn ?? 0);
  if (row.phase === "lost" || row.phase === "failed") {
    return before?.row.phase !== row.phase || hasWorked ? row.phase : undefined;
  }
  const hasGoneOn = before?.row.phase === "waiting" && before.row.last_note !== row.last_note;
  return before?.row.phase === "running" || hasWorked || hasGoneOn ? "finished" : undefined;
}

/** A tool's prompt gets new words and a new kind as its log and its hook catch up with it. */
function isSame(known: Need, need: Need): boolean {
  if (known.tool && need.tool) return known.id === need.id;
  // With a time unknown, the two count as simultaneous.
  const laterBy = Date.parse(need.since) - Date.parse(known.since) || 0;
  // An older prompt is no news: a dialog shows again between a reply and the agent's taking it.
  if (need.kind === "prompt") return laterBy <= SAME_PROMPT_MS;
  if (known.kind === "prompt") return Math.abs(laterBy) <= SAME_PROMPT_MS;
  return known.id === need.id && known.revision === need.revision;
}
