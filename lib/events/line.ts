/** From an event to its line in a log, and back. Both ways go by the same shapes. */
import { InputError } from "../base/errors.ts";
import { type Fields, tidyJson, toJson } from "../base/json.ts";
import { MAX_EVENT_BYTES, MAX_JSON_DEPTH, MIB } from "../base/limits.ts";
import { toBytes } from "../base/text.ts";
import { toUtc } from "../base/time.ts";
import { restoreInputs, withoutParsedInputs } from "./arguments.ts";
import { Flaw, TOO_DEEP } from "./rules.ts";
import { hasEnvelope, refuseNewerFormat, storedEvent } from "./stored.ts";
import type { Event } from "./types.ts";
import { isPlainJson, restoreValues, typedValuesIn } from "./values.ts";

const NO_ENVELOPE = 'it lacks "type", "seq" or "active"';

/**
 * The line of an event that has its envelope, without the line feed.
 * Throws `InputError` for an event that would not be read back as it is.
 */
export function encodeEvent(given: Fields): string {
  const event = withoutParsedInputs(given);
  let line: string;
  try {
    line = jsonOf(event);
  } catch (error) {
    if (error instanceof Flaw) throw error.refusal("the event");
    // The runtime could not even build so long a string.
    throw error instanceof RangeError ? tooLarge() : error;
  }
  // No code unit takes more than three bytes, so most lines need no measuring.
  if (line.length <= MAX_EVENT_BYTES / 3) return line;
  if (line.length <= MAX_EVENT_BYTES && toBytes(line).length <= MAX_EVENT_BYTES) return line;
  throw tooLarge();
}

function jsonOf(event: Fields): string {
  if (isPlainJson(event)) return tidyJson(JSON.stringify(storedForm(event)));
  const typed = typedValuesIn(event);
  const stored = storedForm(event);
  return toJson(typed.length > 0 ? { ...stored, typed } : stored);
}

/** Checks an event as a reader will, so that nothing is written that could not be read. */
function storedForm(event: Fields): Fields {
  if (!hasEnvelope(event)) throw new Flaw(NO_ENVELOPE);
  return storedEvent(event) ?? event;
}

function tooLarge(): InputError {
  return new InputError(
    `Cannot store the event: it is over the limit of ${MAX_EVENT_BYTES / MIB} MiB, so split it, ` +
      "or keep large data in a file and store its path",
  );
}

/**
 * The event of a record, or else why its line is damaged. It changes `record` in place. A type
 * from a later release counts as activity. Throws at the header of a log in a later format.
 */
export function decodeEvent(record: Fields): Event | string {
  refuseNewerFormat(record);
  // Restored first, so that an edited list cannot put bytes where readers count on text.
  if (record.typed !== undefined) {
    restoreValues(record, record.typed);
    delete record.typed;
  }
  if (!hasEnvelope(record)) return `the line is no event: ${NO_ENVELOPE}`;
  record.time = toUtc(record.time);
  try {
    const event = storedEvent(record) as Event | undefined;
    if (!event) {
      const { time, seq, active } = record as Event;
      return { type: "activity", time, seq, active };
    }
    if (event.type === "message") restoreInputs(event.content);
    if (event.type === "compaction") event.keeps_system = true;
    return event;
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    const depth = error.message === TOO_DEEP ? `, nested over ${MAX_JSON_DEPTH} deep` : "";
    return `the ${record.type} event has a bad "${error.path[0]}"${depth}`;
  }
}
