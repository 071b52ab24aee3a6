/** Turns messages in a provider's format into events, with the keys that make them safe to repeat. */
import { InputError } from "../base/errors.ts";
import { isFields } from "../base/json.ts";
import type { Codec } from "../events/formats/codec.ts";
import { eventsFrom } from "../events/formats/events.ts";
import { type CheckedEvent, checkKey } from "../events/input.ts";

/**
 * `input` is a message, a whole response or a list of them, and `key` is for all of it. `label`
 * names it in an error, and is given the number of a message in a list.
 */
export function keyedEvents(
  input: unknown,
  key: unknown,
  codec: Codec,
  label: (number?: number) => string,
): CheckedEvent[] {
  const events = Array.isArray(input)
    ? input.flatMap((one, at) => withOwnKey(one, codec, () => label(at + 1)))
    : withOwnKey(input, codec, label);
  if (key !== undefined && Array.isArray(input) && events.some((event) => event.key)) {
    throw new InputError(
      `Cannot store ${label()}: the list has a key and so has a message in it, so choose one`,
    );
  }
  return withKeys(events, key, label);
}

/** No provider has a field `key` in a message, and some refuse a message that has one. */
function withOwnKey(value: unknown, codec: Codec, label: () => string): CheckedEvent[] {
  if (!isFields(value) || !Object.hasOwn(value, "key")) return eventsFrom(value, codec, label);
  const { key, ...message } = value;
  return withKeys(eventsFrom(message, codec, label), key, label);
}

/**
 * Each event gets a key of its own, so that a repeat can finish a write that was cut short. The
 * last has the caller's key, which is therefore stored only once they all are.
 */
function withKeys(events: CheckedEvent[], given: unknown, label: () => string): CheckedEvent[] {
  const key = checkKey(given, label);
  if (!key) return events;
  const last = events.length - 1;
  return events.map((event, at) =>
    at === last ? { ...event, key } : { ...event, key: `${key}#${at + 1}`, partOf: key }
  );
}
