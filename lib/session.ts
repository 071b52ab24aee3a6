import { checkOptions } from "./base/options.ts";
import { WAIT_OPTIONS, waitFor, type WaitOptions } from "./base/wait.ts";
import type { Destination, OpenOptions } from "./connect/open/open.ts";
import { OPEN_OPTIONS } from "./connect/open/options.ts";
import type { Format } from "./events/formats/names.ts";
import type { NewEvent, NewMessage } from "./events/input.ts";
import type { Node } from "./events/tree.ts";
import type { Block, Details, Ending, Event, PlanningStatus, Role } from "./events/types.ts";
import type { Decision, PermissionRequest } from "./events/permissions.ts";
import { askPermission } from "./plans/ask_permission.ts";
import { Plan } from "./plans/plan.ts";
import { iterate, type Planning, setPlanningStatus, showPlanning } from "./plans/planning.ts";
import {
  acknowledge,
  answer,
  ANSWER_OPTIONS,
  type AnswerOptions,
  ask,
  type AskOptions,
  findAnswer,
  waitForAnswer,
} from "./plans/questions.ts";
import { type Cursor, type Followed, followLog } from "./progress/follow.ts";
import type { Changes } from "./progress/git/diff.ts";
import { dismiss } from "./progress/inbox.ts";
import { loggedOf, overviewOf, type Phase } from "./progress/overview.ts";
import { compact, type CompactOptions, type Summarizer } from "./sessions/compact.ts";
import { cloneSession, NEW_SESSION_OPTIONS, type NewSession } from "./sessions/create.ts";
import { DETAIL_OPTIONS, setDetails } from "./sessions/details.ts";
import type { NumberedEvent } from "./sessions/event_reader.ts";
import type { SessionInfo } from "./sessions/info.ts";
import { addPrompt, type Next, nextStep } from "./sessions/loop.ts";
import { NativeSession } from "./sessions/native.ts";
import {
  activePath,
  allNodes,
  endOfPath,
  EVENTS,
  lazyPath,
  type TreeNode,
} from "./sessions/nodes.ts";
import { endSession } from "./sessions/owner.ts";
import { send, type Sent, take, type Taken } from "./sessions/queue.ts";
import { recordLines, type RecordLinesOptions } from "./sessions/record_lines.ts";
import { subscribe, type SubscribeOptions } from "./sessions/subscribe.ts";
import { runTurn } from "./sessions/turn.ts";
import { type AppendOptions, branchAt, recordEvents } from "./sessions/write.ts";
import { OWN } from "./sources/logbook.ts";
import { pathOf, refuseOtherMachine } from "./store/entry.ts";
import type { Handle } from "./store/handle.ts";
import type { ExportOptions } from "./transcripts/export.ts";
import type { SaveOptions } from "./transcripts/save.ts";
import type { Conversation, ReadOptions } from "./transcripts/turns.ts";

/**
 * One session, from any source. Every call sees the files as they are then, and a write is on
 * disk when it returns. Calls that would change another tool's conversation throw `ConflictError`.
 */
