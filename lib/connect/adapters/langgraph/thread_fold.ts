/**
 * What a session's log says of its thread: messages, checkpoints, writes and interrupts. A
 * message's `native.item.kind` is its class, and `values.ts` says how values are stored.
 */
import { WRITES_IDX_MAP } from "@langchain/langgraph-checkpoint";
import { asFields, asText, type Fields } from "../../../base/json.ts";
import { Tree } from "../../../events/tree.ts";
import type { Event } from "../../../events/types.ts";
import type { View } from "../../../store/view.ts";
import { type Interrupts, stepInterrupts } from "./interrupts.ts";
import { MessageTable, type Reference } from "./message_table.ts";

export const CHECKPOINT = "langgraph.checkpoint";
export const WRITES = "langgraph.writes";

/** Names a checkpoint in its thread. The graph's own namespace is "". */
export type Place = { ns: string; id: string };

/** The data of a `langgraph.checkpoint` event. */
export type StoredCheckpoint = Place & {
  parent?: string;
  /** LangGraph's checkpoint without its id and values. */
  checkpoint: Fields;
  metadata: unknown;
  /** The channels that have changed. */
  values: Fields;
  /** The channels that are as in the parent. */
  kept: string[];
  /** The messages that this state is the first to hold, by number. */
  numbered?: Record<number, Reference>;
  /** The node at which the conversation ends. Only the graph's own namespace has it. */
  node?: string | null;
};

/** The data of a `langgraph.writes` event. */
export type StoredWrites = Place & {
  task: string;
  path?: string;
  writes: [channel: string, value: unknown][];
};

export type Write = { task: string; path: string; index: number; channel: string; value: unknown };

export interface ThreadState {
  /** The thread's id, if the session could not have it. */
  thread?: string;
  tree: Tree;
  messages: MessageTable;
  /** By {@linkcode keyOf} their place. Their `values` include those that are kept. */
  checkpoints: Map<string, StoredCheckpoint>;
  /** The checkpoint with the highest id in each namespace. */
  latest: Map<string, StoredCheckpoint>;
  /** The checkpoint that the active path follows. */
  shown?: string;
  /** By {@linkcode keyOf} their place, and then by task and index. */
  writes: Map<string, Map<string, Write>>;
  /** For each node, the checkpoint with which, or with whose writes, it was stored. */
  storedWith: Map<string, string>;
  interrupts: Interrupts;
}

export function keyOf({ ns, id }: Place): string {
  return `${id}\n${ns}`;
}

export const THREAD: View<ThreadState> = {
  depth: "full",
  start: () => ({
    tree: new Tree(),
    messages: new MessageTable(),
    checkpoints: new Map(),
    latest: new Map(),
    writes: new Map(),
    storedWith: new Map(),
    interrupts: { asked: new Map(), checkpoint: "" },
  }),
  step(state: ThreadState, event: Event): string | void {
    if (event.type === "session") state.thread = event.metadata?.thread_id;
    if (event.type === "message") state.messages.addNode(event.id, event);
    stepInterrupts(state.interrupts, event);
    if (event.type !== "custom") return state.tree.add(event);
    if (event.name !== CHECKPOINT && event.name !== WRITES) return;
    const { id, ns, values, kept, writes } = asFields(event.data);
    const hasParts = event.name === WRITES ? Array.isArray(writes) : values && Array.isArray(kept);
    if (!asText(id) || typeof ns !== "string" || !hasParts) return `the ${event.name} is not whole`;
    const { nodes } = state.tree;
    for (const node of nodes.slice(state.storedWith.size)) state.storedWith.set(node.id, `${id}`);
    state.interrupts.checkpoint = `${id}`;
    if (event.name === WRITES) addWrites(state, event.data as StoredWrites);
    else addCheckpoint(state, event.data as StoredCheckpoint);
  },
};

function addCheckpoint(state: ThreadState, stored: StoredCheckpoint): void {
  const { ns, id, parent = "", kept, numbered = {} } = stored;
  for (const [number, reference] of Object.entries(numbered)) {
    state.messages.addNumber(Number(number), reference);
  }
  const before = state.checkpoints.get(keyOf({ ns, id: parent }))?.values;
  const inherited = kept.map((channel) => [channel, before ? before[channel] : { $: "lost" }]);
  stored.values = { ...Object.fromEntries(inherited), ...stored.values };
  state.checkpoints.set(keyOf(stored), stored);
  if (id >= (state.latest.get(ns)?.id ?? "")) state.latest.set(ns, stored);
  if (ns === "") state.shown = id;
}

function addWrites(state: ThreadState, stored: StoredWrites): void {
  const { task, path = "" } = stored;
  const writes = state.writes.get(keyOf(stored)) ?? new Map<string, Write>();
  state.writes.set(keyOf(stored), writes);
  for (const [at, [channel, value]] of stored.writes.entries()) {
    // An error, an interrupt or a resume replaces the last one. Of other writes the first stays.
    const index = Object.hasOwn(WRITES_IDX_MAP, channel) ? WRITES_IDX_MAP[channel] : at;
    const key = `${task},${index}`;
    if (index < 0 || !writes.has(key)) writes.set(key, { task, path, index, channel, value });
  }
}
