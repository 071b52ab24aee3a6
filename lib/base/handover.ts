/** Turns code that calls back with values into a generator. */

/** A value that the producer has given, and the two ways to end its wait. */
type Offer<T> = { value: T; resume: () => void; stop: (reason: Error) => void };

/**
 * Yields what `produce` gives. Each `give` waits until the next value is asked for, so the producer
 * never runs ahead. It throws if the consumer has stopped.
 */
export async function* handedOver<T>(
  produce: (give: (value: T) => Promise<void>) => Promise<void>,
): AsyncGenerator<T> {
  /** Wakes the consumer with an offer, or with none once the producer has ended. */
  let present: (offer: Offer<T> | undefined) => void;
  const nextOffer = (): Promise<Offer<T> | undefined> =>
    new Promise((resolve) => {
      present = resolve;
    });
  let stopReason: Error | undefined;
  const give = (value: T): Promise<void> =>
    new Promise((resume, stop) => {
      if (stopReason) stop(stopReason);
      else present({ value, resume, stop });
    });

  let next = nextOffer();
  const done = produce(give);
  const settled = done.catch(() => {}).then(() => present(undefined));
  let offer = await next;
  try {
    while (offer) {
      next = nextOffer();
      yield offer.value;
      offer.resume();
      offer = await next;
    }
    await done;
  } finally {
    if (offer) {
      stopReason = new Error("the consumer has stopped");
      offer.stop(stopReason);
    }
    // The producer closes its files on the way out.
    await settled;
  }
}
