/** Values that any number of writers put in, and one reader takes out in order. */
export class Channel<T> implements AsyncIterable<T> {
  #values: T[] = [];
  #end: { error?: unknown } | undefined;
  #wake: (() => void) | undefined;

  put(value: T): void {
    if (!this.#end) this.#values.push(value);
    this.#wake?.();
  }

  /** The reader gets what is in already, and then the error, if there is one. */
  close(error?: unknown): void {
    this.#end ??= { error };
    this.#wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    while (this.#values.length > 0 || !this.#end) {
      if (this.#values.length > 0) yield* this.#values.splice(0);
      else await this.#nextChange();
    }
    if (this.#end.error) throw this.#end.error;
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
