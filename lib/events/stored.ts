/** Checks lines of logbook's own logs as they are read. Reading must not pay for loading zod. */
import { type Fields, isFields, isTooDeep } from "../base/json.ts";
import { MAX_JSON_DEPTH } from "../base/limits.ts";
import { quote } from "../base/text.ts";
import { ENDINGS, FORMAT, PLANNING_STATUSES, ROLES, type StoredEvent } from "./types.ts";

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === "string";
const flag: Test = (value) => typeof value === "boolean";
const amount: Test = (value) => typeof value === "number" && value >= 0 && value < Infinity;
const maybe = (test: Test): Test => (value) => value === undefined || test(value);
const orNull = (test: Test): Test => (value) => value === null || test(value);
const oneOf = (values: readonly unknown[]): Test => (value) => values.includes(value);
const listOf = (test: Test): Test => (value) => Array.isArray(value) && value.every(test);

const usage: Test = (value) =>
  isFields(value) && amount(value.input) && amount(value.output) && amount(value.cache_read) &&
  amount(value.cache_write) && (value.cost_usd === undefined || amount(value.cost_usd));
const process: Test = (value) => isFields(value) && amount(value.pid) && text(value.seen);
const task: Test = (value) => isFields(value) && text(value.task_id) && !isTooDeep(value);

function block(value: unknown): boolean {
  if (!isFields(value)) return false;
  if (value.type === "text" || value.type === "thinking") return text(value.text);
  if (isTooDeep(value)) return false;
  if (value.type === "tool_use") return text(value.id) && text(value.name);
  if (value.type !== "tool_result") return text(value.type);
  return text(value.tool_use_id) && (text(value.content) || listOf(block)(value.content));
}

export const DETAIL_NAMES = [
  "name",
  "agent",
  "assignment",
  "provider",
  "model",
  "effort",
  "cwd",
  "base",
  "conversation",
] as const;

const DETAILS = {
  ...Object.fromEntries(DETAIL_NAMES.map((name) => [name, maybe(text)])),
  pinned: maybe(flag),
};

const FIELDS: Record<StoredEvent["type"], Record<string, Test>> = {
  session: { format: amount, plan_file: maybe(text), ...DETAILS },
  details: { ...DETAILS, title: maybe(text), parent: maybe(text) },
  message: {
    id: text,
    parent: maybe(orNull(text)),
    role: oneOf(ROLES),
    content: listOf(block),
    model: maybe(text),
    usage: maybe(usage),
    duration_ms: maybe(amount),
  },
  fork: { node: orNull(text) },
  compaction: { id: text, summary: text, before: maybe(text) },
  inherited: {},
  turn: { state: oneOf(["started", "finished"]), error: maybe(text) },
  gate: { gate: text, decision: text, reason: maybe(text) },
  merge: { state: oneOf(["ready", "started", "merged"]) },
  error: { message: text },
  file_read: { path: text },
  subagents: { tasks: listOf(task) },
  queued: { id: text, text },
  process: { process: orNull(process) },
  ended: { as: oneOf(ENDINGS), reason: maybe(text) },
  resumed: {},
  plan: { revision: amount, text },
  plan_ready: { revision: amount, dialog: maybe(process) },
  verdict: { revision: amount, approved: flag, comment: maybe(text) },
  plan_swept: { revision: amount },
  planning: { prompt: text, config: maybe(text) },
  planning_status: { status: oneOf(PLANNING_STATUSES) },
  iteration: {},
  question: { id: text, text },
  answer: { id: text, text },
  received: { question: maybe(text), revision: maybe(amount) },
  dismissed: { revision: maybe(amount) },
  transcript: { path: text },
};

const TESTS = new Map(
  Object.entries(FIELDS).map(([type, fields]) => [
    type,
    Object.entries(fields).map(([name, test]) => ({ name, test })),
  ]),
);

export function isKnownType(type: unknown): boolean {
  return TESTS.has(type as string);
}

/** Why a line is not a usable event, if it is not. A type from a later release is usable. */
export function flawIn(record: Fields): string | undefined {
  const { type, seq, active } = record;
  if (!text(type) || !amount(seq) || !(active === null || text(active))) {
    return 'the line is no event: it lacks "type", "seq" or "active"';
  }
  for (const { name, test } of TESTS.get(type as string) ?? []) {
    if (test(record[name])) continue;
    const depth = isTooDeep(record[name]) ? `, nested over ${MAX_JSON_DEPTH} deep` : "";
    return `the ${type} event has a bad "${name}"${depth}`;
  }
}

export class NewerFormatError extends Error {}

/** Throws if `record` is the header of a log that this release must leave alone. */
export function refuseNewerFormat(record: Fields): void {
  if (record.type !== "session" || !(Number(record.format) > FORMAT)) return;
  throw new NewerFormatError(
    `its format version is ${quote(record.format)} and this logbook knows only ${FORMAT}, ` +
      "so upgrade logbook",
  );
}
