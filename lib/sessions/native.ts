import { InputError } from "../base/errors.ts";
import { checkOptions } from "../base/options.ts";
import { finishedResult, isStreamResult } from "../events/formats/ai_sdk.ts";
import { UI } from "../events/formats/ai_sdk_ui.ts";
import type { Codec } from "../events/formats/codec.ts";
import { codecUnlessUi, requestIn } from "../events/formats/mod.ts";
import type { Format } from "../events/formats/names.ts";
import type {
  NativeInputs,
  NativeRequests,
  StepStartHandler,
  UiMessage,
} from "../events/formats/types.ts";
import { checkKey } from "../events/input.ts";
import type { Handle } from "../store/handle.ts";
import { decidedPath } from "./approvals.ts";
import { resultKeeper, storeAfterResults } from "./approved_results.ts";
import { keyedEvents } from "./keyed_events.ts";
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
    const label = (number?: number): string => number ? `message ${number}` : "the message";
    const key = checkKey(options.key);
    if (!this.#codec) {
      return (await appendUiMessages(this.#handle, input, label, { ...options, key })).id;
    }
    // Only a stream is waited for, so that other writes keep the order of their calls.
    const given = isStreamResult(input) ? await finishedResult(input) : input;
    const events = keyedEvents(given, key, this.#codec, label);
    if (this.#format === "ai-sdk") return await storeAfterResults(this.#handle, events, options);
    const acks = await storeEvents(this.#handle, events, options);
    return acks.at(-1)?.id ?? null;
  }

  /**
   * The active path as its part of a request. Any session of any source gives one. With `at`, a
   * node's id or the start of it, it is the request as it was when that node had just been added.
   * Later compactions do not count, and at a summary it is the request just after that one.
   * Anthropic's `system` is made of the leading system messages.
   */
  async request(options: { at?: string } = {}): Promise<NativeRequests[F]> {
    checkOptions("request", options, ["at"]);
    const format = this.#format;
    // An earlier request does not get the decisions that came later, which would run a call again.
    if (options.at !== undefined) return requestIn(format, await pathAt(this.#handle, options.at));
    const path = await activePath(this.#handle);
    if (format !== "ai-sdk" && format !== UI) return requestIn(format, path);
    const decided = await decidedPath(this.#handle, path);
    const request = requestIn(format, decided);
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
