/** The layout before 1.2: a JSON file for each session, message and part, rewritten in place. */
import { join } from "@std/path";
import { readDocumentSync } from "../../base/disk/documents.ts";
import {
  filesUnder,
  type Item,
  listFolder,
  skippedFile,
  type Warn,
} from "../../base/disk/folders.ts";
import { hashStamp, isBeingWritten, stampIfReadable, textOf } from "../../base/disk/read.ts";
import { unlessMissing } from "../../base/errors.ts";
import { hashMore } from "../../base/hash.ts";
import { asCount, asFields, type Fields } from "../../base/json.ts";
import { fs } from "../../base/platform/mod.ts";
import { compare } from "../../base/text.ts";
import type { Layout, MessagesStamp, SessionStamp } from "./layout.ts";
import { type Header, headerOf, type Session, type StoredMessage } from "./session.ts";

export class FileLayout implements Layout {
  readonly name: string;
  readonly #paths: Map<string, string>;

  constructor(readonly storage: string, isWanted: (id: string) => boolean, warn: Warn) {
    this.name = storage;
    const sessions = documentsAmong(filesUnder(join(storage, "session"), 1, warn));
    this.#paths = new Map(
      sessions.filter(({ id }) => isWanted(id)).map(({ id, path }) => [id, path]),
    );
  }

  stamp(): null {
    return null;
  }

  ids(): string[] {
    return [...this.#paths.keys()];
  }

  pathOf(id: string): string {
    return this.#paths.get(id)!;
  }

  sessionStamp(id: string): SessionStamp | undefined {
    const stamp = stampIfReadable(this.pathOf(id));
    if (!stamp) return undefined;
    const folder = unlessMissing(() => fs.stat(join(this.storage, "message", id)));
    return { hash: hashStamp(hashStamp(0, stamp), folder), updated: stamp.modified };
  }

  messagesStamp(id: string): MessagesStamp {
    const total = { hash: 0, size: 0, written: 0 };
    for (const path of this.#filesOf(id)) {
      const stamp = stampIfReadable(path);
      total.hash = hashMore(total.hash, hashStamp(0, stamp));
      total.size += stamp?.size ?? 0;
      total.written = Math.max(total.written, stamp?.modified ?? 0);
    }
    return total;
  }

  load(id: string, warn: Warn): Session | undefined {
    if (!fs.exists(this.pathOf(id))) return undefined;
    const session = read(this.pathOf(id), warn);
    const messages = this.#documents("message", id, warn).map((message): StoredMessage => ({
      id: message.id,
      data: read(message.path, warn),
      parts: this.#documents("part", message.id, warn).map(({ id, path }) => ({
        id,
        data: read(path, warn),
      })),
    }));
    return { header: session && headerIn(session), messages: inTimeOrder(messages) };
  }

  async *rawText(id: string): AsyncGenerator<Uint8Array> {
    for (const path of this.#filesOf(id)) if (stampIfReadable(path)) yield* textOf(path);
  }

  /** What cannot be listed is reported when the session is loaded. */
  #filesOf(id: string): string[] {
    return this.#documents("message", id, () => {}).flatMap((message) =>
      [message, ...this.#documents("part", message.id, () => {})].map(({ path }) => path)
    );
  }

  #documents(kind: "message" | "part", owner: string, warn: Warn): Document[] {
    return documentsAmong(listFolder(join(this.storage, kind, owner), warn));
  }
}

type Document = { id: string; path: string };

function documentsAmong(items: Item[]): Document[] {
  return items.filter(({ path, isFolder }) => !isFolder && path.endsWith(".json"))
    .map(({ name, path }) => ({ id: name.slice(0, -".json".length), path }))
    .sort((a, b) => compare(a.id, b.id));
}

function read(path: string, warn: Warn): Fields | undefined {
  try {
    return readDocumentSync(path);
  } catch (error) {
    // opencode empties a file before it writes it again, and deletes files at an undo.
    const isInFlux = !fs.exists(path) || isBeingWritten(stampIfReadable(path));
    if (!isInFlux) warn(skippedFile(path, error));
  }
}

function headerIn(session: Fields): Header {
  const { created, updated } = asFields(session.time);
  const revertedFrom = asFields(session.revert).messageID;
  return headerOf({ ...session, parent: session.parentID, created, updated, revertedFrom });
}

/** Ids wrap around every two years or so. A message with no time stays after the one before. */
function inTimeOrder(messages: StoredMessage[]): StoredMessage[] {
  let time = 0;
  return messages.map((message) => {
    time = asCount(asFields(message.data?.time).created) || time;
    return { message, time };
  }).sort((a, b) => a.time - b.time).map(({ message }) => message);
}
