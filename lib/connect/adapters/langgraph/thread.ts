/** One thread, as one session: which that is, and the writing of its checkpoints. */
import { sha256 } from "@langchain/core/utils/hash";
import { type ChannelVersions, ERROR } from "@langchain/langgraph-checkpoint";
import { isId } from "../../../base/ids.ts";
import { asFields, asText, type Fields } from "../../../base/json.ts";
import type { Node } from "../../../events/tree.ts";
import { OWN } from "../../../sources/logbook.ts";
import { ownEntry } from "../../../store/entry.ts";
import { Handle } from "../../../store/handle.ts";
import type { Writer } from "../../../store/journal.ts";
import type { Draft } from "../../../store/journal_lines.ts";
import type { Store } from "../../../store/store.ts";
import { eventsToShow } from "./active_path.ts";
import { eventsAfterCheckpoint, eventsAfterWrites } from "./interrupts.ts";
import { Extraction } from "./message_table.ts";
import {
  CHECKPOINT,
  keyOf,
  type StoredCheckpoint,
  type StoredWrites,
  THREAD,
  type ThreadState,
  WRITES,
} from "./thread_fold.ts";
import { CONVERSATION, isSame } from "./values.ts";

/** The channel that holds a run's input for one step. */
const INPUT = "__start__";
const HASHED = /--[0-9a-f]{32}$/;

/** A thread's own id where that is safe on any disk, and else its start and its hash. */
export function sessionIdOf(thread: string): string {
  if (isId(thread) && thread === thread.toLowerCase() && !HASHED.test(thread)) return thread;
  const start = thread.toLowerCase().match(/[a-z0-9]+/g)?.join("-").slice(0, 40) ?? "thread";
  // As JSON, since half a character has no bytes of its own.
  return `${start}--${sha256(JSON.stringify(thread)).slice(0, 32)}`;
}

type NewCheckpoint = Omit<StoredCheckpoint, "kept">;

export class Thread {
  readonly handle: Handle;
  #last: Promise<unknown> = Promise.resolve();
  #isSpellingChecked = false;

  constructor(store: Store, session: string) {
    this.handle = new Handle(store, ownEntry(store, OWN, session));
  }

  /** Runs this process's calls in their order, so that none sees the state move under it. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(() => {
      if (!this.#isSpellingChecked) this.handle.journal.refuseOtherSpelling();
      this.#isSpellingChecked = true;
      return work();
    });
    this.#last = result.catch(() => {});
    return result;
  }

  /** Gives nothing if the thread has no session. */
  read(): Promise<ThreadState | undefined> {
    return this.inTurn(() => this.handle.journal.read(THREAD));
  }

  putCheckpoint(thread: string, given: NewCheckpoint, changed: ChannelVersions): Promise<void> {
    return this.#write(thread, async (writer, found) => {
      const isRoot = given.ns === "";
      const state = isRoot ? await onBranchOf(given, found, writer) : found;
      const messages = new Extraction(state.messages);
      const { stored, nodes } = storedForm(state, given, changed, messages);
      const drafts = isRoot
        ? placeMessages(state, stored, nodes, messages)
        : [...messages.drafts.values()];
      writer.write([
        ...drafts,
        ...isRoot ? eventsAfterCheckpoint(state.interrupts, given.id) : [],
        { type: "custom", name: CHECKPOINT, data: stored },
      ]);
    });
  }

  putWrites(thread: string, given: StoredWrites): Promise<void> {
    return this.#write(thread, ({ write, end }, state) => {
      const messages = new Extraction(state.messages);
      const writes = given.writes.map((
        [channel, value],
      ) => [channel, messages.extract(value, false)]);
      // An interrupt or an error in a subgraph is written again for the graph itself.
      const own = given.ns === "" ? given.writes : [];
      const errors = own.filter(([channel]) => channel === ERROR).map(([, error]): Draft => ({
        type: "error",
        message: asText(asFields(error).message),
      }));
      write([
        ...messages.drafts.values(),
        { type: "custom", name: WRITES, data: { ...given, writes } },
        ...errors,
        ...eventsAfterWrites(state.interrupts, own, end.seq),
      ]);
    });
  }

  async #write(
    thread: string,
    work: (writer: Writer, state: ThreadState) => void | Promise<void>,
  ): Promise<void> {
    const { journal, store, entry } = this.handle;
    await journal.locked(async () => {
      if (!journal.exists()) {
        const metadata = thread === entry.id ? undefined : { thread_id: thread };
        await journal.create({ cwd: store.cwd, metadata });
      }
      const writer = journal.writer()!;
      await work(writer, await writer.look(THREAD));
    });
  }
}

