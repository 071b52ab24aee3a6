import { InputError } from "../base/errors.ts";
import { isFields } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import type { Codec } from "../events/formats/codec.ts";
import { eventsFrom } from "../events/formats/events.ts";
import { codecOf } from "../events/formats/mod.ts";
import type { Format } from "../events/formats/names.ts";
import { requestFrom } from "../events/formats/request.ts";
import type { NativeInputs, NativeRequests } from "../events/formats/types.ts";
import { type CheckedEvent, checkKey } from "../events/input.ts";
import type { Handle } from "../store/handle.ts";
import { activePath, pathAt } from "./nodes.ts";
import { type AppendOptions, storeEvents } from "./write.ts";

/** A session's conversation in one provider's own format. */
export class NativeSession<F extends Format> {
  readonly #handle: Handle;
  readonly #codec: Codec;

  /** @internal */
  constructor(handle: Handle, format: F) {
    this.#handle = handle;
    this.#codec = codecOf(format);
  }

  /**
   * Adds a message, a list of them, or a whole response with its model, usage and stop reason.
   * All is stored or nothing. Gives the id of the last node, or `null` if there was nothing to add.
   * A `key` in a message is the key of its write, and no part of the message.
   */
  async append<Input extends NativeInputs[F]>(
    input: Input | readonly Input[],
    options: AppendOptions & { key?: string } = {},
  ): Promise<string | null> {
    checkOptions("append", options, ["ifActive", "key"]);
    this.#handle.refuseForeign("add to");
    const key = checkKey(options.key);
    const events = Array.isArray(input)
      ? input.flatMap((one, at) => keyedEventsFrom(one, this.#codec, () => `message ${at + 1}`))
      : keyedEventsFrom(input, this.#codec, () => "the message");
    if (key && Array.isArray(input) && events.some((event) => event.key)) {
      throw new InputError("Cannot use a key for the list and keys in its messages: choose one");
    }
    const acks = await storeEvents(this.#handle, key ? withKeys(events, key) : events, options);
    return acks.at(-1)?.id ?? null;
  }

  /**
   * The active path as its part of a request. Any session of any source gives one. With `at`, a
   * node's id or the start of it, it is the request as it was when that node had just been added.
   */
  async request(options: { at?: string } = {}): Promise<NativeRequests[F]> {
    checkOptions("request", options, ["at"]);
    const path = options.at === undefined
      ? [...await activePath(this.#handle, {})]
      : await pathAt(this.#handle, options.at);
    return requestFrom(path, this.#codec) as NativeRequests[F];
  }
}

/** No provider has a field `key` in a message, and some refuse a message that has one. */
function keyedEventsFrom(value: unknown, codec: Codec, label: () => string): CheckedEvent[] {
  if (!isFields(value) || !Object.hasOwn(value, "key")) return eventsFrom(value, codec, label);
  const { key: given, ...message } = value;
  const key = checkKey(given);
  const events = eventsFrom(message, codec, label);
  return key ? withKeys(events, key) : events;
}

/**
 * Each event gets a key of its own, so that a repeat can finish a write that was cut short. The
 * last has the caller's key, which is therefore stored only once they all are.
 */
function withKeys(events: readonly CheckedEvent[], key: string): CheckedEvent[] {
  const last = events.length - 1;
  return events.map((event, at) => ({ ...event, key: at === last ? key : `${key}#${at + 1}` }));
}
