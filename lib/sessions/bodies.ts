/** Keeps the content of a long conversation out of memory until it is read. */
import { isBytes } from "../base/bytes.ts";
import { Spool } from "../base/disk/spool.ts";
import { isContainer } from "../base/json.ts";
import { MIB } from "../base/limits.ts";
import type { Disk } from "../base/platform/types.ts";
import { fromBytes, toBytes } from "../base/text.ts";
import type { Node } from "../events/tree.ts";
import type { Block, Event } from "../events/types.ts";
import { packValues, unpackValues } from "../events/values.ts";

/** How much content stays in memory, in characters. */
const BODY_BUDGET = 4 * MIB;
// Below this, a place in the spool would take as much memory as the content.
const MIN_SPOOLED = 128;

/** Stands in a node's content for blocks that are on disk. */
export abstract class OnDisk {
  /** About how many characters they hold. */
  abstract readonly size: number;
  abstract load(): Block[];
}

class Spooled extends OnDisk {
  constructor(readonly spool: Spool, readonly offset: number, readonly size: number) {
    super();
  }

  load(): Block[] {
    return unpackValues(fromBytes(this.spool.read(this.offset, this.size))).content as Block[];
  }
}

/** Moves the content of messages to a spool, once the budget for memory is spent. */
export class Bodies {
  #totalSize = 0;
  #spool: Spool | undefined;
  #hasFailed = false;

  /** With no folder to spool in, or none that can be written, all stays in memory. */
  constructor(readonly scratch: { disk: Disk; folder?: string }) {}

  /** The event to give a tree. Read its node's content through {@linkcode withContent}. */
  hold(event: Event): Event {
    const { disk, folder } = this.scratch;
    if (event.type !== "message" || !folder || this.#hasFailed) return event;
    const size = sizeOf(event.content);
    this.#totalSize += size;
    if (this.#totalSize <= BODY_BUDGET || size < MIN_SPOOLED) return event;
    const json = packValues({ content: event.content });
    if (json === undefined) return event;
    try {
      this.#spool ??= new Spool(disk, folder);
      const bytes = toBytes(json);
      const spooled = new Spooled(this.#spool, this.#spool.add(bytes), bytes.length);
      const [first] = event.content;
      // A tree that edits a result has to know which call it answers.
      if (first.type === "tool_result") {
        Object.assign(spooled, { tool_use_id: first.tool_use_id, is_error: first.is_error });
      }
      return { ...event, content: [spooled as unknown as Block] };
    } catch {
      this.#hasFailed = true;
      return event;
    }
  }
}

/** About how many characters a value holds. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (value instanceof OnDisk) return value.size;
  if (isBytes(value)) return value.byteLength;
  if (!isContainer(value)) return 8;
  let size = 8;
  for (const item of Array.isArray(value) ? value : Object.values(value)) size += sizeOf(item);
  return size;
}

/** The node, or if its content is on disk, a copy that reads it from there when asked. */
export function withContent<T extends Node>(node: T): T {
  if (!node.content.some((block) => block instanceof OnDisk)) return node;
  const lazy = {} as Record<PropertyKey, unknown>;
  for (const [name, value] of Object.entries(node)) {
    if (name === "content") Object.defineProperty(lazy, name, LAZY_CONTENT);
    else lazy[name] = value;
  }
  return Object.defineProperty(lazy, PARTS, { value: node.content }) as T;
}

const PARTS = Symbol("parts");
// The content that was loaded last, since most readers ask for one node's several times in a row.
// It is weak so that it keeps no spool open.
let lastLoaded = new WeakMap<Block[], Block[]>();

// One getter for all nodes, since one for each would cost several times their memory.
const LAZY_CONTENT: PropertyDescriptor = {
  enumerable: true,
  get(this: { [PARTS]: Block[] }): Block[] {
    const parts = this[PARTS];
    if (!lastLoaded.has(parts)) lastLoaded = new WeakMap([[parts, parts.flatMap(loadPart)]]);
    return lastLoaded.get(parts)!;
  },
};

function loadPart(part: Block): Block | Block[] {
  return part instanceof OnDisk ? part.load() : part;
}
