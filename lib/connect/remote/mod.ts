/** The library's reading calls, over this machine and those that `ssh` reaches. */
import type { SearchHit, SearchOptions } from "../../history/search/search.ts";
import type { UsageGaps } from "../../history/usage/gaps.ts";
import type { UsageOptions, UsageReport } from "../../history/usage/report.ts";
import type { ReplyRow } from "../../history/usage/rows.ts";
import type { UsageSpan } from "../../history/usage/scope.ts";
import type { InboxItem } from "../../progress/inbox.ts";
import type { MonitorOptions, Snapshot } from "../../progress/monitor.ts";
import type { StatusCounts, StatusOptions, StatusRow } from "../../progress/status.ts";
import type { TailLine, TailOptions } from "../../progress/tail.ts";
import type { ListOptions, SessionSummary } from "../../sessions/list.ts";
import type { Precision } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";
import { follow } from "./follow.ts";
import * as lists from "./lists.ts";
import { Machine } from "./machine.ts";
import { monitor, watch } from "./monitor.ts";
import { Round } from "./round.ts";
import { findSession } from "./session.ts";
import type { ReachedSession } from "./types.ts";

export class AllMachines {
  readonly #store: Store;
  readonly #machines: Machine[];

  constructor(store: Store) {
    this.#store = store;
    this.#machines = store.sshOrigins().map((origin) => new Machine(store, origin));
  }

  find(name: string, precision: Precision): Promise<ReachedSession | undefined> {
    return findSession(this.#round(), name, precision);
  }

  list(options: ListOptions): Promise<SessionSummary[]> {
    return lists.list(this.#round(), options);
  }

  status(options: StatusOptions): Promise<StatusRow[]> {
    return lists.status(this.#round(), options);
  }

  counts(options: StatusOptions): Promise<StatusCounts> {
    return lists.counts(this.#round(), options);
  }

  tail(options: TailOptions): Promise<TailLine[]> {
    return lists.tail(this.#round(), options);
  }

  inbox(): Promise<InboxItem[]> {
    return lists.inbox(this.#round());
  }

  search(text: string, options: SearchOptions): Promise<SearchHit[]> {
    return lists.search(this.#round(), text, options);
  }

  /** No hit is sure to be next until all machines have answered. */
  async *lazySearch(text: string, options: SearchOptions): AsyncGenerator<SearchHit[]> {
    const hits = await this.search(text, options);
    if (options.bySession) yield* lists.groupBySession(hits);
    else if (hits.length > 0) yield hits;
  }

  async usage(options: UsageOptions): Promise<UsageReport> {
    return (await import("./usage.ts")).usage(this.#round(), options);
  }

  async usageRows(span: UsageSpan): Promise<Iterable<ReplyRow> & UsageGaps> {
    return (await import("./usage.ts")).usageRows(this.#round(), span);
  }

  watch(options: MonitorOptions): AsyncGenerator<StatusRow[]> {
    return watch(this.#store, this.#machines, options);
  }

  monitor(options: MonitorOptions): AsyncGenerator<Snapshot> {
    return monitor(this.#store, this.#machines, options);
  }

  follow(options: TailOptions & { signal?: AbortSignal }): AsyncGenerator<TailLine[]> {
    return follow(this.#store, this.#machines, options);
  }

  #round(): Round {
    return new Round(this.#store, this.#machines);
  }
}
