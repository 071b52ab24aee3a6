/** Keeps the page of the selected session loaded, and knows what the person has had on screen. */
import { Pacer } from "../../base/pacer.ts";
import { sleep } from "../../base/time.ts";
import type { Need, ReachedSession } from "../../mod.ts";
import { changesPage } from "./changes_page.ts";
import type { Item } from "./list.ts";
import {
  diffPage,
  errorPage,
  hitPage,
  type Page,
  permissionPage,
  planPage,
  questionPage,
  turnsPage,
} from "./pages.ts";

/** `usual` is what the session needs, or its hit, or else its turns. */
export type PageKind = "usual" | "diff" | "turns" | "changes";

/** Finds a session by its origin, source and id. */
export type Reach = (name: string) => Promise<ReachedSession>;

const LAST_NODES = 60;
/** Holding an arrow key down should not read every session that it passes. */
const SETTLE_MS = 30;

export class Detail {
  /** The selected session's page. There is none while the first one loads. */
  page: Page | undefined;
  kind: PageKind = "usual";
  /** Another plan or question has taken the place of one that the person had not dealt with. */
  wasReplaced = false;
  /** Resolves once the page that was last asked for is there. */
  loaded = Promise.resolve();
  /** Keeps a busy session's turns from being read all the time. */
  readonly #reads = new Pacer({ minMs: 0, ratio: 10 });
  #item: Item | undefined;
  /** All that the page depends on, as JSON. The page is loaded again when this changes. */
  #wanted = "";
  #loading = new AbortController();
  #reading: Promise<Page> | undefined;
  /** The plan or question that was last on screen, until the person deals with it. */
  #offered: string | undefined;
  #layout: { page: Page; width: number; lines: readonly string[] } | undefined;
  /** The first line shown, or nothing for where the page opens. */
  #top: number | undefined;
  /** The page whose last line has been on screen. */
  #readWhole: Page | undefined;
  #shown = { top: 0, last: 0, height: 1 };

  constructor(private readonly reach: Reach, private readonly onLoad: () => void) {}

  get hasUnreadEnd(): boolean {
    return !!this.page?.mustBeReadWhole && this.#readWhole !== this.page;
  }

  /** Loads the item's page, unless it is loaded and up to date. */
  show(item: Item | undefined): void {
    if (!isSameItem(item, this.#item)) {
      this.markHandled();
      this.switchTo("usual");
    }
    this.#item = item;
    const need = item?.row?.waits_for[0];
    const isTurns = this.kind === "turns" || !need || (need.kind === "prompt" && !need.tool);
    const progress = isTurns &&
      [item?.row?.last_activity, item?.row?.tool_calls, item?.row?.last_note];
    const wanted = JSON.stringify([item?.name, this.kind, item?.row?.waits_for, progress]);
    if (wanted === this.#wanted) return;
    this.#wanted = wanted;
    this.#loading.abort();
    this.#loading = new AbortController();
    if (item) this.loaded = this.#load(item, isTurns, this.#loading.signal);
  }

  switchTo(kind: PageKind): void {
    this.kind = kind;
    this.page = undefined;
    this.#wanted = "";
  }

  /** The person has dealt with what is on screen, or has moved on from it. */
  markHandled(): void {
    this.#offered = undefined;
    this.wasReplaced = false;
  }

  scroll(lines: number): void {
    const { top, last } = this.#shown;
    this.#shown.top = Math.max(0, Math.min(top + lines, last));
    this.#top = this.page?.followsEnd && this.#shown.top === last ? undefined : this.#shown.top;
  }

  scrollPages(pages: number): void {
    this.scroll(pages * Math.max(1, this.#shown.height - 1));
  }

  /** The lines that fit. If there are more, `position` says which these are, as in `1–20 of 45`. */
  window(width: number, height: number): { lines: readonly string[]; position: string } {
    const { page } = this;
    if (!page) return { lines: [], position: "" };
    if (this.#layout?.page !== page || this.#layout.width !== width) {
      this.#layout = { page, width, lines: page.lines(width) };
    }
    const { lines } = this.#layout;
    const last = Math.max(0, lines.length - height);
    const top = Math.min(this.#top ?? (page.followsEnd ? last : 0), last);
    this.#shown = { top, last, height };
    if (top === last) this.#readWhole = page;
    const position = last > 0 ? `${top + 1}–${top + height} of ${lines.length}` : "";
    return { lines: lines.slice(top, top + height), position };
  }

  async #load(item: Item, isTurns: boolean, signal: AbortSignal): Promise<void> {
    const isReread = isTurns && (this.page?.followsEnd || this.kind === "changes");
    // A read that is under way has yet to set the length of the pause.
    if (isReread) await this.#reading;
    const rest = isReread ? this.#reads.restMs : 0;
    await sleep(this.page ? rest : SETTLE_MS, signal);
    if (signal.aborted) return;
    const end = this.#reads.begin();
    const reading = this.#pageOf(item).catch(errorPage).finally(() => end(Infinity));
    this.#reading = reading;
    const page = await reading;
    if (signal.aborted) return;
    if (page.title !== this.page?.title || page.need?.id !== this.page.need?.id) {
      this.#top = undefined;
    }
    if (page.need) {
      this.wasReplaced ||= this.#offered !== undefined && this.#offered !== keyOf(page.need);
      this.#offered = keyOf(page.need);
    }
    this.page = page;
    this.onLoad();
  }

  async #pageOf({ name, row, hit }: Item): Promise<Page> {
    if (this.kind === "changes") return changesPage(await (await this.reach(name)).changes());
    const need = row?.waits_for[0];
    if (this.kind !== "turns") {
      if (hit) return hitPage(hit);
      if (need?.tool) return await permissionPage(need, row!.waits_for.length - 1);
      if (need?.kind === "question") return questionPage(need, row.waits_for.length - 1);
      if (need?.kind === "plan") {
        const { plan } = await this.reach(name);
        if (this.kind === "diff") return diffPage(need, await plan.diff(undefined, need.revision!));
        return planPage(need, (await plan.read(need.revision!)).content);
      }
    }
    const nodes = await (await this.reach(name)).lastNodes(LAST_NODES);
    return turnsPage(nodes, need?.kind === "prompt" && !need.tool ? need : undefined);
  }
}

/** A session's hit and its live row are two items, though they have one name. */
function isSameItem(a: Item | undefined, b: Item | undefined): boolean {
  return a?.name === b?.name && Boolean(a?.hit) === Boolean(b?.hit);
}

function keyOf({ kind, id, revision }: Need): string {
  return `${kind} ${id} ${revision}`;
}
