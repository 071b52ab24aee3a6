/** `tail -f` over all machines. */
import { formatUtc, later } from "../../base/time.ts";
import { followAll } from "../../progress/follow.ts";
import { filterOf, inTimeOrder, type TailLine, type TailOptions } from "../../progress/tail.ts";
import type { Store } from "../../store/store.ts";
import { countArg, tailArgs } from "./args.ts";
import type { ArgsOf } from "./calls.ts";
import { AWAY, type Feed, type FeedItem, interleave, reconnecting } from "./feeds.ts";
import { latestLines, newLines } from "./lists.ts";
import type { Machine } from "./machine.ts";
import { shareOut } from "./names.ts";
import { Repeats } from "./repeats.ts";

/** How many lines are remembered, to know them again when they come a second time. */
const REMEMBERED_LINES = 10_000;

/** The first batch is the last lines of all machines, so it waits until each has been heard of. */
export async function* follow(
  store: Store,
  machines: readonly Machine[],
  options: TailOptions & { signal?: AbortSignal },
): AsyncGenerator<TailLine[]> {
  const { count } = filterOf(store, options);
  const namesFor = shareOut(machines, options.names);
  const feeds = [undefined, ...machines].map((machine): Feed<TailLine[]> => (signal) => {
    const names = namesFor(machine);
    if (!names) return [[]];
    if (machine) return linesOf(machine, { ...tailArgs(store, options), names }, signal);
    return followAll(store, { ...options, names, signal });
  });

  const repeats = new Repeats(REMEMBERED_LINES);
  const awaited = new Set(feeds.keys());
  let past: TailLine[] = [];
  let fresh: TailLine[] = [];
  for await (const [from, batch] of interleave(feeds, options.signal)) {
    const lines = batch === AWAY ? [] : newLines(repeats, batch, from);
    const isFirstBatch = awaited.delete(from);
    if (isFirstBatch) past = past.concat(lines);
    else fresh = fresh.concat(lines);
    if (awaited.size > 0) continue;

    if (isFirstBatch) yield latestLines(past, count);
    if (fresh.length > 0) yield fresh.sort(inTimeOrder);
    past = [];
    fresh = [];
  }
}

/** A machine's batches. After a break, they go on from the last line that it gave. */
async function* linesOf(
  machine: Machine,
  args: ArgsOf<"follow">,
  signal: AbortSignal,
): AsyncGenerator<FeedItem<TailLine[]>> {
  const start = later(formatUtc(machine.store.now()), args.since ?? "");
  const repeats = new Repeats(REMEMBERED_LINES);
  let lastTime = "";
  let connections = 0;
  const connect = (): AsyncIterable<TailLine[]> => {
    connections++;
    // A missed line may have the same time as the last one, so all of that time are asked for again.
    const missed = { since: lastTime || start, count: countArg(Infinity) };
    const asked = connections === 1 ? args : { ...args, ...missed };
    return machine.stream("follow", asked, { patient: true, signal });
  };

  for await (const batch of reconnecting(machine, connect, signal)) {
    if (batch === AWAY) {
      yield AWAY;
      continue;
    }
    for (const { time } of batch) lastTime = later(lastTime, time ?? "");
    yield newLines(repeats, batch, connections).map((line) => machine.label(line));
  }
}
