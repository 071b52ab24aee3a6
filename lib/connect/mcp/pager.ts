/** Serves a session's text to a model a page at a time. */
import { mapLazily } from "../../base/iterables.ts";
import { withContent } from "../../sessions/bodies.ts";
import type { Handle } from "../../store/handle.ts";
import { formatName } from "../../store/names.ts";
import { LEFT_BRANCH } from "../../transcripts/labels.ts";
import { markdownOfPassages } from "../../transcripts/markdown.ts";
import { maskOf, type SecretReader } from "../../transcripts/mask/mask.ts";
import { passagesOf } from "../../transcripts/passages.ts";
import { skeletonOf } from "../../transcripts/skeleton.ts";
import { branchToRead } from "../../transcripts/turns.ts";

const PAGE_LENGTH = 16_000;
// An agent may go back and forth between a few sessions.
const MAX_OPEN = 4;

/** A session's text, rendered as far as it has been read. */
class Rendering {
  #pieces: Iterator<string>;
  /** The rendered text from `#start` on. */
  #text = "";
  #start = 0;

  /** `version` is that of the log before it was read. */
  constructor(readonly render: () => Iterator<string>, readonly version: number | undefined) {
    this.#pieces = render();
  }

  /** Up to `length` characters from `offset` on. Going forward costs only what is passed. */
  slice(offset: number, length: number): string {
    if (offset < this.#start) {
      this.#pieces = this.render();
      this.#text = "";
      this.#start = 0;
    }
    while (true) {
      const passed = Math.min(offset - this.#start, this.#text.length);
      this.#text = this.#text.slice(passed);
      this.#start += passed;
      if (this.#text.length >= length) return this.#text.slice(0, length);
      const { done, value } = this.#pieces.next();
      if (done) return this.#text;
      this.#text += value;
    }
  }
}

/** It keeps its place in the last few sessions, so that a later page reads no log again. */
export class Pager {
  readonly #open = new Map<string, Rendering>();

  constructor(readonly secrets: SecretReader) {}

  async page(handle: Handle, node: string | undefined, offset: number): Promise<string> {
    const key = `${formatName(handle.entry)} ${node}`;
    let rendering = offset > 0 ? this.#open.get(key) : undefined;
    let text = rendering?.slice(offset, PAGE_LENGTH + 1) ?? "";
    // What was added since the first page is read once the pages have run out.
    const isLastPage = text.length <= PAGE_LENGTH;
    if (!rendering || (isLastPage && rendering.version !== handle.entry.log?.version())) {
      rendering = await this.#renderingOf(handle, node);
      text = rendering.slice(offset, PAGE_LENGTH + 1);
    }
    // Deleting first moves the key to the end, so that the least recently read is dropped.
    this.#open.delete(key);
    this.#open.set(key, rendering);
    const [oldest] = this.#open.keys();
    if (this.#open.size > MAX_OPEN) this.#open.delete(oldest);

    if (text.length <= PAGE_LENGTH) {
      return text.toWellFormed() || "There is nothing more in this session.";
    }
    const page = text.slice(0, PAGE_LENGTH).replace(/\p{Surrogate}$/u, "");
    return `${page}\n\nThere is more: call again with offset ${offset + page.length}.`;
  }

  async #renderingOf(handle: Handle, node: string | undefined): Promise<Rendering> {
    const version = handle.entry.log?.version();
    const { nodes: branch, target, active } = branchToRead((await skeletonOf(handle)).tree, node);
    const nodes = mapLazily(target ? branch.slice(branch.indexOf(target)) : branch, withContent);
    const mask = await maskOf(handle, this.secrets);
    return new Rendering(function* () {
      if (!active) yield `${LEFT_BRANCH}\n\n`;
      yield* markdownOfPassages(passagesOf(nodes, mask.text));
    }, version);
  }
}
