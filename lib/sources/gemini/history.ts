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
  prompts: SeenPrompt[];
}

interface SeenPrompt {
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
  const at = history.prompts.findIndex((prompt) => prompt.id === id);
  if (at < 0) return;
  const [prompt] = history.prompts.splice(at);
  history.activeNode = prompt.parent;
  emit({ type: "fork", time: "", node: prompt.parent });
}

/** Matches the repeated prompts with their originals by text, and puts the summary before them. */
export function compact(history: History, compaction: Compaction, emit: Emit): void {
  const { id, time, summary } = compaction;
  const prompts: SeenPrompt[] = [];
  let earlier = history.prompts;
  for (const kept of compaction.kept.toReversed()) {
    const at = earlier.findLastIndex(({ hash }) => hash === kept.hash);
    if (at < 0) continue;
    prompts.unshift({ ...earlier[at], ...kept, node: earlier[at].node ?? earlier[at].id });
    earlier = earlier.slice(0, at);
  }
  emit({ type: "compaction", time, id, summary, before: prompts[0]?.node });
  if (prompts.length > 0) prompts[0].parent = id;
  else history.activeNode = id;
  history.prompts = prompts;
}
