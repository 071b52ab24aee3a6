/** Transcript files, in the schema that Go programs read from `.agents/sessions`. */
import { dirname, join, resolve } from "@std/path";
import { createFile, replaceFile } from "../base/disk/write.ts";
import { type ErrorCode, InputError, NotFoundError } from "../base/errors.ts";
import { type Env, homeOf, realPath, upward } from "../base/host.ts";
import { toJson, unicodeEscape } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { fs, os } from "../base/platform/mod.ts";
import type { Disk } from "../base/platform/types.ts";
import { quote, toBytes } from "../base/text.ts";
import { parseTime, toUtc } from "../base/time.ts";
import type { Store } from "../store/store.ts";
import { ignoreTranscripts } from "./ignore.ts";

/** A transcript. Version 2, which logbook only reads, has no `turns` and adds tool messages. */
export type Transcript = {
  version: number;
  started_at: string;
  ended_at: string;
  model: string;
  messages: {
    role: string;
    text: string;
    tool_name?: string;
    tool_args?: string;
    tool_preview?: string;
    tool_call_id?: string;
  }[] | null;
  usage: {
    /** In this schema, the replies of a model. */
    turns: number;
    input_tokens: number;
    output_tokens: number;
    cost_usd: number;
    /** Set if `cost_usd` leaves out replies that have no known price. */
    unpriced?: boolean;
    /** An estimate for those replies, where one can be made. */
    estimated_usd?: number;
  };
};

/** A transcript to save. What is left out is zero, except that `ended_at` is now. */
export type NewTranscript =
  & Partial<Omit<Transcript, "usage">>
  & { usage?: Partial<Transcript["usage"]> };

/** The same, with messages that are made as they are written. */
export type LongTranscript = Omit<NewTranscript, "messages"> & {
  messages?: Iterable<{ role: string; text: string }> | null;
};

/** No `.agents` folder was found for a directory. */
export class NoProjectError extends NotFoundError {
  /** @internal */
  static override readonly defaultCode: ErrorCode = "no_project";
  /** @internal */
  override name = "NoProjectError";
}

/** A project's folder is shared by all users, so a scope keeps its transcripts in its own. */
export function agentsDirFor(store: Store, cwd: string): string {
  return store.scope ? store.path("transcripts") : findAgentsDir(cwd, store.env);
}

/** The `version` of the transcripts that logbook writes. */
export const TRANSCRIPT_SCHEMA_VERSION = 1;

/** The folder inside a project's `.agents` that holds its transcripts. */
export const TRANSCRIPT_DIR_NAME = "sessions";

/** Go's zero time, which stands for a time that is not known. */
export const ZERO_TIME = "0001-01-01T00:00:00Z";
const CHUNK_LENGTH = 64 * 1024;
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/;

/**
 * The `.agents` folder of the project that `cwd` is in. The search goes upward, never past the
 * root of a repository or into the home directory. Throws {@linkcode NoProjectError}.
 */
export function findAgentsDir(cwd: string, env: Env = os.env()): string {
  const found = cwd && nearestAgentsDir(resolve(cwd), homeOf(env));
  if (found) return found;
  const cause = cwd ? `${cwd} has no .agents folder` : "the session has no directory";
  throw new NoProjectError(`no project directory: ${cause}, so create one`);
}

function nearestAgentsDir(start: string, home: string | undefined): string | undefined {
  const realHome = home && realPath(home);
  for (const folder of upward(start)) {
    const isHome = realPath(folder) === realHome;
    if (isHome && folder !== start) return undefined;
    const agentsDir = join(folder, ".agents");
    if (fs.exists(agentsDir, { isDirectory: true })) return agentsDir;
    if (isHome || fs.exists(join(folder, ".git"))) return undefined;
  }
}

/**
 * Writes a transcript to `<agentsDir>/sessions`, named for its start, and gives the path. A name
 * that is taken gains a number. With an empty `agentsDir` it writes nothing and gives "".
 * Secrets are masked, unless `redact` is false.
 */
