/**
 * A `SessionStore` for the Claude Agent SDK that keeps its sessions in logbook. The types repeat
 * the SDK's, since installing that package downloads a large program.
 *
 * @module
 */
import { basename, dirname, join, relative, SEPARATOR } from "@std/path";
import { otherSpellingOf, walk } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { removeDurably, removeFolder } from "../../base/disk/write.ts";
import { ConflictError } from "../../base/errors.ts";
import { upward } from "../../base/host.ts";
import { fs } from "../../base/platform/mod.ts";
import { quote } from "../../base/text.ts";
import { dropCachedText } from "../../history/upkeep/remove.ts";
import { protectionBy, straysBeside } from "../../history/upkeep/strays.ts";
import { SUMMARY } from "../../progress/summary.ts";
import { claudeCode } from "../../sources/claude_code/mod.ts";
import { ownLogs } from "../../sources/logbook.ts";
import { mirrorBeside } from "../../sources/mirror.ts";
import { ownEntry } from "../../store/entry.ts";
import { Handle } from "../../store/handle.ts";
import type { Journal } from "../../store/journal.ts";
import type { LogbookOptions } from "../../store/options.ts";
import { Store } from "../../store/store.ts";
import { encodeEntries, MirrorFile } from "./mirror_file.ts";
import { idFor, keyFromName, nameFor } from "./mirror_names.ts";

/** Names a session's transcript, or with `subpath` one of its subagents'. */
export type SessionKey = { projectKey: string; sessionId: string; subpath?: string };

/** One record of a transcript. */
export type SessionStoreEntry = {
  type: string;
  uuid?: string;
  timestamp?: string;
  [field: string]: unknown;
};

const SUFFIX = ".jsonl";

/**
 * Keeps the SDK's transcripts in the store, where they are sessions of the `claude-code` source.
 *
 * @example
 * ```ts ignore
 * const sessionStore = new LogbookSessionStore();
 * for await (const message of query({ prompt, options: { sessionStore } })) console.log(message);
 * ```
 */
export class LogbookSessionStore {
  readonly #store: Store;

  /** Takes the options of `openLogbook`. Nothing is created until the first write. */
  constructor(options: LogbookOptions = {}) {
    this.#store = new Store(options);
  }

