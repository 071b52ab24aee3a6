import { resolve } from "@std/path";
import { LogbookError } from "./base/errors.ts";
import { idShortener, isChosenId } from "./base/ids.ts";
import { once } from "./base/memoized.ts";
import { checkOptions } from "./base/options.ts";
import { WAIT_OPTIONS } from "./base/wait.ts";
import type { HookOptions } from "./connect/hooks/hook.ts";
import type { Statusline } from "./connect/hooks/statusline.ts";
import type { Toolset, ToolsetOptions } from "./connect/mcp/types.ts";
import type { Round } from "./connect/remote/round.ts";
import type { SshMachine } from "./connect/remote/ssh_machine.ts";
import type { ReachedPlan, ReachedSession } from "./connect/remote/types.ts";
import type { RunOptions, RunResult } from "./connect/run.ts";
import type {
  SetupChange,
  SetupOptions,
  SetupStep,
  SetupTool,
  ToolSetup,
  WriteSetupOptions,
} from "./connect/setup/types.ts";
import type { BlameRow } from "./history/blame/blame.ts";
import type { HistoryOptions, ListedSession } from "./history/digest.ts";
import type { RecallHit, RecallOptions } from "./history/recall/recall.ts";
import type { SearchHit, SearchOptions } from "./history/search/search.ts";
import type { ArchiveReport } from "./history/upkeep/archive.ts";
import type { CheckReport } from "./history/upkeep/check.ts";
import type { SweepOptions } from "./history/upkeep/policy.ts";
import type { SweepReport } from "./history/upkeep/sweep.ts";
import type { UsageGaps } from "./history/usage/gaps.ts";
import type { UsageOptions, UsageReport } from "./history/usage/report.ts";
import type { ReplyRow } from "./history/usage/rows.ts";
import type { UsageSpan } from "./history/usage/scope.ts";
import type { Plan } from "./plans/plan.ts";
import type { InboxItem } from "./progress/inbox.ts";
import type { MonitorOptions, Snapshot } from "./progress/monitor.ts";
import type { StatusCounts, StatusOptions, StatusRow } from "./progress/status.ts";
import type { TailLine, TailOptions } from "./progress/tail.ts";
import type { Session } from "./session.ts";
import type { NewSession } from "./sessions/create.ts";
import type { ListOptions } from "./sessions/list.ts";
import { findEntries } from "./store/catalog.ts";
import type { Handle } from "./store/handle.ts";
import { parseName, type Precision } from "./store/names.ts";
import type { LogbookOptions } from "./store/options.ts";
import { Store } from "./store/store.ts";
import type { TranscriptSummary } from "./transcripts/read.ts";

// Every command loads this file, so it loads the rest on use. These are kept, since an `import()`
// can take longer than the call that needs it.
const loadCreate = once(() => import("./sessions/create.ts"));
const loadLists = once(() => import("./connect/remote/lists.ts"));
const loadLocate = once(() => import("./sessions/locate.ts"));
const loadPlan = once(() => import("./plans/plan.ts"));
const loadRound = once(() => import("./connect/remote/round.ts"));
const loadSession = once(() => import("./session.ts"));

const LIST_OPTIONS = [
  "cwd",
  "repo",
  "metadata",
  "skipEmpty",
  "skipSubagents",
  "changed",
  "limit",
  "after",
  "since",
  "until",
  "long",
] as const;
const STATUS_OPTIONS = ["names", "all", "cwd", "repo"] as const;
const TAIL_OPTIONS = ["names", "count", "kinds", "since"] as const;
const TOOLSET_OPTIONS = ["recall", "allProjects", "waitMs", "onPlan"] as const;
const SEARCH_OPTIONS = [
  "ignoreCase",
  "regex",
  "words",
  "role",
  "since",
  "limit",
  "bySession",
  "cwd",
  "repo",
] as const;

/**
 * Opens a store. Nothing is created until the first write, and nothing needs closing.
 *
 * @example
 * ```ts
 * const logbook = openLogbook({ dir: "./store", from: ["logbook"] });
 * const session = await logbook.create({ agent: "builder" });
 * await session.append({ role: "user", content: "Fix the cart total" });
 * console.log(await logbook.status());
 * ```
 */
export function openLogbook(options: LogbookOptions = {}): Logbook {
  return new Logbook(new Store(options));
}