export async function saveTranscript(
  agentsDir: string,
  transcript: NewTranscript,
  options: { redact?: boolean } = {},
): Promise<string> {
  checkOptions("saveTranscript", options, ["redact"]);
  if (!agentsDir) return "";
  let messages = transcript.messages?.map(({ role, text }) => ({
    role: checkText("role", role),
    text: checkText("text", text),
  }));
  if (messages && options.redact !== false) {
    const mask = (await import("./mask/mask.ts")).maskOfMessages(messages);
    messages = messages.map(({ role, text }) => ({ role, text: mask.text(text) }));
  }
  const now = new Date().toISOString();
  return await writeTranscript(fs.disk, resolve(agentsDir), { ...transcript, messages }, now);
}

export async function writeTranscript(
  disk: Disk,
  agentsDir: string,
  given: LongTranscript,
  now: string,
  replacing?: string,
): Promise<string> {
  const transcript = complete(given, now);
  const content = encode(transcript, given.messages);
  const folder = join(agentsDir, TRANSCRIPT_DIR_NAME);
  await ignoreTranscripts(disk, folder);
  if (replacing && dirname(replacing) === folder) {
    await replaceFile(disk, replacing, content);
    return replacing;
  }
  const stem = `${(toUtc(transcript.started_at) || now).slice(0, 19).replaceAll(":", "-")}Z`;
  const pathOf = (n: number): string => join(folder, `${stem}${n > 1 ? `-${n}` : ""}.json`);
  return await createFile(disk, pathOf, content);
}

/** The JSON that Go would write, a message at a time. */
function* encode(
  transcript: Transcript,
  messages: LongTranscript["messages"],
): Generator<Uint8Array> {
  const json = (value: unknown): string => toJson(value, 2).replace(/[<>&]/g, unicodeEscape);
  const [head, tail] = json(transcript).split('"messages": null');
  let text = `${head}"messages": ${messages ? "[" : "null"}`;
  let count = 0;
  for (const { role, text: said } of messages ?? []) {
    const message = json({ role, text: said });
    text += `${count > 0 ? "," : ""}\n${message}`.replaceAll("\n", "\n    ");
    count++;
    if (text.length < CHUNK_LENGTH) continue;
    yield toBytes(text);
    text = "";
  }
  if (messages) text += count > 0 ? "\n  ]" : "]";
  yield toBytes(`${text}${tail}\n`);
}

/** The keys that say a cost is not whole. Go passes over them, and a whole cost has neither. */
export function marksOfCost(unpriced: unknown, estimate: number): Partial<Transcript["usage"]> {
  if (estimate > 0) return { unpriced: true, estimated_usd: estimate };
  return unpriced === true ? { unpriced } : {};
}

function check<T>(name: string, value: T, fits: boolean): T {
  if (fits) return value;
  const shown = typeof value === "number" ? value : quote(value);
  throw new InputError(`Cannot save the transcript: its ${name} cannot be ${shown}`);
}

function checkText(name: string, value: string): string {
  return check(name, value, typeof value === "string");
}

/** Fills in every key of version 1 but the messages. Refuses a value that Go could not read. */
function complete(
  { version, started_at, ended_at, model = "", usage = {} }: LongTranscript,
  now: string,
): Transcript {
  const time = (name: string, value: string): string =>
    check(name, value, RFC_3339.test(value) && !!parseTime(value));
  const whole = (name: string, value = 0): number =>
    check(name, value, Number.isSafeInteger(value));
  const amount = (name: string, value = 0): number => check(name, value, Number.isFinite(value));
  return {
    version: whole("version", version) || TRANSCRIPT_SCHEMA_VERSION,
    started_at: time("started_at", started_at || ZERO_TIME),
    ended_at: time("ended_at", ended_at && ended_at !== ZERO_TIME ? ended_at : now),
    model: checkText("model", model),
    messages: null,
    usage: {
      turns: whole("turns", usage.turns),
      input_tokens: whole("input_tokens", usage.input_tokens),
      output_tokens: whole("output_tokens", usage.output_tokens),
      cost_usd: amount("cost_usd", usage.cost_usd ?? 0),
      ...marksOfCost(usage.unpriced, amount("estimated_usd", usage.estimated_usd)),
    },
  };
}