export class Session {
  /** It is unique together with {@linkcode origin} and {@linkcode source}. */
  readonly id: string;
  /** `local`, or the root that it was read from. */
  readonly origin: string;
  /** `logbook`, or the tool whose log this is. */
  readonly source: string;
  /** The session's plan, whether or not one is written yet. */
  readonly plan: Plan;
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    this.#handle = handle;
    this.id = handle.entry.id;
    this.origin = handle.entry.origin;
    this.source = handle.entry.source;
    this.plan = new Plan(handle);
  }

  /** The file that holds the conversation. */
  get path(): string {
    return pathOf(this.#handle.entry);
  }

  /**
   * Adds a message under the active node, and gives its id. With `ifActive`, it throws
   * `active_moved` unless that node is active, or with `null` the root; the error's `subject` is
   * the node that is. A repeat by `key` succeeds whatever is active, and warns if its content
   * differs. A key of another kind of write is a conflict.
   */
  async append(
    message: NewMessage,
    options: AppendOptions & { key?: string } = {},
  ): Promise<string> {
    checkOptions("append", options, ["ifActive", "key"]);
    const events = [{ ...message, type: "message", key: options.key ?? message?.key }];
    const [id] = await recordEvents(this.#handle, events, () => "the message", options);
    return id!;
  }

  /**
   * Adds a message from the user, and gives its id. The latest prompt is not stored again if the
   * work on it was broken off: its turn is unfinished, or its owner went without calling `end`. Any
   * other prompt is stored, so "continue" counts each time.
   */
  prompt(content: NewMessage["content"]): Promise<string> {
    return addPrompt(this.#handle, content);
  }

  /** What an agent's loop has to do now: run these calls, call the model, or stop. */
  next(): Promise<Next> {
    return nextStep(this.#handle);
  }

  /** The conversation in a provider's own format, to append to and to make requests from. */
  as<F extends Format>(format: F): NativeSession<F> {
    return new NativeSession(this.#handle, format);
  }

  /** Stores events with one sync, or none of them if one is bad. Gives each message's node id. */
  async record(
    events: readonly NewEvent[],
    options: AppendOptions = {},
  ): Promise<(string | null)[]> {
    checkOptions("record", options, ["ifActive"]);
    return await recordEvents(this.#handle, events, (index) => `event ${index + 1}`, options);
  }

  /** Records JSON Lines as they arrive, up to the first bad line. Gives how many events it stored. */
  async recordLines(
    bytes: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    options: RecordLinesOptions = {},
  ): Promise<number> {
    checkOptions("recordLines", options, ["format", "onAck"]);
    return await recordLines(this.#handle, bytes, options);
  }

  /**
   * Runs `work` while no other turn of this session runs, in any process. The options limit the
   * wait for that. A turn that starts another of the same session would wait for itself. A killed
   * process frees its turn.
   */
  async turn<T>(work: () => T | Promise<T>, options: WaitOptions = {}): Promise<T> {
    checkOptions("turn", options, WAIT_OPTIONS);
    return await runTurn(this.#handle, work, options);
  }

  /** Whether a write with this key is stored, so that the work behind it need not be done again. */
  has(key: string): Promise<boolean> {
    return this.#handle.has(key);
  }

  /** The active path as a model should see it. */
  async messages(): Promise<{ role: Role; content: Block[] }[]> {
    return (await this.nodes()).map(({ role, content }) => ({ role, content }));
  }

  /** The active path, with ids, usage and times. */
  async nodes(): Promise<Node[]> {
    return await activePath(this.#handle);
  }

  /**
   * Like {@linkcode nodes}, for a path of any length: content stays on disk until it is read. Past
   * 4 MiB, that is a temporary file in the store's `cache`.
   */
  lazyNodes(): Promise<Iterable<Node>> {
    return lazyPath(this.#handle);
  }

  /** The last nodes of the active path. The content of the others stays on disk. */
  lastNodes(count: number): Promise<Node[]> {
    return endOfPath(this.#handle, count);
  }

  /** Every node on every branch, each before its children. */
  async tree(): Promise<TreeNode[]> {
    return [...await allNodes(this.#handle, {})];
  }

  /** Like {@linkcode tree}, for a tree of any size: content stays on disk until it is read. */
  lazyTree(): Promise<Iterable<TreeNode>> {
    return allNodes(this.#handle, { lazy: true });
  }

  /** The conversation as a person reads it: a whole branch in turns, each call with its result. */
  async read(options: ReadOptions = {}): Promise<Conversation> {
    checkOptions("read", options, ["at"]);
    const { conversationOf } = await import("./transcripts/turns.ts");
    const { skeletonOf } = await import("./transcripts/skeleton.ts");
    const { tree, ...about } = await skeletonOf(this.#handle);
    return conversationOf(tree, options, about);
  }

  /** The events that the conversation's log decodes to. */
  events(): Promise<Event[]> {
    return this.#handle.read(EVENTS);
  }

  /**
   * Yields the events after `after`, and then each new one, until the signal aborts or the session
   * is removed. To go on later with no gap and no repeat, pass the last `seq` as `after`.
   */
  subscribe(options: SubscribeOptions = {}): AsyncGenerator<NumberedEvent> {
    checkOptions("subscribe", options, ["after", "follow", "signal"]);
    return subscribe(this.#handle, options);
  }

  /** Details, files read, subagents, usage and cost. */
  async info(): Promise<SessionInfo> {
    const info = await (await import("./sessions/info.ts")).sessionInfo(this.#handle);
    const { costOf } = await import("./history/usage/costs.ts");
    const { cost_usd, estimated_usd } = await costOf(this.#handle);
    return { ...info, cost_usd, estimated_usd };
  }

  /** Changes the details that are given. */
  async set(details: Details): Promise<void> {
    checkOptions("set", details, DETAIL_OPTIONS);
    return await setDetails(this.#handle, details);
  }

  /** Makes a node active, or with `null` the root, so that the next message starts a branch. */
  fork(node: string | null): Promise<void> {
    return branchAt(this.#handle, node);
  }

  /** A new logbook session with this one's active path. Its usage starts at zero. */
  async clone(options: Omit<NewSession, "resume"> = {}): Promise<Session> {
    checkOptions("clone", options, [...NEW_SESSION_OPTIONS, "own"]);
    return new Session(await cloneSession(this.#handle, options));
  }

  /**
   * Puts a summary in place of the older messages on the active path, even inside one turn. They
   * stay in the tree, and the leading system messages stay on the path. Gives the summary's id, or
   * `null` if there was nothing new to summarise. The summary is an `assistant` message in
   * `messages()`, and a `user` message in a provider's request.
   */
  async compact(summarize: Summarizer, options: CompactOptions = {}): Promise<string | null> {
    checkOptions("compact", options, ["keepTokens", "before", "instructions", "signal"]);
    return await compact(this.#handle, summarize, options);
  }

  /**
   * Queues a message for the agent. Another tool's live agent gets it now, as its next prompt. The
   * result may then have a `note` to show.
   */
  async send(text: string, options: { key?: string } = {}): Promise<Sent> {
    checkOptions("send", options, ["key"]);
    if (this.source === OWN) return await send(this.#handle, text, options.key);
    return (await import("./connect/send/send.ts")).sendToAgent(this.#handle, text, options.key);
  }

  /**
   * Moves the oldest queued message into the conversation. No two takers get the same one. While a
   * tool call waits for its result, nothing is taken.
   */
  async take(options: { key?: string } = {}): Promise<Taken | undefined> {
    checkOptions("take", options, ["key"]);
    return await take(this.#handle, options.key);
  }

  /** Ends the session, and frees it if this process owns it. A later message reopens it. */
  end(as: Ending = "closed"): Promise<void> {
    return endSession(this.#handle, as);
  }

  /**
   * Deletes logbook's own files for the session, which has to have been found by its whole id, and
   * for its subagents. It needs `force` if one is pinned, running, waiting or archived, or has a
   * conflict copy.
   */
  async remove(options: { force?: boolean } = {}): Promise<void> {
    checkOptions("remove", options, ["force"]);
    const { removeSession } = await import("./history/upkeep/remove.ts");
    await removeSession(this.#handle, options.force ?? false);
  }

  /** The progress and the lines since `cursor`, or since the start. Only what is new is read. */
  async follow(cursor?: Cursor): Promise<Followed> {
    const { log, companion } = await this.#handle.refresh();
    const followed = await followLog((log ?? companion)!, cursor, this.#handle.store.warn);
    if (!followed) throw this.#handle.journal.gone();
    return followed;
  }

  /**
   * Waits until no turn is in flight, and gives the phase. That is `open` between turns, `waiting`
   * while something needs a person, `lost` if the owner died in a turn, or how the session ended.
   */
  async waitUntilIdle(options: WaitOptions = {}): Promise<Phase> {
    checkOptions("waitUntilIdle", options, WAIT_OPTIONS);
    return await waitFor("the session to be idle", options, async () => {
      const { phase } = await overviewOf(this.#handle);
      return phase === "running" ? undefined : phase;
    });
  }

  /** What {@linkcode open} would do. It changes nothing. */
  async howToOpen(options: OpenOptions = {}): Promise<Destination> {
    checkOptions("howToOpen", options, OPEN_OPTIONS);
    return (await import("./connect/open/open.ts")).howToOpen(this.#handle, options);
  }

  /**
   * Goes to the tmux pane of the live agent, or else resumes the session in its own directory, on
   * this process's terminal. Gives the exit code of tmux or of the tool, once that has ended.
   */
  async open(options: OpenOptions = {}): Promise<number> {
    checkOptions("open", options, OPEN_OPTIONS);
    return (await import("./connect/open/open.ts")).open(this.#handle, options);
  }

  /** What has changed in its working tree since the branch began: commits, edits and new files. */
  async changes(): Promise<Changes> {
    refuseOtherMachine(this.#handle.entry, "show the changes of");
    const { cwd = "", base } = (await loggedOf(this.#handle)).details;
    return (await import("./progress/git/diff.ts")).changesIn(cwd, this.#handle.store.env, base);
  }

  /**
   * Sends SIGTERM to the agent's process, if it is known and runs no other session. Gives the pid.
   * A turn that this cuts short is `canceled`, and raises no alert. It refuses if a daemon would go
   * on with the turn.
   */
  async stop(): Promise<number> {
    return (await import("./connect/stop.ts")).stop(this.#handle);
  }

  /** Puts a question in the inbox, and gives its id. It takes one answer. */
  async ask(text: string, options: AskOptions = {}): Promise<string> {
    checkOptions("ask", options, ["id", "resume", "choices"]);
    return await ask(this.#handle, text, options);
  }

  /**
   * Answers a question, which need not be named if only one is open. Gives its id. A permission has
   * to be named: `allow` allows its call once, and any other text denies it for that reason.
   */
  async answer(text: string, options: AnswerOptions = {}): Promise<string> {
    checkOptions("answer", options, ANSWER_OPTIONS);
    return await answer(this.#handle, text, options);
  }

  /**
   * Puts a call in the inbox, and waits for a person's decision. It is safe to repeat. The `id`
   * names the call, so another call with that id is a conflict.
   */
  async askPermission(request: PermissionRequest, options: WaitOptions = {}): Promise<Decision> {
    checkOptions("askPermission", options, WAIT_OPTIONS);
    return await askPermission(this.#handle, request, options);
  }

  /** The answer to a question, if it has one. */
  findAnswer(id: string): Promise<string | undefined> {
    return findAnswer(this.#handle, id);
  }

  /** Waits for the answer to a question. After a timeout the question is still open. */
  async waitForAnswer(id: string, options: WaitOptions = {}): Promise<string> {
    checkOptions("waitForAnswer", options, WAIT_OPTIONS);
    return await waitForAnswer(this.#handle, id, options);
  }

  /** Notes that the agent has had an answer, so that `resume` no longer takes its question up. */
  acknowledge(id: string): Promise<void> {
    return acknowledge(this.#handle, id);
  }

  /** Withdraws the session's open questions and plan. Whoever waits for them gets `dismissed`. */
  dismiss(): Promise<void> {
    return dismiss(this.#handle);
  }

  /** The goal, the status, and the questions and answers so far. */
  planning(): Promise<Planning> {
    return showPlanning(this.#handle);
  }

  /** Sets the planning status, which holds until the next question or answer. */
  setPlanningStatus(status: PlanningStatus): Promise<void> {
    return setPlanningStatus(this.#handle, status);
  }

  /** Counts one more iteration, and gives the count. */
  iterate(): Promise<number> {
    return iterate(this.#handle);
  }

  /** Saves a transcript in the project and gives its path, or throws `NoProjectError`. */
  async saveTranscript(options: SaveOptions = {}): Promise<string> {
    checkOptions("saveTranscript", options, ["agentsDir", "redact"]);
    return (await import("./transcripts/save.ts")).saveSessionTranscript(this.#handle, options);
  }

  /** The session as Markdown, one HTML page or ATIF JSON, in pieces to join or write in order. */
  async export(options: ExportOptions = {}): Promise<Iterable<string>> {
    checkOptions("export", options, ["format", "redact"]);
    return (await import("./transcripts/export.ts")).exportSession(this.#handle, options);
  }
}
