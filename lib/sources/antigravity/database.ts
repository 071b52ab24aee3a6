/** Reads from a conversation's database what its transcript lacks: the tokens and the directory. */
import { hashStamp, isBeingWritten, stampOf } from "../../base/disk/read.ts";
import { attempt } from "../../base/errors.ts";
import { asCount } from "../../base/json.ts";
import { formatUtc } from "../../base/time.ts";
import { hasTokens } from "../../events/content.ts";
import type { Usage } from "../../events/types.ts";
import { connectionTo } from "../sqlite.ts";
import { modelNamed, stepId } from "./names.ts";
import { Protobuf } from "./protobuf.ts";

/** One request to a model. */
export interface Request {
  /** The provider's id for the response. */
  reply: string;
  /** The id of the step that it made, or "" if the database no longer has one. */
  step: string;
  time: string;
  model: string;
  /** The database has only a code name for the model, such as `gemini-3-flash-b`. */
  isAlias?: boolean;
  usage: Usage;
}

export interface Ledger {
  cwd?: string;
  requests: Request[];
}

// The numbers of the fields that are read, for each kind of message.
const STEP = { created: 1, usage: 9, attempts: 28 };
const GENERATION = { chat: 1 };
const CHAT = { model: 3, usage: 4, start: 9, attempts: 17, alias: 19, label: 21 };
const START = { time: 4 };
const ATTEMPT = { usage: 2 };
const USAGE = { model: 1, input: 2, output: 3, cacheWrite: 4, cacheRead: 5, response: 11 };
const CONVERSATION = { workspace: 1 };
const WORKSPACE = { uri: 1 };
const TIME = { seconds: 1 };

/** Changes with the content. It is `isFresh` just after a write, when the next might not show. */
export function versionOf(path: string): { hash: number; isFresh: boolean } {
  const wal = stampOf(`${path}-wal`);
  // A reader may leave an empty WAL behind, or set its owner again, and neither is a change.
  const stamps = [stampOf(path), wal?.size ? { ...wal, changed: 0 } : undefined];
  return { hash: stamps.reduce(hashStamp, 0), isFresh: stamps.some(isBeingWritten) };
}

export function readDatabase(path: string, session: string): Ledger {
  const [steps, generations, [conversation]] = connectionTo(path).read((database) =>
    // The client makes the file before its tables.
    database.query("SELECT 1 FROM sqlite_master WHERE name = 'steps'").length === 0
      ? [[], [], []]
      : [
        database.query("SELECT idx, metadata FROM steps ORDER BY idx"),
        database.query("SELECT data FROM gen_metadata ORDER BY idx"),
        database.query("SELECT data FROM trajectory_metadata_blob"),
      ]
  );
  const chats = generations.map(({ data }) => new Protobuf(data).message(GENERATION.chat));
  const models = new Map<number, Pick<Request, "model" | "isAlias">>();
  for (const chat of chats) {
    const [number, label] = [chat.number(CHAT.model), chat.text(CHAT.label)];
    const alias = chat.text(CHAT.alias);
    if (label) models.set(number, { model: modelNamed(label).model });
    else if (alias && !models.has(number)) models.set(number, { model: alias, isAlias: true });
  }
  const requests = new Map<string, Request>();
  const add = (counts: Protobuf, reply: string, time: string, step: string): void => {
    const [input, output, cache_read, cache_write] = [
      USAGE.input,
      USAGE.output,
      USAGE.cacheRead,
      USAGE.cacheWrite,
    ].map((field) => asCount(counts.number(field)));
    const usage = { input, output, cache_read, cache_write };
    if (!hasTokens(usage) || requests.has(reply)) return;
    const number = counts.number(USAGE.model);
    const served = models.get(number) ?? { model: `antigravity-model-${number}` };
    requests.set(reply, { reply, step, time, ...served, usage });
  };
  for (const { idx, metadata } of steps) {
    const fields = new Protobuf(metadata);
    const attempts = attemptsIn(fields, STEP);
    if (attempts.length === 0) continue;
    const time = timeIn(fields.message(STEP.created));
    const step = stepId(asCount(idx), time);
    attempts.forEach((counts, at) =>
      add(counts, counts.text(USAGE.response) || `${session}/${step}/${at}`, time, step)
    );
  }
  for (const chat of chats) {
    for (const counts of attemptsIn(chat, CHAT)) {
      // Without an id, it could not be told from the same request in its step.
      const reply = counts.text(USAGE.response);
      if (!reply || requests.has(reply)) continue;
      add(counts, reply, timeIn(chat.message(CHAT.start).message(START.time)), "");
    }
  }
  const workspace = new Protobuf(conversation?.data).message(CONVERSATION.workspace);
  return { cwd: pathOf(workspace.text(WORKSPACE.uri)), requests: [...requests.values()] };
}

/** Where attempts are listed, the `usage` beside them may be their sum, under the id of one of them. */
function attemptsIn(message: Protobuf, fields: { usage: number; attempts: number }): Protobuf[] {
  const attempts = message.messages(fields.attempts).map((one) => one.message(ATTEMPT.usage));
  return attempts.length > 0 ? attempts : message.messages(fields.usage);
}

function timeIn(timestamp: Protobuf): string {
  return formatUtc(timestamp.number(TIME.seconds) * 1000);
}

/** The log may be from another system, and some clients write `file://C:/`, so this is no URL. */
function pathOf(uri: string): string | undefined {
  if (!uri.startsWith("file://")) return undefined;
  const encoded = uri.slice("file://".length);
  const path = attempt(() => decodeURIComponent(encoded)) ?? encoded;
  return /^\/?[a-z]:/i.test(path) ? path.replace(/^\//, "").replaceAll("/", "\\") : path;
}
