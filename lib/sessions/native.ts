import { InputError } from "../base/errors.ts";
import { isFields } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { finishedResult, isStreamResult } from "../events/formats/ai_sdk.ts";
import { UI } from "../events/formats/ai_sdk_ui.ts";
import type { Codec } from "../events/formats/codec.ts";
import { eventsFrom } from "../events/formats/events.ts";
import { codecUnlessUi, requestIn } from "../events/formats/mod.ts";
import type { Format } from "../events/formats/names.ts";
import type {
  NativeInputs,
  NativeRequests,
  StepStartHandler,
  UiMessage,
} from "../events/formats/types.ts";
import { type CheckedEvent, checkKey } from "../events/input.ts";
import type { Handle } from "../store/handle.ts";
import { decidedPath } from "./approvals.ts";
import { resultKeeper, storeAfterResults } from "./approved_results.ts";
import { activePath, pathAt } from "./nodes.ts";
import { appendUiMessages } from "./ui_messages.ts";
import { receive, type ReceiveOptions } from "./ui_request.ts";
import { type AppendOptions, storeEvents } from "./write.ts";

/** A session's conversation in one provider's own format. */
export class NativeSession<F extends Format> {
  readonly #handle: Handle;
  readonly #format: F;
  /** UI messages have none. */
  readonly #codec: Codec | undefined;

  /** @internal */
  constructor(handle: Handle, format: F) {
    this.#handle = handle;
    this.#format = format;
    this.#codec = codecUnlessUi(format);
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
    const codec = this.#codec;
    const label = (at: number) => () => Array.isArray(input) ? `message ${at + 1}` : "the message";
    const given: unknown[] = Array.isArray(input) ? input : [input];
    if (!codec) {
      return (await appendUiMessages(this.#handle, given, label, { ...options, key })).id;
    }
    const isAiSdk = this.#format === "ai-sdk";
    // Only a stream is waited for, so that other writes keep the order of their calls.
    const values = isAiSdk && isStreamResult(input) ? [await finishedResult(input)] : given;
    const events = values.flatMap((one, at) => keyedEventsFrom(one, codec, label(at)));
    if (key && Array.isArray(input) && events.some((event) => event.key)) {
      throw new InputError("Cannot use a key for the list and keys in its messages: choose one");
    }
    const keyed = key ? withKeys(events, key) : events;
    if (isAiSdk) return await storeAfterResults(this.#handle, keyed, options);
    const acks = await storeEvents(this.#handle, keyed, options);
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
    const format: Format = this.#format;
    if (format !== "ai-sdk" && format !== UI) return requestIn(this.#format, path);
    // An earlier request does not get the decisions that came later, which would run a call again.
    if (options.at !== undefined) return requestIn(this.#format, path);
    const decided = await decidedPath(this.#handle, path);
    const request = requestIn(this.#format, decided);
    const keep = format === UI ? undefined : resultKeeper(this.#handle, decided);
    return keep ? { ...request, experimental_onStepStart: keep } : request;
  }

  /**
   * In `ai-sdk-ui`, takes the body that `useChat` posts, and stores only what a user may say: a
   * prompt, an edit, a decision on a call, or a result of one of `clientTools`. Gives the stored
   * messages to call the model on, and the `onStepStart` for that call.
   */
  async receive(
    this: NativeSession<"ai-sdk-ui">,
    body: unknown,
    options: ReceiveOptions = {},
  ): Promise<{ messages: UiMessage[]; onStepStart?: StepStartHandler }> {
    checkOptions("receive", options, ["clientTools"]);
    if (this.#codec) throw new InputError(`Cannot receive in ${this.#format}: use "${UI}"`);
    return await receive(this.#handle, body, options);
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
