/** Records a stream of JSON Lines in a session, as the lines arrive. */
import { blocksOf, linesIn } from "../base/disk/lines.ts";
import { asUtf8, type Chunks } from "../base/disk/read.ts";
import { causeOf, InputError } from "../base/errors.ts";
import { asFields, parseJson } from "../base/json.ts";
import { MAX_EVENT_BYTES, MIB } from "../base/limits.ts";
import { isBlank, plural } from "../base/text.ts";
import { codecUnlessUi } from "../events/formats/mod.ts";
import type { Format } from "../events/formats/names.ts";
import { type CheckedEvent, checkEvent, checkKey } from "../events/input.ts";
import type { Handle } from "../store/handle.ts";
import { keyedEvents } from "./keyed_events.ts";
import { appendUiMessages } from "./ui_messages.ts";
import { storeEvents } from "./write.ts";

/** What the lines are, and who hears that they are stored. */
export type RecordLinesOptions = {
  /**
   * Each line is a message, a whole response or a list in this format, and not one of logbook's
   * events. It may have a `key`, which a list takes as `{ key, messages }`.
   */
  format?: Format;
  /**
   * Called in order for each line that is not blank, once it is on disk. A line of several messages
   * gives its last, and one with nothing to store gives two nulls.
   */
  onAck?: (ack: { seq: number | null; id: string | null }) => unknown;
};

/** Records JSON Lines as they arrive, up to the first bad one, and gives how many there were. */
export async function recordLines(
  handle: Handle,
  chunks: Chunks,
  { format, onAck }: RecordLinesOptions,
): Promise<number> {
  const codec = format === undefined ? undefined : codecUnlessUi(format);
  const eventsIn = (value: unknown, line: () => string): CheckedEvent[] => {
    if (!codec) return [checkEvent(value, line)];
    const { input, key, label } = inputOfLine(value, line);
    return keyedEvents(input, key, codec, label);
  };
  let stored = 0;
  let lineNumber = 0;
  // The events of each line that is not stored yet.
  const pending: CheckedEvent[][] = [];
  const flush = async (): Promise<void> => {
    const lines = pending.splice(0);
    const events = lines.flat();
    const acks = events.length > 0 ? await storeEvents(handle, events) : [];
    stored += acks.length;
    if (!onAck) return;
    let count = 0;
    for (const { length } of lines) {
      count += length;
      await onAck(length > 0 ? acks[count - 1] : { seq: null, id: null });
    }
  };
  // Where a UI message goes depends on those before it, so each line is a write of its own.
  const storeUi = async (value: unknown, line: () => string): Promise<void> => {
    const { input, key, label } = inputOfLine(value, line);
    const ack = await appendUiMessages(handle, input, label, { key: checkKey(key, line) });
    stored++;
    await onAck?.(ack);
  };
  // A session that cannot be written to is refused now, and not when the first line arrives.
  await handle.writeConversation("add to", () => {});
  try {
    for await (const { kind, bytes } of blocksOf(asUtf8(chunks))) {
      if (kind === "overlong") {
        throw refusal(lineNumber + 1, `it is over the limit of ${MAX_EVENT_BYTES / MIB} MiB`);
      }
      try {
        for (const line of linesIn(bytes)) {
          lineNumber++;
          const value = parseLine(line, lineNumber);
          if (value === undefined) continue;
          const name = (): string => `line ${lineNumber}`;
          if (format === "ai-sdk-ui") await storeUi(value, name);
          else pending.push(eventsIn(value, name));
        }
      } finally {
        // The lines before a bad one are stored too.
        await flush();
      }
    }
  } catch (error) {
    if (error instanceof Error) error.message += `; ${plural(stored, "event")} stored before it`;
    throw error;
  }
  return stored;
}

/** A list has no place for a key, so it may come in a wrapper that has nothing else. */
function inputOfLine(
  value: unknown,
  line: () => string,
): { input: unknown; key?: unknown; label: (number?: number) => string } {
  const label = (number?: number): string => number ? `message ${number} of ${line()}` : line();
  const { key, messages, ...others } = asFields(value);
  const isWrapper = Array.isArray(messages) && Object.keys(others).length === 0;
  return isWrapper ? { input: messages, key, label } : { input: value, label };
}

const strictUtf8 = new TextDecoder("utf-8", { fatal: true });

/** Gives nothing for a blank line. */
function parseLine(bytes: Uint8Array, line: number): unknown {
  let text: string;
  try {
    text = strictUtf8.decode(bytes);
  } catch {
    throw refusal(line, "it is not UTF-8 text");
  }
  try {
    return isBlank(text) ? undefined : parseJson(text);
  } catch (error) {
    if (error instanceof RangeError) throw refusal(line, error.message);
    throw refusal(line, `it is not JSON (${causeOf(error)})`);
  }
}

function refusal(line: number, cause: string): InputError {
  return new InputError(`Cannot store line ${line}: ${cause}`);
}
