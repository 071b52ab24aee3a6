/** Another machine, as something to make calls on. */
import { causeOf } from "../base/errors.ts";
import type { SshOrigin } from "../store/config.ts";
import type { Store } from "../store/store.ts";
import { type ArgsOf, type CallName, CALLS, type ItemOf } from "./calls.ts";
import { type CallOptions, Connection, unreadableAnswer } from "./connection.ts";

export class Machine {
  readonly name: string;
  /** How many rounds are under way. Their next question should find the connection open. */
  rounds = 0;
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
    if (this.#connection?.isClosed !== false) {
      this.#connection = new Connection(this.store, this.origin, () => this.rounds > 0);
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

  /** For a call that gives one item, and that the caller cannot do without. */
  async one<Name extends CallName>(call: Name, args: ArgsOf<Name>): Promise<ItemOf<Name>> {
    const [item] = await this.all(call, args, { patient: true });
    if (item === undefined) throw unreadableAnswer(this.origin, "it is empty");
    return item;
  }

  /** What the far side calls `local` has the origin's name here. */
  label<T extends object>(item: T): T & { origin: string } {
    return { ...item, origin: this.name };
  }

  warnOf(error: unknown, loss = "left out"): void {
    const cause = causeOf(error).replace(/^(?:Cannot reach|On) \S+: /, "");
    this.store.warn({ path: this.name, message: `${loss}: ${cause}` });
  }
}
