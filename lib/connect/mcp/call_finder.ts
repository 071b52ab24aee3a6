/**
 * Some clients do not tell their MCP server which session a call is from. They do log each call
 * before they make it, so the session can be found by its log.
 */
import { NotFoundError } from "../../base/errors.ts";
import { sameFolderAs } from "../../base/host.ts";
import { asFields, type Fields, isSameJson } from "../../base/json.ts";
import { os } from "../../base/platform/mod.ts";
import { sleep } from "../../base/time.ts";
import type { ToolUse } from "../../events/content.ts";
import { openCalls, type Pairing, startPairing, stepPairing } from "../../events/pairing.ts";
import { type Logged, readLogs } from "../../progress/overview.ts";
import { isAlive } from "../../progress/presence/liveness.ts";
import { mayBeLive } from "../../progress/presence/may_be_live.ts";
import { RunningFold } from "../../store/cache/running_fold.ts";
import { findEntries } from "../../store/catalog.ts";
import { Handle } from "../../store/handle.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import type { View } from "../../store/view.ts";

type Call = { tool: string; input: Fields };
type LoggedCalls = Pairing<ToolUse & { time: string }>;
/** A logged call that may be the one being served. `key` tells it from every other. */
type Match = { session: string; key: string };

const ATTEMPTS = 10;
const PAUSE_MS = 100;
// opencode dates a reply from before it starts its servers.
const SLACK_MS = 10_000;

const LOGGED_CALLS: View<LoggedCalls> = {
  depth: "full",
  start: startPairing,
  step(calls, event) {
    if (event.type === "message") {
      stepPairing(calls, event, (call) => ({ ...call, time: event.time }));
    }
  },
};

/** Finds the session whose log has a call open. Where several could be meant, it picks none. */
export class CallFinder {
  /** An open call from before this server began was left by an agent that was killed. */
  readonly #since = Date.now() - performance.now() - SLACK_MS;
  readonly #folds = new Map<string, RunningFold<LoggedCalls>>();
  readonly #served: Match[] = [];
  #hasGivenUp = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly store: Store) {}

  /** Gives nothing, now and from then on, if the first call's session cannot be found. */
  find(source: string, call: Call): Promise<string | undefined> {
    // One at a time, so that two calls cannot both take the same record of a log.
    const found = this.#queue.then(() => this.#find(source, call));
    this.#queue = found.catch(() => {});
    return found;
  }

  async #find(source: string, call: Call): Promise<string | undefined> {
    if (this.#hasGivenUp) return undefined;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const all = await this.#matches(source, call);
      // A session that this server has served before is the likelier caller.
      const familiar = all.filter(({ session }) =>
        this.#served.some((it) => it.session === session)
      );
      const [match, ...others] = familiar.length > 0 ? familiar : all;
      if (match && others.every(({ session }) => session === match.session)) {
        this.#served.push(match);
        return match.session;
      }
      await sleep(PAUSE_MS);
    }
    // A plan that is written in one session has to be marked ready in that one.
    if (this.#served.length > 0) {
      throw new NotFoundError(`Cannot tell which session called ${call.tool}: call it again`);
    }
    this.#hasGivenUp = true;
  }

  async #matches(source: string, call: Call): Promise<Match[]> {
    const matches: Match[] = [];
    for (const { entry } of await this.#candidates(source)) {
      const fold = this.#folds.get(entry.id) ?? new RunningFold(LOGGED_CALLS, this.store.cache);
      this.#folds.set(entry.id, fold);
      const calls = await new Handle(this.store, entry).readConversation(fold);
      for (const logged of openCalls(calls)) {
        const key = `${entry.id} ${logged.time} ${logged.id}`;
        const isNew = Date.parse(logged.time) >= this.#since &&
          !this.#served.some((it) => it.key === key);
        if (isNew && isSameCall(logged, call)) matches.push({ session: entry.id, key });
      }
    }
    return matches;
  }

  /** The sessions that have been active in this directory, and that no other server serves. */
  async #candidates(source: string): Promise<Logged[]> {
    const { store } = this;
    const isHere = sameFolderAs(store.cwd);
    const entries = (await findEntries(store, { source })).filter(({ origin }) => origin === LOCAL);
    const candidates: Logged[] = [];
    for (const overview of await readLogs(store, await mayBeLive(store, entries))) {
      const { details: { cwd }, updated, journal } = overview;
      if ((cwd && !isHere(cwd)) || Date.parse(updated) < this.#since) continue;
      const listener = journal?.progress.memory.listener;
      if (!listener || listener.pid === os.pid || !await isAlive(listener)) {
        candidates.push(overview);
      }
    }
    return candidates;
  }
}

/** A client puts the server's name before the tool's, and may log arguments of its own. */
function isSameCall(logged: ToolUse, { tool, input }: Call): boolean {
  const args = asFields(logged.input);
  return logged.name.endsWith(`_${tool}`) &&
    Object.entries(input).every(([name, value]) => isSameJson(args[name], value));
}