  /** Stores the entries with one sync. One whose `uuid` is already there is skipped. */
  async append(key: SessionKey, entries: SessionStoreEntry[]): Promise<void> {
    const { handle, stem } = this.#locate(key);
    const lines = encodeEntries(entries);
    if (lines.length === 0) return;
    const file = new MirrorFile(this.#store, stem + SUFFIX);
    await handle.writeJournal(() => file.append(lines), { prepare: () => file.prepare() });
  }

  /** The entries as they were appended, or `null` if none ever was. */
  async load(key: SessionKey): Promise<SessionStoreEntry[] | null> {
    const file = new MirrorFile(this.#store, this.#locate(key).stem + SUFFIX);
    return await file.read() as SessionStoreEntry[] | null;
  }

  /** A project's sessions, each with the time of its last append in milliseconds. */
  // deno-lint-ignore require-await -- A bad key has to reject, as in the other methods.
  async listSessions(projectKey: string): Promise<{ sessionId: string; mtime: number }[]> {
    const project = nameFor(projectKey, "projectKey");
    const sessions: { sessionId: string; mtime: number }[] = [];
    for (const { about, id, path } of ownLogs(this.#store.dir, this.#store)) {
      if (about !== claudeCode.kind) continue;
      const folder = join(mirrorBeside(path), "projects", project);
      const stamp = stampIfReadable(join(folder, id + SUFFIX));
      if (!stamp || otherSpellingOf(folder)) continue;
      sessions.push({ sessionId: keyFromName(id), mtime: Math.floor(stamp.modified) });
    }
    return sessions;
  }

  /** The subpaths that a session has. */
  // deno-lint-ignore require-await -- A bad key has to reject, as in the other methods.
  async listSubkeys(key: { projectKey: string; sessionId: string }): Promise<string[]> {
    const { stem } = this.#locate({ ...key, subpath: undefined });
    return transcriptsUnder(stem).map((path) =>
      relative(stem, path).slice(0, -SUFFIX.length).split(SEPARATOR).map(keyFromName).join("/")
    ).sort();
  }

  /**
   * Deletes a subpath, or a session with all of its subpaths. It refuses what is pinned or has a
   * conflict copy.
   */
  async delete(key: SessionKey): Promise<void> {
    const { handle: { journal }, stem } = this.#locate(key);
    const { disk } = this.#store;
    const folder = dirname(journal.path);
    if (!fs.exists(folder)) return;
    await journal.locked(async () => {
      const subpaths = key.subpath === undefined ? transcriptsUnder(stem) : [stem + SUFFIX];
      const cause = await this.#whyKept(journal, subpaths);
      if (cause) {
        const message = `Cannot delete session ${quote(key.sessionId)}: ${cause}`;
        throw new ConflictError(message, { code: "protected" });
      }
      // Subagents go first, so that a crash leaves none without its session.
      if (key.subpath === undefined && fs.exists(stem)) await removeFolder(disk, stem);
      removeDurably(disk, stem + SUFFIX);
      const mirror = mirrorBeside(journal.path);
      if (!fs.exists(mirror) || transcriptsUnder(mirror).length > 0) return;
      // A plan, a question or a name is not the SDK's to delete.
      const hasOwnEvents = (journal.writer()?.end.seq ?? 0) > 1;
      await removeFolder(disk, hasOwnEvents ? mirror : folder);
    });
    await dropCachedText(this.#store);
  }

  /** What keeps a session, or these subagents of it, from being deleted. It needs the lock. */
  async #whyKept(journal: Journal, subpaths: readonly string[]): Promise<string | undefined> {
    const summary = await journal.read(SUMMARY, true);
    if (summary?.details.pinned) return "it is pinned, so unpin it first";
    for (const id of subpaths.map((path) => basename(path, SUFFIX))) {
      const subagent = new Handle(this.#store, ownEntry(this.#store, claudeCode.kind, id));
      const { details } = await subagent.readJournal(SUMMARY);
      if (details.pinned) return `its subagent ${quote(id)} is pinned, so unpin it first`;
    }
    const strays = protectionBy(straysBeside(journal.log));
    return strays && `it is ${strays}, so move that away first`;
  }

  /** A key's session, and the path of its file without the suffix. */
  #locate({ projectKey, sessionId, subpath }: SessionKey): { handle: Handle; stem: string } {
    const id = idFor(sessionId);
    const handle = new Handle(this.#store, ownEntry(this.#store, claudeCode.kind, id));
    // A subpath that is not a string is passed on, for `nameFor` to refuse.
    const parts = typeof subpath === "string" ? subpath.split("/") : [subpath ?? []].flat();
    const stem = join(
      mirrorBeside(handle.journal.path),
      "projects",
      nameFor(projectKey, "projectKey"),
      id,
      ...parts.map((part) => nameFor(part, "subpath")),
    );
    this.#refuseOtherSpelling(stem + SUFFIX, sessionId);
    return { handle, stem };
  }

  /** On a disk that ignores case, two keys that differ only in case would share a file. */
  #refuseOtherSpelling(file: string, sessionId: string): void {
    for (const path of upward(file)) {
      if (path === this.#store.path("sessions")) break;
      const other = otherSpellingOf(path);
      if (!other) continue;
      const cause = `this disk takes one of its keys for ${quote(other)}, so spell it that way`;
      throw new ConflictError(`Cannot use session ${quote(sessionId)}: ${cause}`, {
        code: "id_in_use",
      });
    }
  }
}

function transcriptsUnder(folder: string): string[] {
  return [...walk(folder)].filter(({ isFile, name }) => isFile && name.endsWith(SUFFIX))
    .map(({ path }) => path);
}
