/**
 * A `Session` for the OpenAI Agents SDK that keeps its history in logbook.
 *
 * @module
 */
import type {
  AgentInputItem,
  RunContext,
  Session,
  SessionHistoryTransactionArgs,
} from "@openai/agents";
import { InputError } from "../../base/errors.ts";
import { checkId, randomId } from "../../base/ids.ts";
import { checkOptions } from "../../base/options.ts";
import { quote } from "../../base/text.ts";
import { WAIT_OPTIONS, type WaitOptions } from "../../base/wait.ts";
import { createSession, NEW_SESSION_OPTIONS, type NewSession } from "../../sessions/create.ts";
import { OWN } from "../../sources/logbook.ts";
import { ownEntry } from "../../store/entry.ts";
import { Handle } from "../../store/handle.ts";
import type { LogbookOptions } from "../../store/options.ts";
import { Store } from "../../store/store.ts";
import { History, messagesFrom, type NewItem } from "./item_history.ts";
import { decideApprovals, noteApprovals, type PausedRun, savedRun } from "./run_approvals.ts";
import { noteEarlierUsage, storeWithUsage } from "./run_usage.ts";

/**
 * The history of one conversation, as a logbook session.
 *
 * @example
 * ```ts ignore
 * const session = new LogbookSession({ id: "cart-fix", model: "gpt-5" });
 * await run(agent, "Fix the cart total", { session });
 * ```
 */
export class LogbookSession implements Session {
  /** Asks the runner for its context, which has the tokens that each reply used. */
  readonly acceptsRunContext = true;
  readonly #store: Store;
  readonly #session: NewSession & { id: string };
  readonly #handle: Handle;
  readonly #history: History;
  #opening: Promise<unknown> | undefined;

  /**
   * The first write creates the session, or resumes the one with this whole id. Name the `model`
   * to get costs, since the SDK does not tell a session which one it used.
   */
  constructor(session: Omit<NewSession, "resume"> = {}, options: LogbookOptions = {}) {
    // It always resumes, but takes all that `create` does.
    checkOptions("LogbookSession", session as NewSession, [
      ...NEW_SESSION_OPTIONS,
      "own",
      "resume",
    ]);
    this.#store = new Store(options);
    this.#session = { ...session, id: checkId(session.id ?? randomId()), resume: true };
    this.#handle = new Handle(this.#store, ownEntry(this.#store, OWN, this.#session.id));
    this.#history = new History(this.#handle);
  }

  /** The id that logbook's commands know the session by. */
  getSessionId(): Promise<string> {
    return Promise.resolve(this.#session.id);
  }

  /** The items on the active path, or the last `limit` of them, oldest first. */
  async getItems(limit?: number, context?: RunContext): Promise<AgentInputItem[]> {
    noteEarlierUsage(context?.usage);
    const items = await this.#history.items() as AgentInputItem[];
    return limit === undefined ? items : items.slice(Math.max(0, items.length - limit));
  }

  /** Stores the items with one sync, or none of them if one is bad. */
  addItems(items: AgentInputItem[], context?: RunContext): Promise<void> {
    return this.#write(items, context, (messages) => this.#history.add(messages));
  }

  /** Takes the last item off the active path. It stays in the session's tree. */
  async popItem(): Promise<AgentInputItem | undefined> {
    const item = await this.#history.pop();
    await noteApprovals(this.#handle, []);
    return item as AgentInputItem | undefined;
  }

  /** Empties the active path. The items stay in the session's tree. */
  async clearSession(): Promise<void> {
    await this.#history.clear();
    await noteApprovals(this.#handle, []);
  }

  /** Starts a new branch with the provider's compaction item and what follows it. */
  replaceHistoryWithCompaction(items: AgentInputItem[], context?: RunContext): Promise<void> {
    return this.#write(items, context, (messages) => this.#history.replace(messages));
  }

  /** Appends items or replaces the last ones, once for each `operationId`. */
  async applyHistoryTransaction(
    { operationId, transaction }: SessionHistoryTransactionArgs,
    context?: RunContext,
  ): Promise<void> {
    const isAppend = transaction?.type === "append_items";
    const suffix = isAppend ? [] : transaction?.expectedSuffix;
    if (typeof operationId !== "string" || !operationId.trim() || !Array.isArray(suffix)) {
      throw new InputError(
        `Cannot apply the transaction ${quote(operationId)}: give an operationId, ` +
          "and either append_items or replace_suffix",
      );
    }
    const items = isAppend ? transaction.items : transaction.replacement;
    await this.#write(
      items,
      context,
      (messages) => this.#history.applyOnce(operationId, { suffix, items, messages }),
    );
  }

  /**
   * Saves the state of a run that has paused, waits until a person has decided on each of its calls
   * in the inbox, and gives the state with those decisions, to run on. It is safe to repeat.
   */
  async decide<State extends PausedRun>(state: State, options: WaitOptions = {}): Promise<State> {
    checkOptions("decide", options, WAIT_OPTIONS);
    await decideApprovals(this.#handle, state, options);
    return state;
  }

  /** What {@linkcode decide} saved, for `RunState.fromString`, unless the run has gone on since. */
  pausedRun(): Promise<string | undefined> {
    return savedRun(this.#handle);
  }

  async #write(
    items: AgentInputItem[],
    context: RunContext | undefined,
    write: (messages: NewItem[]) => Promise<void>,
  ): Promise<void> {
    const messages = messagesFrom(items, this.#session.model);
    this.#opening ??= createSession(this.#store, this.#session).catch((error) => {
      this.#opening = undefined;
      throw error;
    });
    await this.#opening;
    await storeWithUsage(messages, context?.usage, write);
    if (messages.length > 0) await noteApprovals(this.#handle, messages);
  }
}
