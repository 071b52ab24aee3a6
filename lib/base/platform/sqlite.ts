/** The runtime's own SQLite, for reading. Deno 2.2, Node 22.13 and Bun have one. */
import { toFileUrl } from "@std/path";
import type { Database, Row, Sqlite } from "./types.ts";

interface Connection {
  prepare(sql: string): { all(...values: string[]): Row[]; finalize?(): void };
  close(): void;
}

type Driver = new (name: string, options: unknown) => Connection;

interface Process {
  versions: { bun?: string };
  getBuiltinModule?(name: string): { Database: Driver; DatabaseSync: Driver } | undefined;
  emitWarning: unknown;
}

const SQLITE_OPEN_READONLY = 0x01;
const SQLITE_OPEN_URI = 0x40;

/** Gives nothing if the runtime has no SQLite. */
export function loadSqlite(): Sqlite | undefined {
  const { process } = globalThis as { process?: Process };
  const connect = process && connectorOf(process);
  return connect && {
    open(path, { immutable }) {
      try {
        if (immutable) return databaseOf(connect(`${toFileUrl(path)}?immutable=1`));
      } catch {
        // Deno takes a URI only from a program that has every permission.
      }
      return databaseOf(connect(path));
    },
  };
}

/** It avoids `import`, since a runtime that lacks the module would not compile the program. */
function connectorOf(process: Process): ((name: string) => Connection) | undefined {
  if (process.versions.bun) {
    const bun = process.getBuiltinModule?.("bun:sqlite");
    return bun && ((name) => new bun.Database(name, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI));
  }
  // Node 22 would tell every user that the module is experimental.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    const node = process.getBuiltinModule?.("node:sqlite");
    return node && ((name) => new node.DatabaseSync(name, { readOnly: true }));
  } finally {
    process.emitWarning = emitWarning;
  }
}

function databaseOf(connection: Connection): Database {
  const statements = new Map<string, ReturnType<Connection["prepare"]>>();
  return {
    query(sql, ...values) {
      if (!statements.has(sql)) statements.set(sql, connection.prepare(sql));
      return statements.get(sql)!.all(...values);
    },
    close() {
      // Bun keeps the file open for as long as a statement lives.
      for (const statement of statements.values()) statement.finalize?.();
      connection.close();
    },
  };
}
