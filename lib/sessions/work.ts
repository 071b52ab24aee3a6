/** The cached fold behind `session info`: what a session did, without what was said. */
import { hasTokens, sumAmounts } from "../events/content.ts";
import { jointOf } from "../events/joints.ts";
import { type OpenCall, openCallsOn } from "../events/pairing.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { Block, Event, SubagentTask } from "../events/types.ts";
import { packValues, unpackValues } from "../events/values.ts";
import type { View } from "../store/view.ts";
import { CHANGED_FILES, type ChangedFiles } from "./changed.ts";
import { contextOf, countedTokens, estimateTokens, tokensInBlock } from "./tokens.ts";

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
  /** What the events before `events` added, if those have been left out. */
  earlier?: { totals: Totals; contextTokens: number };
}

/** Sums over the replies on the active branch that have tokens. */
export type Totals = Record<typeof TOTALS[number], number>;

const TOTALS = [
  "replies",
  "input",
  "output",
  "cache_read",
  "cache_write",
  "duration_ms",
] as const;

/** As much of a block as pairing and counting tokens need. A call's `input` is its number. */
type Sketch = Block & { tokens?: number; toolCallId?: unknown };

/** It survives JSON. */
export type PackedWork = Omit<Work, "tree" | "inputs"> & { inputs: string };

const MAX_FILES_READ = 50;
const MAX_INPUTS = 100;

export const WORK: View<Work> = {
  checkpoint: {
    name: "work",
    save(work) {
      const value = packWork(work);
      return value && { value };
    },
    load: (value) => unpackWork(value as PackedWork),
  },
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
  const path = tree.path();
  const { tokens, estimated } = contextOf(tree, path, estimate);
  // A provider's count covers all that came before it.
  const isCounted = path.some((node) => countedTokens(node) !== undefined);
  return { tokens: tokens + (isCounted ? 0 : work.earlier?.contextTokens ?? 0), estimated };
}

export function totalsIn(work: Work, nodes = treeIn(work).branch()): Totals {
  const none = { replies: 0, input: 0, output: 0, cache_read: 0, cache_write: 0, duration_ms: 0 };
  const totals = { ...work.earlier?.totals ?? none };
  for (const { usage, duration_ms } of nodes) {
    if (!hasTokens(usage)) continue;
    const reply = { ...usage, replies: 1, duration_ms };
    for (const name of TOTALS) totals[name] = sumAmounts(totals[name], reply[name]);
  }
  return totals;
}

/** Gives nothing if an input is no longer known, as after a rewind to an old call. */
export function openCallsIn(work: Work): OpenCall[] | undefined {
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
  if (type === "text") return { type, tokens, text: block.text && "-" };
  if (type !== "tool_use") return { type, tokens, toolCallId } as Sketch;
  const input = work.callCount++;
  work.inputs.set(input, block.input).delete(input - MAX_INPUTS);
  const status = block.native?.item?.status;
  const native = status === "incomplete" ? { format: "", item: { status } } : undefined;
  return { type, tokens, id: block.id, name: block.name, input, native };
}

/** Gives nothing if the input of an open call cannot be packed. */
export function packWork(work: Work): PackedWork | undefined {
  const { tree: _tree, inputs: known, ...rest } = work;
  const open = new Set(openCallsOn(treeIn(work).path()).map(({ input }) => input));
  const inputs = packValues({ entries: [...known].filter(([number]) => open.has(number)) });
  return inputs === undefined ? undefined : { ...rest, inputs };
}

export function unpackWork(packed: PackedWork): Work {
  return { ...packed, inputs: new Map(unpackValues(packed.inputs).entries as [number, unknown][]) };
}