/** The checkpoint with only what has changed, and for each channel the nodes of its messages. */
function storedForm(
  state: ThreadState,
  given: NewCheckpoint,
  changed: ChannelVersions,
  messages: Extraction,
): { stored: StoredCheckpoint; nodes: Map<string, string[]> } {
  const parent = state.checkpoints.get(keyOf({ ns: given.ns, id: given.parent ?? "" }));
  const stored: StoredCheckpoint = { ...given, values: {}, kept: [] };
  const nodes = new Map<string, string[]>();
  // The conversation comes first, so that its messages get their numbers in its order.
  const channels = Object.keys(given.values)
    .sort((a, b) => Number(b === CONVERSATION) - Number(a === CONVERSATION));
  for (const channel of channels) {
    const isNew = Object.hasOwn(changed, channel);
    if (!isNew && given.parent === undefined && !isVersionStored(state, given, channel)) continue;
    nodes.set(channel, []);
    const value = messages.extract(given.values[channel], channel !== INPUT, nodes.get(channel));
    if (parent && isSame(value, parent.values[channel])) stored.kept.push(channel);
    else stored.values[channel] = value;
  }
  if (Object.keys(messages.numbered).length > 0) stored.numbered = messages.numbered;
  return { stored, nodes };
}

/** The events that store the new messages and show the conversation. It sets `stored.node`. */
function placeMessages(
  state: ThreadState,
  stored: StoredCheckpoint,
  nodes: ReadonlyMap<string, string[]>,
  { drafts }: Extraction,
): Draft[] {
  const conversation = nodes.get(CONVERSATION)?.map((node) => {
    const draft = drafts.get(node);
    return { node, draft, body: draft ?? state.messages.bodies.get(node)! };
  });
  const { tree } = state;
  const events = conversation
    ? eventsToShow(settled(state, tree.path(), stored.id), conversation)
    : [];
  const end = events.findLast((event) => event.type === "message") ??
    settled(state, tree.branch(), stored.id).at(-1);
  stored.node = end?.id ?? null;
  const placed = new Set(events);
  const input = new Set(nodes.get(INPUT));
  for (const [node, draft] of drafts) {
    if (placed.has(draft)) continue;
    events.push(draft);
    if (conversation && !input.has(node)) events.push({ type: "edited", node, content: null });
  }
  return events;
}

/** A checkpoint that does not follow the last one is time travel, and starts a branch. */
async function onBranchOf(
  { parent }: NewCheckpoint,
  state: ThreadState,
  { write, look }: Writer,
): Promise<ThreadState> {
  if (parent === state.shown) return state;
  const node = state.checkpoints.get(keyOf({ ns: "", id: parent ?? "" }))?.node ?? null;
  if (state.tree.find(node) === undefined) return state;
  write([{ type: "fork", node }]);
  return await look(THREAD);
}

/** Without the messages of later steps, whose writes may arrive before this checkpoint does. */
function settled({ storedWith }: ThreadState, nodes: Node[], checkpoint: string): Node[] {
  const last = nodes.findLastIndex(({ id }) => (storedWith.get(id) ?? "") < checkpoint);
  return nodes.slice(0, last + 1);
}

/** A copy of a thread's first checkpoint has no parent, and calls none of its channels new. */
function isVersionStored(state: ThreadState, given: NewCheckpoint, channel: string): boolean {
  const versionIn = (checkpoint: Fields): unknown => asFields(checkpoint.channel_versions)[channel];
  return [...state.checkpoints.values()].some(({ ns, values, checkpoint }) =>
    ns === given.ns && Object.hasOwn(values, channel) &&
    versionIn(checkpoint) === versionIn(given.checkpoint)
  );
}
