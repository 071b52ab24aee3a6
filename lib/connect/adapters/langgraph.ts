/**
 * A checkpointer for LangGraph that keeps each thread as a logbook session.
 *
 * @module
 */
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  BaseCheckpointSaver,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  getCheckpointId,
  type PendingWrite,
} from "@langchain/langgraph-checkpoint";
import { InputError, NotFoundError } from "../../base/errors.ts";
import { asFields } from "../../base/json.ts";
import { compare, quote } from "../../base/text.ts";
import { OWN, ownLogs } from "../../sources/logbook.ts";
import type { LogbookOptions } from "../../store/options.ts";
import { Store } from "../../store/store.ts";
import { answersIn } from "./langgraph/interrupts.ts";
import { sessionIdOf, Thread } from "./langgraph/thread.ts";
import { keyOf, type StoredWrites } from "./langgraph/thread_fold.ts";
import { configOf, type Found, tupleOf } from "./langgraph/tuples.ts";
import { Copier, isSame, mapFields } from "./langgraph/values.ts";

/** So many threads stay in memory, where a step reads only what is new in their logs. */
const OPEN_THREADS = 64;

/**
 * Keeps LangGraph's threads in logbook, with each message stored once, as a message.
 *
 * @example
 * ```ts ignore
 * const graph = builder.compile({ checkpointer: new LogbookSaver() });
 * await graph.invoke({ messages: "Fix the cart total" }, { configurable: { thread_id: "cart" } });
 * ```
 */
export class LogbookSaver extends BaseCheckpointSaver {
  readonly #store: Store;
  /** By session, the one that was last used last. */
  readonly #threads = new Map<string, Thread>();

  /** Takes the options of `openLogbook`. A thread's first write creates its session. */
  constructor(options: LogbookOptions = {}) {
    super();
    this.#store = new Store(options);
  }

  /**
   * The id that logbook's commands know a thread by. It is the thread's own if that is a valid one
   * in lower case, and else has a hash.
   */
  sessionId(threadId: string): string {
    return sessionIdOf(checkThreadId(threadId));
  }

  /**
   * What people have answered to the thread's interrupts, for `new Command({ resume })`. They are
   * texts by the interrupt's id. Once the graph is resumed, an answer is refused.
   */
  async answers(threadId: string): Promise<Record<string, string> | undefined> {
    const state = await this.#open(this.sessionId(threadId)).read();
    return state && answersIn(state.interrupts);
  }

