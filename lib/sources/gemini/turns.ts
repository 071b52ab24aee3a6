/**
 * The prompts that the model still sees. A rewind names one of them, and a compaction repeats the
 * latest under new ids.
 */
import { hashText } from "../../base/hash.ts";
import { spokenText } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import type { Emit } from "../source.ts";

export interface History {
  activeNode: string | null;
  turns: Turn[];
}

interface Turn {
  /** The client's current id for the prompt. */
  id: string;
  /** The prompt's node, if a compaction has since given it another id. */
  node?: string;
  parent: string | null;
  hash: number;
}

/** A summary, and the prompts that have been repeated after it so far. */
export interface Compaction {
  id: string;
  time: string;
  summary: string;
  kept: { id: string; hash: number }[];
}

export function hashPrompt(content: readonly Block[]): number {
  return hashText(spokenText(content).trim());
}

export function rewind(history: History, id: unknown, emit: Emit): void {
  const at = history.turns.findIndex((turn) => turn.id === id);
  if (at < 0) return;
  const [turn] = history.turns.splice(at);
  history.activeNode = turn.parent;
  emit({ type: "fork", time: "", node: turn.parent });
}

/** Matches the repeated prompts with their originals by text, and puts the summary before them. */
export function compact(history: History, compaction: Compaction, emit: Emit): void {
  const { id, time, summary } = compaction;
  const turns: Turn[] = [];
  let earlier = history.turns;
  for (const kept of compaction.kept.toReversed()) {
    const at = earlier.findLastIndex(({ hash }) => hash === kept.hash);
    if (at < 0) continue;
    turns.unshift({ ...earlier[at], ...kept, node: earlier[at].node ?? earlier[at].id });
    earlier = earlier.slice(0, at);
  }
  emit({ type: "compaction", time, id, summary, before: turns[0]?.node });
  if (turns.length > 0) turns[0].parent = id;
  else history.activeNode = id;
  history.turns = turns;
}
