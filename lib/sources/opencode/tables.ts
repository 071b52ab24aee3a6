/**
 * The sessions in `opencode.db`. All of logbook's queries are here. The file also holds logins, so
 * each names its columns, and only tables of sessions.
 */
import { basename } from "@std/path";
import { parseDocument } from "../../base/disk/documents.ts";
import { listFolder, type Warn } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { causeOf } from "../../base/errors.ts";
import { hashText } from "../../base/hash.ts";
import { asCount, asEmbeddedJson, asFields, asText, type Fields } from "../../base/json.ts";
import { fs } from "../../base/platform/mod.ts";
import type { Database, Row } from "../../base/platform/types.ts";
import { toBytes } from "../../base/text.ts";
import { connectionTo } from "../sqlite.ts";
import type { Layout, MessagesStamp, SessionStamp } from "./layout.ts";
import { headerOf, lacksCounts, type Session, type StoredMessage, withCounts } from "./session.ts";

// Builds that are not releases add their channel to the name.
export const DATABASE = /^opencode.*\.db$/;

interface Schema {
  sessions: string;
  /** The tables that hold what was said. */
  contents: string[];
  messagesOf(
    database: Database,
    id: string,
    parse: (row: Row) => Fields | undefined,
  ): StoredMessage[];
}

const V1_MESSAGES_QUERY =
  "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
const V1_PARTS_QUERY = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id";
const V2_MESSAGES_QUERY =
  "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq";

/** 1.x, and then 2.x. */
const SCHEMAS: readonly Schema[] = [{
  sessions: "session",
  contents: ["message", "part"],
  messagesOf: (database, id, parse) =>
    database.query(V1_MESSAGES_QUERY, id).map((message) => ({
      id: asText(message.id),
      data: parse(message),
      parts: database.query(V1_PARTS_QUERY, asText(message.id))
        .map((part) => ({ id: asText(part.id), data: parse(part) })),
    })),
}, {
  sessions: "session_v2",
  contents: ["session_message"],
  messagesOf: (database, id, parse) =>
    database.query(V2_MESSAGES_QUERY, id)
      .map((row) => ({ id: asText(row.id), type: asText(row.type), data: parse(row) })),
}];

const HEADER_COLUMNS = `directory, title, version, parent_id AS parent,
  time_created AS created, time_updated AS updated, revert`;
/** Finds the reply to a message in the tables of 1.x. */
const V1_REPLY_QUERY = `SELECT id, data FROM message WHERE session_id = ?
  AND json_valid(data) AND json_extract(data, '$.parentID') = ? ORDER BY time_created DESC LIMIT 1`;
// Only for progress bars. Measuring a row would read it.
const TYPICAL_ROW_BYTES = 2000;

/** The layouts in a database, oldest first. */
export function tablesIn(path: string): Layout[] {
  const rows = connectionTo(path).read((database) =>
    database.query("SELECT name FROM sqlite_master WHERE type = 'table'")
  );
  const has = (table: string): boolean => rows.some(({ name }) => name === table);
  return SCHEMAS.filter(({ sessions, contents }) => [sessions, ...contents].every(has))
    .map((schema) => new TableLayout(path, schema, has));
}

class TableLayout implements Layout {
  readonly name: string;
  readonly #sessionStampQuery: string;

  constructor(
    readonly path: string,
    readonly schema: Schema,
    readonly has: (table: string) => boolean,
  ) {
    this.name = `${path} ${schema.sessions}`;
    // SQLite counts these from its indexes, without reading the rows.
    const counts = schema.contents.map((table) =>
      `(SELECT count(*) FROM ${table} WHERE session_id = own.id) AS ${table}_count`
    );
    if (has("event_sequence")) {
      counts.push("(SELECT seq FROM event_sequence WHERE aggregate_id = own.id) AS events");
    }
    this.#sessionStampQuery =
      `SELECT ${HEADER_COLUMNS}, ${counts} FROM ${schema.sessions} own WHERE id = ?`;
  }

  stamp(): number | null {
    return connectionTo(this.path).stamp;
  }

  ids(): string[] {
    return this.#query(`SELECT id FROM ${this.schema.sessions}`).map(({ id }) => asText(id));
  }

  pathOf(): string {
    return this.path;
  }

  sessionStamp(id: string): SessionStamp | undefined {
    const [row] = this.#query(this.#sessionStampQuery, id);
    return row && { hash: hashOf([row]), updated: asCount(row.updated) };
  }

  messagesStamp(id: string): MessagesStamp {
    const columns = "count(*) AS count, total(time_updated) AS sum, max(time_updated) AS latest";
    const rows = this.schema.contents.flatMap((table) =>
      this.#query(`SELECT ${columns} FROM ${table} WHERE session_id = ?`, id)
    );
    return {
      hash: hashOf(rows),
      size: rows.reduce((size, { count }) => size + asCount(count) * TYPICAL_ROW_BYTES, 0),
      written: Math.max(...rows.map(({ latest }) => asCount(latest))),
    };
  }

  load(id: string, warn: Warn): Session | undefined {
    const { path, schema } = this;
    const parse = (row: Row): Fields | undefined => {
      try {
        return parseDocument(asText(row.data));
      } catch (error) {
        warn({ path, message: `skipped: ${causeOf(error)}, in row ${row.id} of session ${id}` });
      }
    };
    return connectionTo(path).read((database) => {
      const [row] = database.query(
        `SELECT ${HEADER_COLUMNS} FROM ${schema.sessions} WHERE id = ?`,
        id,
      );
      if (!row) return undefined;
      const messages = schema.messagesOf(database, id, parse).map((message) => {
        if (!lacksCounts(message) || !this.has("message")) return message;
        const [reply] = database.query(V1_REPLY_QUERY, id, message.id);
        return withCounts(message, reply && parse(reply));
      });
      const revertedFrom = asFields(asEmbeddedJson(row.revert)).messageID;
      return { header: headerOf({ ...row, revertedFrom }), messages };
    });
  }

  *rawText(id: string): Generator<Uint8Array> {
    for (const table of this.schema.contents) {
      const rows = this.#query(`SELECT data FROM ${table} WHERE session_id = ?`, id);
      for (const { data } of rows) yield toBytes(asText(data));
    }
  }

  #query(sql: string, ...values: string[]): Row[] {
    try {
      return connectionTo(this.path).read((database) => database.query(sql, ...values));
    } catch (error) {
      if (fs.exists(this.path)) throw error;
      return [];
    }
  }
}

function hashOf(rows: Row[]): number {
  return hashText(JSON.stringify(rows.map(Object.values)));
}

export function databasesIn(root: string, warn: Warn): string[] {
  // Only a file has a stamp, so this root is itself a database.
  if (stampIfReadable(root)) return [root];
  return listFolder(root, warn).map(({ path }) => path)
    .filter((path) => DATABASE.test(basename(path))).sort();
}
