/** The cached fold behind `session info`: what a session did, without what was said. */
import type { ToolUse } from "../events/content.ts";
import { jointOf } from "../events/joints.ts";
import { openCallsOn } from "../events/pairing.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { Block, Event, SubagentTask } from "../events/types.ts";
import { packValues, unpackValues } from "../events/values.ts";
import type { Saved, View } from "../store/view.ts";
import { CHANGED_FILES, type ChangedFiles } from "./changed.ts";
import { contextOf, estimateTokens, tokensInBlock } from "./tokens.ts";

export interface Work {
  /** The events that shape the tree, with a {@linkcode Sketch} for each block. */
  events: Event[];
  /** Made from `events` when it is first needed. */
  tree?: Tree;
  filesRead: string[];
  changed: ChangedFiles;
  tasks?: SubagentTask[];
  callCount: number;
  /** The inputs of the latest calls, by their numbers. */
  inputs: Map<number, unknown>;
}

/** As much of a block as pairing and counting tokens need. A call's `input` is its number. */
type Sketch = Block & { tokens?: number; toolCallId?: unknown };

type Call = Pick<ToolUse, "id" | "name" | "input">;
type Kept = Omit<Work, "tree" | "inputs"> & { inputs: string };

const MAX_FILES_READ = 50;
const MAX_INPUTS = 100;

export const WORK: View<Work> = {
  checkpoint: { name: "work", save, load },
  depth: "full",
  start: () => ({
    events: [],
    filesRead: [],
    changed: CHANGED_FILES.start(),
    callCount: 0,
    inputs: new Map(),
  }),
  step(work, event, offsetOf) {
    CHANGED_FILES.step(work.changed, event, offsetOf);
    if (event.type === "subagents") work.tasks = event.tasks;
    if (event.type === "file_read" && event.path) {
      const others = work.filesRead.filter((path) => path !== event.path);
      work.filesRead = [event.path, ...others].slice(0, MAX_FILES_READ);
    }
    const bare = withSketches(work, event);
    if (!bare) return;
    const problem = treeIn(work).add(bare);
    work.events.push(bare);
    return problem;
  },
};

/** The blocks of its nodes are only sketches. */
export function treeIn(work: Work): Tree {
  if (work.tree) return work.tree;
  work.tree = new Tree();
  for (const event of work.events) work.tree.add(event);
  return work.tree;
}

export function contextIn(work: Work): ReturnType<typeof contextOf> {
  const tree = treeIn(work);
  const estimate = ({ content }: Node): number => estimateTokens({ content: [] }) + sizeOf(content);
  return contextOf(tree, tree.path(), estimate);
}

/** Gives nothing if an input is no longer known, as after a rewind to an old call. */
export function openCallsIn(work: Work): Call[] | undefined {
  const calls = openCallsOn(treeIn(work).path());
  if (!calls.every(({ input }) => work.inputs.has(input as number))) return undefined;
  return calls.map((call) => ({ ...call, input: work.inputs.get(call.input as number) }));
}

/** The tree makes two blocks of its own: a summary, and a result around an edit. */
function sizeOf(blocks: readonly Sketch[]): number {
  const sizeOfOwn = (block: Block): number =>
    block.type === "tool_result" ? sizeOf(block.content as Sketch[]) : tokensInBlock(block);
  return blocks.reduce((sum, block) => sum + (block.tokens ?? sizeOfOwn(block)), 0);
}

function withSketches(work: Work, event: Event): Event | undefined {
  const sketch = (block: Block): Sketch => sketchOf(work, block);
  switch (event.type) {
    case "message": {
      const { type, time, id, parent, active, role, continues, compacted_count } = event;
      const { usage, duration_ms, stop_reason } = event;
      const place = { type, time, id, parent, active, role, continues, compacted_count };
      const content = event.content.map(sketch);
      return Object.assign(place, { usage, duration_ms, stop_reason, content });
    }
    case "edited":
      return { ...event, content: event.content && event.content.map(sketch) };
    case "usage": {
      const { type, reply, usage, before_reply, side_request } = event;
      return { type, time: "", reply, usage, before_reply, side_request } as Event;
    }
    case "compaction": {
      const { type, time, id, summary, before, usage, local, keeps_system, keeps_prompts } = event;
      return { type, time, id, summary, before, usage, local, keeps_system, keeps_prompts };
    }
    default:
      return jointOf(event);
  }
}

function sketchOf(work: Work, block: Sketch): Sketch {
  const { type, toolCallId } = block;
  const tokens = tokensInBlock(block);
  if (type === "tool_result") return { type, tokens, tool_use_id: block.tool_use_id } as Sketch;
  if (type === "text") return { type, tokens, text: block.text && "…" };
  if (type !== "tool_use") return { type, tokens, toolCallId } as Sketch;
  const input = work.callCount++;
  work.inputs.set(input, block.input).delete(input - MAX_INPUTS);
  const status = block.native?.item?.status;
  const native = status === "incomplete" ? { format: "", item: { status } } : undefined;
  return { type, tokens, id: block.id, name: block.name, input, native };
}

function save(work: Work): Saved | undefined {
  const { tree: _tree, inputs: known, ...rest } = work;
  const open = new Set(openCallsOn(treeIn(work).path()).map(({ input }) => input));
  const inputs = packValues({ entries: [...known].filter(([number]) => open.has(number)) });
  return inputs === undefined ? undefined : { value: { ...rest, inputs } satisfies Kept };
}

function load(value: unknown): Work {
  const kept = value as Kept;
  return { ...kept, inputs: new Map(unpackValues(kept.inputs).entries as [number, unknown][]) };
}
