import { checkOptions } from "../base/options.ts";
import type { Codec } from "../events/formats/codec.ts";
import { codecOf } from "../events/formats/mod.ts";
import type { Format } from "../events/formats/names.ts";
import { requestFrom } from "../events/formats/request.ts";
import type { NativeInputs, NativeRequests } from "../events/formats/types.ts";
import type { Handle } from "../store/handle.ts";
import { keyedEvents } from "./keyed_events.ts";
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
    const label = (number?: number): string => number ? `message ${number}` : "the message";
    const events = keyedEvents(input, options.key, this.#codec, label);
    const acks = await storeEvents(this.#handle, events, options);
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
