/**
 * Reads a database that its tool may be writing to. On Deno without `--allow-all`, SQLite has to
 * make its `-wal` and `-shm` files, so a database in a read-only folder cannot be read.
 */
import { hashStamp, isBeingWritten, stampOf } from "../base/disk/read.ts";
import { loadSqlite } from "../base/platform/mod.ts";
import type { Database } from "../base/platform/types.ts";

const BUSY_MS = 2000;

/** Opening costs far more than a query, so a connection serves until the next `await`. */
const connections = new Map<string, Connection>();

export function connectionTo(path: string): Connection {
  if (!connections.has(path)) {
    connections.set(path, new Connection(path));
    queueMicrotask(() => {
      connections.get(path)!.close();
      connections.delete(path);
    });
  }
  return connections.get(path)!;
}

class Connection {
  /** Changes with the content. It is `null` just after a write, when the next might not show. */
  readonly stamp: number | null;
  /** The stamp at which reading without locks began. That is sound only while nobody writes. */
  #unlockedAt: number | undefined;
  #database: Database | undefined;

  constructor(readonly path: string) {
    const main = stampOf(path);
    const wal = stampOf(`${path}-wal`);
    // A reader may leave an empty WAL behind, which is no change.
    const stamps = [main, wal?.size ? wal : undefined];
    this.stamp = stamps.some(isBeingWritten) ? null : stamps.reduce(hashStamp, 0);
    // With no WAL, the tool is not running, and locking would make files in its folder.
    if (!wal && this.stamp !== null) this.#unlockedAt = this.stamp;
  }

  /** All of `work` sees one state of the database. */
  read<T>(work: (database: Database) => T): T {
    try {
      const result = work(this.#open());
      if (!this.#wasDisturbed()) return result;
    } catch (error) {
      if (!this.#wasDisturbed()) throw error;
    }
    this.close();
    this.#unlockedAt = undefined;
    return work(this.#open());
  }

  close(): void {
    this.#database?.close();
    this.#database = undefined;
  }

  #open(): Database {
    if (this.#database) return this.#database;
    const sqlite = loadSqlite();
    if (!sqlite) {
      throw new Error("this runtime has no SQLite, so use logbook on Deno 2, Node 22.13 or Bun");
    }
    this.#database = sqlite.open(this.path, { immutable: this.#unlockedAt !== undefined });
    this.#database.query(`PRAGMA busy_timeout = ${BUSY_MS}`);
    this.#database.query("BEGIN");
    return this.#database;
  }

  /** Whether the main file changed during a read without locks. Writes to the WAL do no harm. */
  #wasDisturbed(): boolean {
    if (this.#unlockedAt === undefined) return false;
    const stampWithoutWal = [stampOf(this.path), undefined].reduce(hashStamp, 0);
    return this.#unlockedAt !== stampWithoutWal;
  }
}
