/** The one fold of which questions are open. `status` and a session's history both use it. */
import { compareTimes } from "../base/time.ts";
import type { Event, EventOf, Process, StoredEvent } from "./types.ts";

interface OpenQuestion {
  id: string;
  text: string;
  since: string;
  choices?: string[];
  /** The hook that waits for the answer, while the agent's own dialog shows the question too. */
  dialog?: Process;
  /** The call that it asks permission for. */
  tool?: string;
  input?: unknown;
  approval?: string;
}

/** It survives JSON, and each step costs the same however many are open. */
export interface OpenQuestions {
  count: number;
  /** Oldest first, by {@linkcode keyOf} the id. */
  byId: Record<string, OpenQuestion>;
}

/** Without the prefix, an object would sort the ids that are numbers, and lose their order. */
function keyOf(id: string): string {
  return `#${id}`;
}

/** Changes `open` in place and returns it. With none open, there is no object. */
export function stepOpenQuestions(
  open: OpenQuestions | undefined,
  event: Event,
): OpenQuestions | undefined {
  if (event.type === "inherited") return undefined;
  if (event.type === "dismissed" && dismissesAll(event)) return undefined;
  if (open && withdrawsApprovals(event)) return withoutApprovals(open);
  const id = questionIn(event);
  if (id === undefined) return open;

  const key = keyOf(id);
  open ??= { count: 0, byId: {} };
  if (key in open.byId) {
    delete open.byId[key];
    open.count--;
  }
  if (event.type === "question") {
    open.byId[key] = { id: event.id, text: event.text, since: event.time };
    if (event.choices) open.byId[key].choices = event.choices;
    if (event.dialog) open.byId[key].dialog = event.dialog;
    if (event.tool) Object.assign(open.byId[key], { tool: event.tool, input: event.input });
    if (event.approval) open.byId[key].approval = event.approval;
    open.count++;
  }
  return open.count > 0 ? open : undefined;
}

/** An approval is for a call at the end of the active path, so it is over once that path changes. */
export function withdrawsApprovals(event: StoredEvent | Event): boolean {
  if (event.type !== "message") return event.type === "fork";
  return event.role !== "tool_result" && event.role !== "system";
}

function withoutApprovals(open: OpenQuestions): OpenQuestions | undefined {
  const kept = Object.entries(open.byId).filter(([, { approval }]) => !approval);
  if (kept.length === open.count) return open;
  return kept.length > 0 ? { count: kept.length, byId: Object.fromEntries(kept) } : undefined;
}

/** The id of the question that an event opens or closes. */
export function questionIn(event: Event): string | undefined {
  if (event.type === "question" || event.type === "answer") return event.id;
  return event.type === "dismissed" ? event.question : undefined;
}

export function dismissesAll({ revision, question }: EventOf<"dismissed">): boolean {
  return revision === undefined && question === undefined;
}

export function findOpen(open: OpenQuestions | undefined, id: string): OpenQuestion | undefined {
  return open?.byId[keyOf(id)];
}

export function listOpen(open: OpenQuestions | undefined): OpenQuestion[] {
  return open ? Object.values(open.byId) : [];
}

export function isOpen(open: OpenQuestions | undefined, id: string): boolean {
  return findOpen(open, id) !== undefined;
}

/** Whether a person has withdrawn, at `dismissed`, what had been waiting `since`. */
export function isDismissed(since: string, dismissed: string | undefined): boolean {
  return !!dismissed && compareTimes(since, dismissed) <= 0;
}
