/** A session's active path as the OpenAI Agents SDK's list of items. Taking items away is a rewind. */
import { ConflictError, InputError } from "../../base/errors.ts";
import { hashText } from "../../base/hash.ts";
import { randomId } from "../../base/ids.ts";
import { canonicalJson, type Fields, isSameJson } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { eventsFrom } from "../../events/formats/events.ts";
import { openAiAgents } from "../../events/formats/openai_agents.ts";
import { requestFrom } from "../../events/formats/request.ts";
import type { CheckedEvent } from "../../events/input.ts";
import type { Node } from "../../events/tree.ts";
import { pathFoldOf } from "../../sessions/nodes.ts";
import type { Handle } from "../../store/handle.ts";
import type { Writer } from "../../store/journal.ts";
import type { Draft } from "../../store/journal_lines.ts";

/** An item as the message to store. */
export type NewItem = Extract<CheckedEvent, { type: "message" }>;

interface Change {
  /** The items at the end of the history that are to be replaced. */
  suffix: readonly unknown[];
  /** What replaces them, as the SDK gave it and as messages to store. */
  items: readonly unknown[];
  messages: readonly NewItem[];
}

export function messagesFrom(items: readonly unknown[], model?: string): NewItem[] {
  if (!Array.isArray(items)) throw new InputError("Cannot store the items: give them as a list");
  const messages = items.flatMap((item, at) =>
    eventsFrom(item, openAiAgents, () => `item ${at + 1}`) as NewItem[]
  );
  return messages.map((message, at) => {
    if (message.role !== "assistant") return message;
    const goesOn = messages[at + 1]?.role === "assistant";
    return { ...message, model, ends_turn: goesOn ? false : message.ends_turn };
  });
}

export class History {
  readonly #handle: Handle;

  constructor(handle: Handle) {
    this.#handle = handle;
  }

  /** A session that does not exist yet has no items. */
  async items(): Promise<Fields[]> {
    if (!this.#exists()) return [];
    const { tree } = await this.#handle.readConversation(pathFoldOf(this.#handle, {}));
    return itemsOn(tree.path());
  }

  add(messages: readonly NewItem[]): Promise<void> {
    return this.#handle.append(messages.map(draftOf));
  }

  replace(messages: readonly NewItem[]): Promise<void> {
    const drafts: Draft[] = [{ type: "fork", node: null }, ...messages.map(draftOf)];
    return this.#handle.append(drafts);
  }

  async clear(): Promise<void> {
    if (this.#exists()) await this.replace([]);
  }

  async pop(): Promise<Fields | undefined> {
    if (!this.#exists()) return undefined;
    return await this.#change([], ({ write }, path) => {
      const items = itemsOn(path);
      if (items.length > 0) write(cutBack(path, items, 1));
      return items.at(-1);
    });
  }

  /** Each event has a key, so a repeat stores only what an interrupted attempt left out. */
  applyOnce(operation: string, { suffix, items, messages }: Change): Promise<void> {
    const doneKey = `transaction ${JSON.stringify(operation)}`;
    // The other keys cover the content too, which tells a repeat from another use of the same id.
    const begunKey = `${doneKey} ${hashText(canonicalJson([suffix, items])).toString(16)}`;
    const messageKeys = messages.map((_, at) => `${begunKey} ${at + 1}`);
    const keys = [begunKey, ...messageKeys, doneKey];
    const refuse = (cause: string, code?: "key_in_use"): ConflictError =>
      new ConflictError(`Cannot apply the transaction ${quote(operation)}: ${cause}`, { code });

    return this.#change(keys, async ({ write, keyed, end }, path) => {
      const stored = await keyed(keys);
      if (stored.has(doneKey)) {
        if (stored.has(begunKey)) return write([]);
        throw refuse("another one had that id, so choose a new id", "key_in_use");
      }
      const drafts: Draft[] = [];
      if (!stored.has(begunKey)) {
        const before = itemsOn(path);
        if (!isSameJson(before.slice(Math.max(0, before.length - suffix.length)), suffix)) {
          throw refuse("the history no longer ends with the expected items, so read it again");
        }
        drafts.push(...cutBack(path, before, suffix.length));
        drafts.at(-1)!.key = begunKey;
      }
      for (const [at, message] of messages.entries()) {
        if (!stored.has(messageKeys[at])) {
          drafts.push({ ...draftOf(message), key: messageKeys[at] });
        }
      }
      // This `fork` event stays on the active node. It is there only to carry the last key.
      write([...drafts, { type: "fork", node: activeAfter(drafts, end.active), key: doneKey }]);
    });
  }

  /** Runs `work` under the lock, with the path as it is then. */
  #change<T>(keys: string[], work: (writer: Writer, path: Node[]) => T | Promise<T>): Promise<T> {
    const handle = this.#handle;
    const fold = pathFoldOf(handle, {});
    return handle.writeJournal(
      async (writer) => work(writer, (await handle.readConversation(fold, true)).tree.path()),
      { keys, prepare: () => handle.readConversation(fold) },
    );
  }

  #exists(): boolean {
    this.#handle.journal.refuseOtherSpelling();
    return this.#handle.journal.exists();
  }
}

function itemsOn(path: readonly Node[]): Fields[] {
  return requestFrom(path, openAiAgents).input as Fields[];
}

/** The events that take the last `count` of its `items` off the path. */
function cutBack(path: readonly Node[], items: readonly Fields[], count: number): Draft[] {
  const kept = items.slice(0, items.length - count);
  // A message from another writer may be several items, of which those that stay are stored anew.
  for (let length = Math.max(0, path.length - count);; length--) {
    const start = itemsOn(path.slice(0, length));
    if (!isSameJson(start, kept.slice(0, start.length))) continue;
    const rest = messagesFrom(kept.slice(start.length)).map(draftOf);
    return [{ type: "fork", node: path[length - 1]?.id ?? null }, ...rest];
  }
}

function activeAfter(drafts: readonly Draft[], before: string | null): string | null {
  const last = drafts.at(-1);
  if (last?.type === "message") return last.id;
  return last?.type === "fork" ? last.node : before;
}

function draftOf(message: NewItem): Draft {
  return { id: randomId(), parent: null, ...message };
}
