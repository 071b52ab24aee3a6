/** Another machine, which is asked over ssh. It is loaded only if `config.json` names one. */
import { causeOf } from "../../base/errors.ts";
import { compareTimes } from "../../base/time.ts";
import { Zone } from "../../base/zone.ts";
import type { HistoryOptions, ListedSession } from "../../history/digest.ts";
import type { Frequencies } from "../../history/recall/frequencies.ts";
import type { RecallHit, RecallOptions } from "../../history/recall/recall.ts";
import type { SearchHit, SearchOptions } from "../../history/search/search.ts";
import { commandFor } from "../../progress/actions.ts";
import { type InboxItem, replyActions } from "../../progress/inbox.ts";
import type { MonitorOptions, Snapshot } from "../../progress/monitor.ts";
import type { PhaseRow, StatusOptions, StatusRow } from "../../progress/status.ts";
import type { TailLine, TailOptions } from "../../progress/tail.ts";
import { formatName } from "../../store/names.ts";
import { type ArgsOf, countArg, type ItemOf } from "./calls.ts";
import { Link } from "./link.ts";
import {
  asksForHistory,
  type Copy,
  type Feed,
  type FollowOptions,
  type Machine,
  type MachineUsage,
  type SessionKey,
} from "./machine.ts";
import { UNKNOWN_CALL } from "./protocol.ts";
import { linesOf, snapshotsOf } from "./reconnect.ts";

export class SshMachine extends Link implements Machine {
  knownNames(names: string[], signal: AbortSignal): Promise<string[]> {
    return this.all("names", { names }, { signal });
  }

  copies(sessions: SessionKey[], signal: AbortSignal): Promise<Copy[]> {
    return this.labeled("copies", { sessions }, signal);
  }

  status({ names, all }: StatusOptions, signal: AbortSignal): Promise<StatusRow[]> {
    return this.labeled("status", { names, all }, signal);
  }

  /** Where the call is not known, the rows of `status` say the same at a higher cost. */
  phases({ names, all }: StatusOptions, signal: AbortSignal): Promise<PhaseRow[]> {
    return this.labeled("phases", { names, all }, signal).catch((error) => {
      if (!causeOf(error).includes(UNKNOWN_CALL)) throw error;
      return this.status({ names, all }, signal);
    });
  }

  async inbox(signal: AbortSignal): Promise<InboxItem[]> {
    return (await this.labeled("inbox", {}, signal)).map(withActions);
  }

  tail(options: TailOptions, signal: AbortSignal): Promise<TailLine[]> {
    return this.labeled("tail", this.#tailArgs(options), signal);
  }

  async list(options: HistoryOptions, signal: AbortSignal): Promise<ListedSession[]> {
    const { metadata, skipEmpty, skipSubagents } = options;
    // Subagents are left out on this side, so a limit has to wait until then.
    const limit = skipSubagents ? undefined : countArg(options.limit);
    const since = this.#momentArg(options.since);
    const until = this.#momentArg(options.until, "end");
    const args = { metadata, skipEmpty, limit, since, until, long: options.long || undefined };
    const sessions = await this.labeled("list", args, signal).catch(async (error) => {
      if (!asksForHistory(options) || !causeOf(error).includes(UNKNOWN_CALL)) throw error;
      // An earlier release can still say when each session began and was last active.
      if (options.long) this.warnOf(error, "its sessions have no digest");
      return (await this.labeled("list", { metadata, skipEmpty }, signal)).filter((session) =>
        (!since || compareTimes(session.updated ?? "", since) >= 0) &&
        (!until || compareTimes(session.created ?? "", until) <= 0)
      );
    });
    return skipSubagents ? sessions.filter(({ parent }) => !parent) : sessions;
  }

  /** Hits come newest first, so those that came before a failure are worth having. */
  async search(text: string, options: SearchOptions, signal: AbortSignal): Promise<SearchHit[]> {
    const { ignoreCase, regex, words, limit } = options;
    const roles = [options.role ?? []].flat();
    // An older logbook knows only `role`.
    const role = roles.length > 1 ? { roles } : { role: roles.at(0) };
    const since = this.#momentArg(options.since);
    const args = { text, ignoreCase, regex, words, ...role, since, limit: countArg(limit) };
    const hits: SearchHit[] = [];
    try {
      for await (const hit of this.stream("search", args, { signal })) {
        hits.push({ ...this.label(hit), resume: null });
      }
    } catch (error) {
      if (hits.length === 0) throw error;
      this.warnOf(error, "its older hits are left out");
    }
    return hits;
  }

  frequencies(text: string, { since }: RecallOptions, signal: AbortSignal): Promise<Frequencies[]> {
    return this.all("frequencies", { text, since: this.#momentArg(since) }, { signal });
  }

  recall(
    text: string,
    { since, limit }: RecallOptions,
    frequencies: Frequencies,
    signal: AbortSignal,
  ): Promise<RecallHit[]> {
    const args = { text, since: this.#momentArg(since), limit: countArg(limit), frequencies };
    return this.labeled("recall", args, signal);
  }

  async usage(titles: boolean, signal: AbortSignal): Promise<MachineUsage> {
    const items = await this.all("usage", { titles }, { signal });
    return (await import("./usage_items.ts")).usageFrom(this.name, items);
  }

  monitor({ names, all, usage, signal }: MonitorOptions): Feed<Snapshot> {
    return snapshotsOf(this, { names, all, usage }, signal);
  }

  follow(options: FollowOptions): Feed<TailLine[]> {
    return linesOf(this, this.#tailArgs(options), options.signal);
  }

  #tailArgs({ names, count, kinds, since }: TailOptions): ArgsOf<"tail"> {
    return { names, count: countArg(count), kinds, since: this.#momentArg(since) };
  }

  /** A date or an age travels as a moment, so that it goes by this machine's zone and clock. */
  #momentArg(when: string | Date | undefined, edge?: "end"): string | undefined {
    if (when === undefined) return undefined;
    return new Date(Math.max(0, new Zone().moment(when, this.store.now(), edge))).toISOString();
  }
}

/** The commands are made here, so that no machine can suggest one of its own. */
function withActions({ has_namesake, can_open, ...item }: ItemOf<"inbox">): InboxItem {
  const { origin, source, session: id, kind } = item;
  const session = formatName({ origin, source: has_namesake ? source : undefined, id });
  const target = { session, store: null };
  const actions = kind !== "prompt" || item.tool ? replyActions(item, target) : [];
  if (kind === "prompt") {
    actions.push({ type: can_open ? "open" : "show_session", ...target, from: null });
  }
  const command = commandFor(actions.find(({ type }) => type !== "show_plan")!);
  return { ...item, reply_on: null, command, actions };
}