  /** The checkpoint that `config` names, or else the latest of its thread and namespace. */
  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const { thread_id, checkpoint_ns: ns = "" } = config.configurable ?? {};
    if (thread_id === undefined) return undefined;
    const session = this.sessionId(thread_id);
    const state = await this.#open(session).read();
    const id = getCheckpointId(config);
    const stored = id ? state?.checkpoints.get(keyOf({ ns, id })) : state?.latest.get(ns);
    if (!state || !stored) return undefined;
    return await tupleOf({ thread: thread_id, session, state, stored }, this.serde);
  }

  /** The checkpoints that match, newest first. With no `thread_id`, it reads every session. */
  async *list(
    config: RunnableConfig,
    { limit = Infinity, before, filter = {} }: CheckpointListOptions = {},
  ): AsyncGenerator<CheckpointTuple> {
    const { thread_id, checkpoint_ns, checkpoint_id } = config.configurable ?? {};
    const copier = new Copier(this.serde);
    const wanted = Object.entries(filter).filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, copier.copy(value)] as const);
    await copier.done();
    const beforeId = before && getCheckpointId(before);
    const sessions = thread_id !== undefined ? [this.sessionId(thread_id)] : this.#sessionIds();
    const found: Found[] = [];
    for (const session of sessions) {
      const thread = thread_id === undefined
        ? new Thread(this.#store, session)
        : this.#open(session);
      const state = await thread.read();
      if (!state) continue;
      const name = thread_id ?? state.thread ?? session;
      for (const stored of state.checkpoints.values()) {
        const isMatch = (checkpoint_ns === undefined || stored.ns === checkpoint_ns) &&
          (!checkpoint_id || stored.id === checkpoint_id) && (!beforeId || stored.id < beforeId) &&
          wanted.every(([key, value]) => isSame(asFields(stored.metadata)[key], value));
        if (isMatch) found.push({ thread: name, session, state, stored });
      }
    }
    found.sort((a, b) => compare(b.stored.id, a.stored.id));
    for (const one of found.slice(0, Math.max(0, limit))) yield await tupleOf(one, this.serde);
  }

  /** Stores a checkpoint: the channels that have changed, and the messages that are new. */
  async put(
    config: RunnableConfig,
    { id, channel_values, ...checkpoint }: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: ChannelVersions,
  ): Promise<RunnableConfig> {
    const { thread_id, checkpoint_ns: ns = "", checkpoint_id: parent } = config.configurable ?? {};
    const copier = new Copier(this.serde);
    const given = {
      ns,
      id,
      parent: parent || undefined,
      checkpoint: mapFields(checkpoint, (value) => copier.copy(value)),
      metadata: copier.copy(metadata),
      values: mapFields(channel_values, (value, channel) => copier.copy(value, channel)),
    };
    await this.#write(
      thread_id,
      copier,
      (thread, name) => thread.putCheckpoint(name, given, newVersions),
    );
    return configOf(thread_id, given);
  }

  /** Stores what a task wrote. An interrupt among that becomes a question in the inbox. */
  async putWrites(
    config: RunnableConfig,
    writes: PendingWrite[],
    taskId: string,
    taskPath?: string,
  ): Promise<void> {
    const { thread_id, checkpoint_ns: ns = "", checkpoint_id: id } = config.configurable ?? {};
    if (!id) {
      throw new InputError("Cannot store the writes: give configurable.checkpoint_id as well");
    }
    const copier = new Copier(this.serde);
    const given: StoredWrites = {
      ns,
      id,
      task: taskId,
      path: taskPath || undefined,
      writes: writes.map(([channel, value]) => [channel, copier.copy(value, channel)]),
    };
    await this.#write(thread_id, copier, (thread, name) => thread.putWrites(name, given));
  }

  /** Removes the thread's session, as `session rm --force` does. */
  async deleteThread(threadId: string): Promise<void> {
    const session = this.sessionId(threadId);
    const thread = this.#open(session);
    await thread.inTurn(async () => {
      if (!thread.handle.journal.exists()) return;
      const { removeSession } = await import("../../history/upkeep/remove.ts");
      await removeSession(thread.handle, true).catch((error) => {
        // Another process has just removed it.
        if (!(error instanceof NotFoundError)) throw error;
      });
    });
    this.#threads.delete(session);
  }

  #write(
    threadId: string,
    copier: Copier,
    work: (thread: Thread, name: string) => Promise<void>,
  ): Promise<void> {
    const thread = this.#open(this.sessionId(threadId));
    return thread.inTurn(async () => {
      await copier.done();
      await work(thread, `${threadId}`);
    });
  }

  #open(session: string): Thread {
    const thread = this.#threads.get(session) ?? new Thread(this.#store, session);
    this.#threads.delete(session);
    this.#threads.set(session, thread);
    if (this.#threads.size > OPEN_THREADS) this.#threads.delete(this.#threads.keys().next().value!);
    return thread;
  }

  #sessionIds(): string[] {
    return ownLogs(this.#store.dir, this.#store).filter(({ about }) => about === OWN)
      .map(({ id }) => id);
  }
}

function checkThreadId(id: unknown): string {
  if (typeof id === "string" || typeof id === "number") return `${id}`;
  throw new InputError(
    `Cannot use ${quote(id)} as a thread's id: give a text as configurable.thread_id`,
  );
}