/**
 * A store, and the sessions of every source that it reads. In a scope, the calls that are about
 * this machine, such as `hook`, `archive` and `writeSetup`, are refused.
 */
export class Logbook {
  readonly #store: Store;
  /** Kept for callers that shorten a few ids at a time, as they print them. */
  #shortener?: { seen: readonly string[]; ids: Set<string>; shorten: (id: string) => string };
  /** Kept, so that calls which overlap share a connection. */
  #sshMachines?: Promise<SshMachine[]>;

  /** @internal */
  constructor(store: Store) {
    this.#store = store;
  }

  /** The store's folder, or in a scope the scope's. */
  get dir(): string {
    return this.#store.dir;
  }

  /** Where sessions are looked for. */
  sources(): { kind: string; root: string }[] {
    return this.#store.places().filter(({ archived }) => !archived).map(({ source, root }) => ({
      kind: source.kind,
      root,
    }));
  }

  /**
   * Creates a session. An id that is in use, in any letter case, is a conflict without `resume`.
   */
  async create(options: NewSession = {}): Promise<Session> {
    const { createSession, NEW_SESSION_OPTIONS } = await loadCreate();
    checkOptions("create", options, [...NEW_SESSION_OPTIONS, "resume", "own"]);
    return await sessionOf(await createSession(this.#store, options));
  }

  /** Creates a session with a goal and an `artifacts` folder. */
  async startPlanning(
    prompt: string,
    options: Omit<NewSession, "resume"> & { config?: string } = {},
  ): Promise<Session> {
    const { NEW_SESSION_OPTIONS } = await loadCreate();
    const { startPlanning } = await import("./plans/planning.ts");
    checkOptions("startPlanning", options, [...NEW_SESSION_OPTIONS, "own", "config"]);
    return await sessionOf(await startPlanning(this.#store, prompt, options));
  }

  /**
   * Finds a session by `[ORIGIN/][KIND:]id`, the start of a random id, or `.` for the caller's. A
   * start needs 8 characters. The precision `read` allows any unique start, and `whole` allows
   * none.
   */
  async session(name: string, precision: Precision = "write"): Promise<Session> {
    return await sessionOf(await this.#locate(name, precision));
  }

  /** The plan of a session that need not exist yet: writing the plan creates it. */
  async plan(name: string, precision: Precision = "write"): Promise<Plan> {
    const { Plan } = await loadPlan();
    return new Plan(await this.#locate(name, precision, true));
  }

  /**
   * Like {@linkcode session}, but looks on the `ssh` origins too if the session is not here. What
   * it gives can be read, answered and opened, and not written to.
   */
  reach(name: string, precision: Precision = "write"): Promise<ReachedSession> {
    return this.#reach(name, precision, false);
  }

  /** Like {@linkcode plan}, but on any machine, and only to read and to decide on. */
  async reachPlan(name: string, precision: Precision = "write"): Promise<ReachedPlan> {
    return (await this.#reach(name, precision, true)).plan;
  }

  /**
   * Sessions, newest first. `cwd` keeps those of one directory, and `repo` those of its whole
   * repository. With `long`, each has its `digest`.
   */
  async list(options: HistoryOptions = {}): Promise<ListedSession[]> {
    checkOptions("list", options, LIST_OPTIONS);
    return await (await loadLists()).list(await this.#round(options), options);
  }

  /**
   * Gives ids at their shortest, 8 characters or more, that mean no other session. An id that
   * someone chose stays whole. The other sessions are those that the latest listing call saw.
   */
  async shortIds(ids: Iterable<string>): Promise<Map<string, string>> {
    if (!this.#store.seenIds) await findEntries(this.#store);
    const own = [...ids];
    const known = [...own, ...this.#store.remoteIds];
    const seen = this.#store.seenIds!;
    if (this.#shortener?.seen !== seen || !known.every((id) => this.#shortener!.ids.has(id))) {
      const all = new Set(known.concat(seen));
      this.#shortener = { seen, ids: all, shorten: idShortener(all) };
    }
    const { shorten } = this.#shortener;
    return new Map(own.map((id) => [id, isChosenId(id) ? id : shorten(id)]));
  }

  /** A row for each session: those that need a person first, then by last activity. */
  async status(options: StatusOptions = {}): Promise<StatusRow[]> {
    checkOptions("status", options, STATUS_OPTIONS);
    return await (await loadLists()).status(await this.#round(options), options);
  }

  /** How many of those rows are waiting and running. It costs far less than the rows. */
  async counts(options: StatusOptions = {}): Promise<StatusCounts> {
    checkOptions("counts", options, STATUS_OPTIONS);
    return await (await loadLists()).counts(await this.#round(options), options);
  }

  /** Yields the rows of {@linkcode status}, and again whenever they change. */
  async *watch(
    options: StatusOptions & { signal?: AbortSignal } = {},
  ): AsyncGenerator<StatusRow[]> {
    checkOptions("watch", options, [...STATUS_OPTIONS, "signal"]);
    yield* (await import("./connect/remote/live.ts")).watch(await this.#round(options), options);
  }

  /**
   * Yields what a live view needs, and again at each change: the rows of {@linkcode status}, and an
   * alert for each session that has begun to wait, finished, failed or died since the last time.
   * The first snapshot comes at once. Usage and the counts from git arrive a moment after their
   * row.
   */
  async *monitor(options: MonitorOptions = {}): AsyncGenerator<Snapshot> {
    checkOptions("monitor", options, [...STATUS_OPTIONS, "signal", "usage"]);
    const { monitor } = await import("./connect/remote/live.ts");
    yield* monitor(await this.#round(options), options, "soon");
  }

  /** The last lines of all sessions, merged by time. */
  async tail(options: TailOptions = {}): Promise<TailLine[]> {
    checkOptions("tail", options, TAIL_OPTIONS);
    return await (await loadLists()).tail(await this.#round(), options);
  }

  /** Yields the lines of {@linkcode tail}, and then each batch of new ones. */
  async *follow(options: TailOptions & { signal?: AbortSignal } = {}): AsyncGenerator<TailLine[]> {
    checkOptions("follow", options, [...TAIL_OPTIONS, "signal"]);
    yield* (await import("./connect/remote/live.ts")).follow(await this.#round(), options);
  }

  /** All that needs a person, the longest waiting first. */
  async inbox(): Promise<InboxItem[]> {
    return await (await loadLists()).inbox(await this.#round());
  }

  /**
   * Tokens and cost. Every reply counts once, on all branches. `session` covers one session with
   * its subagents. `partial` and `skipped` say what could not be read.
   */
  async usage(options: UsageOptions = {}): Promise<UsageReport> {
    checkOptions("usage", options, ["since", "until", "tz", "by", "session"]);
    const one = options.session === undefined
      ? undefined
      : await this.reach(options.session, "read");
    return (await import("./connect/remote/usage.ts")).usage(await this.#round(), options, one);
  }

  /** A row for each model reply, in no particular order. They are made as they are asked for. */
  async usageRows(span: UsageSpan = {}): Promise<Iterable<ReplyRow> & UsageGaps> {
    checkOptions("usageRows", span, ["since", "until", "tz"]);
    return (await import("./connect/remote/usage.ts")).usageRows(await this.#round(), span);
  }

  /** Takes what Claude Code passes to a status line, keeps its limits, and gives what to show. */
  async statusline(payload: unknown): Promise<Statusline> {
    this.#store.refuseInScope("statusline");
    return (await import("./connect/hooks/statusline.ts")).statusline(this.#store, payload);
  }

  /** The sessions that best fit some words, best first. */
  async recall(words: string, options: RecallOptions = {}): Promise<RecallHit[]> {
    checkOptions("recall", options, ["since", "limit", "cwd", "repo"]);
    const { recall } = await import("./connect/remote/recall.ts");
    return await recall(await this.#round(options), words, options);
  }

  /** Finds a text in what was said, called and returned, newest first. */
  async search(text: string, options: SearchOptions = {}): Promise<SearchHit[]> {
    checkOptions("search", options, SEARCH_OPTIONS);
    const batches: SearchHit[][] = [];
    for await (const batch of this.lazySearch(text, options)) batches.push(batch);
    return batches.flat();
  }

  /**
   * Yields the hits of {@linkcode search} in batches, as they are found. It reads no further once
   * you leave the loop. With `bySession`, each batch is all the hits of one session.
   */
  async *lazySearch(text: string, options: SearchOptions = {}): AsyncGenerator<SearchHit[]> {
    checkOptions("lazySearch", options, SEARCH_OPTIONS);
    yield* (await loadLists()).search(await this.#round(options), text, options);
  }

  /** The sessions that wrote a commit or `FILE[:LINE[-LINE]]`, best first. */
  async blame(target: string): Promise<BlameRow[]> {
    return (await import("./history/blame/blame.ts")).blame(this.#store, target);
  }

  /** The transcripts of the scope or the current project, newest first. Throws outside both. */
  async transcripts(options: { agentsDir?: string } = {}): Promise<TranscriptSummary[]> {
    checkOptions("transcripts", options, ["agentsDir"]);
    const { cwd, warn } = this.#store;
    const { agentsDirFor } = await import("./transcripts/files.ts");
    const folder = options.agentsDir
      ? resolve(cwd, options.agentsDir)
      : agentsDirFor(this.#store, cwd);
    return (await import("./transcripts/read.ts")).listTranscripts(folder, warn);
  }

  /** Removes old plan files and leftovers, and sessions or archived copies only if asked to. */
  async sweep(options: SweepOptions = {}): Promise<SweepReport> {
    checkOptions("sweep", options, ["plansMs", "sessionsMs", "maxBytes", "archivesMs", "dryRun"]);
    return (await import("./history/upkeep/sweep.ts")).sweep(this.#store, options);
  }

  /** Deletes a scope with all that is in it, pinned or not. It is refused without a scope. */
  async remove(): Promise<void> {
    await (await import("./history/upkeep/remove_scope.ts")).removeScope(this.#store);
  }

  /** Copies other tools' new and changed files into the store. */
  async archive(): Promise<ArchiveReport> {
    this.#store.refuseInScope("archive");
    return (await import("./history/upkeep/archive.ts")).archive(this.#store);
  }

  /**
   * Finds the damage in the named sessions. With no names, it checks the store and its set-up. It
   * repairs nothing.
   */
  async check(names: readonly string[] = []): Promise<CheckReport> {
    const handles = await Promise.all(names.map((name) => this.#locate(name, "read")));
    const { check } = await import("./history/upkeep/check.ts");
    if (names.length > 0) return await check(this.#store, handles.map(({ entry }) => entry));
    const report = await check(this.#store);
    report.problems.push(
      ...await (await import("./connect/setup/check.ts")).checkSetup(this.#store),
    );
    return report;
  }

  /** Runs a command as a session, on this process's terminal, and records how it ends. */
  async run(command: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const { NEW_SESSION_OPTIONS } = await loadCreate();
    checkOptions("run", options, [...NEW_SESSION_OPTIONS, "resume", "onStart", "redact"]);
    return (await import("./connect/run.ts")).run(this.#store, command, options);
  }

  /** What to paste, and where, to connect a tool to this store. It changes no file. */
  async setupSteps(tool: SetupTool, options: SetupOptions = {}): Promise<SetupStep[]> {
    this.#store.refuseInScope("setupSteps");
    checkOptions("setupSteps", options, ["command", "system"]);
    return (await import("./connect/setup/setup.ts")).setupSteps(this.#store, tool, options);
  }

  /** Puts logbook's entries into a tool's settings, in the place of any older ones. */
  writeSetup(tool: SetupTool, options?: WriteSetupOptions): Promise<SetupChange[]>;
  /** Does so for every tool that is found, and tries the entries. */
  writeSetup(options?: WriteSetupOptions): Promise<ToolSetup[]>;
  async writeSetup(
    first?: SetupTool | WriteSetupOptions,
    second: WriteSetupOptions = {},
  ): Promise<SetupChange[] | ToolSetup[]> {
    const options = typeof first === "string" ? second : first ?? second;
    this.#store.refuseInScope("writeSetup");
    checkOptions("writeSetup", options, ["command", "system", "dryRun"]);
    return typeof first === "string"
      ? (await import("./connect/setup/setup.ts")).writeSetup(this.#store, first, options)
      : (await import("./connect/setup/every_tool.ts")).writeEverySetup(this.#store, options);
  }

  /** Takes logbook's entries out of a tool's settings. */
  removeSetup(tool: SetupTool, options?: SetupOptions): Promise<SetupChange[]>;
  /** Does so for every tool that is found, and for cron. */
  removeSetup(options?: SetupOptions): Promise<ToolSetup[]>;
  async removeSetup(
    first?: SetupTool | SetupOptions,
    second: SetupOptions = {},
  ): Promise<SetupChange[] | ToolSetup[]> {
    const options = typeof first === "string" ? second : first ?? second;
    this.#store.refuseInScope("removeSetup");
    checkOptions("removeSetup", options, ["command", "system"]);
    return typeof first === "string"
      ? (await import("./connect/setup/setup.ts")).removeSetup(this.#store, first, options)
      : (await import("./connect/setup/every_tool.ts")).removeEverySetup(this.#store, options);
  }

  /** The tools for plans and questions, and in a scope for recall, to give to a host's own model. */
  async toolset(options: ToolsetOptions = {}): Promise<Toolset> {
    checkOptions("toolset", options, TOOLSET_OPTIONS);
    return (await import("./connect/mcp/toolset.ts")).toolsFor(this.#store, options);
  }

  /** Serves the toolset, by default with `recall`, over MCP on stdin and stdout, until the client leaves. */
  async serveMcp(options: ToolsetOptions & { session?: string } = {}): Promise<void> {
    checkOptions("serveMcp", options, [...TOOLSET_OPTIONS, "session"]);
    if (options.session !== undefined) parseName(this.#store, options.session);
    const recall = options.recall ?? true;
    await (await import("./connect/mcp/server.ts")).serveMcp(this.#store, { ...options, recall });
  }

  /** Answers another machine's logbook, from this machine's own sessions, until `input` ends. */
  async serveRemote(
    input: AsyncIterable<Uint8Array>,
    write: (text: string) => void,
  ): Promise<void> {
    this.#store.refuseInScope("serveRemote");
    const { serve } = await import("./connect/remote/serve.ts");
    const { Session } = await loadSession();
    await serve(this.#store, (handle) => new Session(handle), input, write);
  }

  /** Handles one call of a tool's hook, and gives the JSON to print, if any. */
  async hook(
    payload: unknown,
    options: HookOptions = {},
  ): Promise<Record<string, unknown> | undefined> {
    this.#store.refuseInScope("hook");
    checkOptions("hook", options, [
      ...WAIT_OPTIONS,
      "transcripts",
      "redact",
      "nextPrompt",
      "background",
    ]);
    return (await import("./connect/hooks/hook.ts")).handleHook(this.#store, payload, options);
  }

  /** The machines to ask. A path means a place on this one, so then no other is asked. */
  async #round({ cwd, repo, changed }: ListOptions = {}): Promise<Round> {
    const { Round } = await loadRound();
    const store = this.#store;
    if ((cwd ?? repo ?? changed) !== undefined) return new Round(store, []);
    this.#sshMachines ??= Promise.all(
      store.sshOrigins().map(async (origin) => {
        const { SshMachine } = await import("./connect/remote/ssh_machine.ts");
        return new SshMachine(store, origin);
      }),
    );
    return new Round(store, await this.#sshMachines);
  }

  async #locate(name: string, precision: Precision, mayBeNew = false): Promise<Handle> {
    return await (await loadLocate()).locate(this.#store, name, precision, mayBeNew);
  }

  async #reach(name: string, precision: Precision, mayBeNew: boolean): Promise<ReachedSession> {
    const findOverSsh = async (): Promise<ReachedSession | undefined> => {
      const round = await this.#round();
      if (round.others.length === 0) return undefined;
      return (await import("./connect/remote/session.ts")).findSession(round, name, precision);
    };
    let here: Handle;
    try {
      here = await this.#locate(name, precision, mayBeNew);
    } catch (error) {
      const there = mayBeElsewhere(error) && await findOverSsh();
      if (there) return there;
      throw error;
    }
    if (!here.isNew && !here.entry.machine) return await sessionOf(here);
    // A copy in a `home` origin takes no reply, but the session itself may.
    return await findOverSsh() ?? await sessionOf(here);
  }
}

async function sessionOf(handle: Handle): Promise<Session> {
  return new (await loadSession()).Session(handle);
}

function mayBeElsewhere(error: unknown): boolean {
  return error instanceof LogbookError &&
    (error.code === "session_not_found" || error.code === "other_machine");
}
