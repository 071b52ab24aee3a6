/**
 * Early versions wrote `agent-transcripts/<id>.txt`. It escapes nothing, so it is cut at the lines
 * that look like its marks, and made into the records that later versions write.
 */
import { readText } from "../../base/disk/documents.ts";
import { type Chunks, stampOf } from "../../base/disk/read.ts";
import { type Fields, toJson } from "../../base/json.ts";
import { toBytes } from "../../base/text.ts";
import type { Event } from "../../events/types.ts";
import { FileLog } from "../file_log.ts";
import type { Opening, Sink, Stop } from "../source.ts";
import { decode, type State } from "./decode.ts";

/** A prompt may follow the line before it with no line feed. */
const SPEAKER = /(?:^|\n\n)(user|assistant):\n|(user):\n(?=<user_query>|<attached_files>)/;
const TOOL_MARK = /^(?=\[Tool (?:call|result)\] )/m;
const CALL_START = "[Tool call] ";
const THINKING = /^\s*<think>(.*?)<\/think>/s;
const FIELD = /^ {2}([\w-]+): (.*)/s;
/** These hold a file's text, in which any line may look like a field. */
const BODIES = ["contents", "old_string", "new_string"];
const AFTER_BODY = ["path", "file_path", "replace_all", "old_string", "new_string"];

export class PlainTextLog extends FileLog<State> {
  override async read(_cursor: unknown, sink: Sink): Promise<Stop | undefined> {
    const stamp = stampOf(this.path);
    if (!stamp) return undefined;
    const version = this.version();
    const { state } = await this.spec.begin(() => Promise.resolve([]), () => undefined);
    const records = await this.#records();
    sink.restart();
    const emit = (event: Event): void => void sink.event(event, () => 0);
    for (const record of records) decode(record, state, emit);
    await sink.onRead?.(stamp.size);
    return { cursor: null, version, offset: stamp.size };
  }

  override async opening(): Promise<Opening | undefined> {
    const [first] = recordsIn(await readText(this.path));
    return first && { record: toJson(first), isStart: true };
  }

  override rawText(): Chunks[] {
    return [this.#json()];
  }

  async *#json(): AsyncGenerator<Uint8Array> {
    for (const record of await this.#records()) yield toBytes(`${toJson(record)}\n`);
  }

  /** Those of each version that is not just the start of another, as `eachVersion` gives them. */
  async #records(): Promise<Fields[]> {
    const copies = this.context?.copies?.get(this.path) ?? [];
    // A copy that cannot be read adds nothing, and a check reports it.
    const texts = await Promise.all(copies.map((copy) => readText(copy).catch(() => "")));
    texts.push(await readText(this.path));
    const versions = texts.filter((text, at) =>
      texts.lastIndexOf(text) === at &&
      !texts.some((other) => other !== text && other.startsWith(text))
    );
    if (versions.length === 1) return recordsIn(versions[0]);
    return versions.flatMap((text) => [{ $version: true }, ...recordsIn(text)]);
  }
}

function recordsIn(transcript: string): Fields[] {
  const pieces = transcript.replaceAll("\r\n", "\n").split(SPEAKER);
  const records: Fields[] = [];
  for (let at = 1; at < pieces.length; at += 3) {
    const [role, text] = [pieces[at] ?? pieces[at + 1], pieces[at + 2]];
    records.push({ role, message: { content: role === "user" ? text : partsOf(text) } });
  }
  return records;
}

function partsOf(reply: string): Fields[] {
  const [thought = "", thinking] = THINKING.exec(reply) ?? [];
  const parts = reply.slice(thought.length).split(TOOL_MARK).map((piece): Fields => {
    if (piece.startsWith(CALL_START)) return callIn(piece.slice(CALL_START.length));
    return { type: "text", text: piece.replace(/^\[Tool result\] .*/, "").trim() };
  });
  return thinking ? [{ type: "thinking", text: thinking.trim() }, ...parts] : parts;
}

function callIn(piece: string): Fields {
  const [name, ...lines] = piece.trimEnd().split("\n");
  const input = new Map<string, string>();
  let field = "";
  for (const line of lines) {
    const [, key, value] = FIELD.exec(line) ?? [];
    const isField = key && !input.has(key) && (!BODIES.includes(field) || AFTER_BODY.includes(key));
    if (isField) field = key;
    input.set(field, isField ? value : `${input.get(field) ?? ""}\n${line}`);
  }
  return { type: "tool_use", name, input: Object.fromEntries(input) };
}
