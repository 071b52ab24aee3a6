/** The way to another machine, as something to make calls on. */
import { causeOf, InputError } from "../../base/errors.ts";
import { describeZodError } from "../../base/zod_error.ts";
import type { SshOrigin } from "../../store/config.ts";
import type { Store } from "../../store/store.ts";
import { type ArgsOf, type CallName, CALLS, type ItemOf } from "./calls.ts";
import { type CallOptions, Connection, unreadableAnswer } from "./connection.ts";

export class Link {
  readonly name: string;
  /** While above zero, an idle connection stays open, since a round may have more to ask. */
  activeRounds = 0;
  /** Calls that overlap share it, so a live view and its keys need only one. */
  #connection: Connection | undefined;

  constructor(readonly store: Store, readonly origin: SshOrigin) {
    this.name = origin.name;
  }

  /** Yields a call's items as they come, each checked for its shape. */
  async *stream<Name extends CallName>(
    call: Name,
    args: ArgsOf<Name>,
    options: CallOptions = {},
  ): AsyncGenerator<ItemOf<Name>> {
    // The far side would take a bad argument for one of a later release.
    const { error } = CALLS[call].args.safeParse(args);
    if (error) throw new InputError(`Cannot ask ${this.name}: ${describeZodError(error)}`);
    if (!this.#connection || this.#connection.isClosed) {
      this.#connection = new Connection(this.store, this.origin, () => this.activeRounds > 0);
    }
    // A machine that was asked for by name is worth waiting for.
    const { patient = this.store.picksOrigins, signal } = options;
    for await (const item of this.#connection.call(call, args, { patient, signal })) {
      const checked = CALLS[call].item.safeParse(item);
      if (!checked.success) throw unreadableAnswer(this.origin, checked.error);
      yield checked.data as ItemOf<Name>;
    }
  }

  async all<Name extends CallName>(
    call: Name,
    args: ArgsOf<Name>,
    options?: CallOptions,
  ): Promise<ItemOf<Name>[]> {
    const items: ItemOf<Name>[] = [];
    for await (const item of this.stream(call, args, options)) items.push(item);
    return items;
  }

  /** All of a call's items, each with this machine's name as its origin. */
  async labeled<Name extends CallName>(
    call: Name,
    args: ArgsOf<Name>,
    signal: AbortSignal,
  ): Promise<(ItemOf<Name> & { origin: string })[]> {
    return (await this.all(call, args, { signal })).map((item) => this.label(item));
  }

  /** For a call that gives one item, and that the caller cannot do without. */
  async one<Name extends CallName>(call: Name, args: ArgsOf<Name>): Promise<ItemOf<Name>> {
    const [item] = await this.all(call, args, { patient: true });
    if (item === undefined) throw unreadableAnswer(this.origin, "it is empty");
    return item;
  }

  /** What the far side calls `local` has the origin's name here. */
  label<T>(item: T): T & { origin: string } {
    return { ...item, origin: this.name };
  }

  warnOf(error: unknown, loss = "left out"): void {
    // The warning's path names the machine already.
    const cause = causeOf(error).replace(/^(?:Cannot reach|On) \S+: /, "");
    this.store.warn({ path: this.name, message: `${loss}: ${cause}` });
  }
}
