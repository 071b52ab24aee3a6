/** Yields a session's events from a cursor on, as they are written. */
import { dirname } from "@std/path";
import { Pacer, timeSharer } from "../base/pacer.ts";
import { fs } from "../base/platform/mod.ts";
import { checkCount } from "../base/text.ts";
import type { Log } from "../sources/source.ts";
import { timesToLook } from "../store/changes.ts";
import { pathOf } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import { EventReader, type NumberedEvent } from "./event_reader.ts";

/** Where a subscription begins and ends. */
export type SubscribeOptions = {
  /** The `seq` of the last event that you have. By default it begins with the first. */
  after?: number;
  /** With `false`, it ends after the events that are there now. */
  follow?: boolean;
  signal?: AbortSignal;
};

// Finding another tool's new files costs far more than looking at the known ones.
const REFRESH_MS = 5000;

export async function* subscribe(
  handle: Handle,
  { after = 0, follow = true, signal }: SubscribeOptions,
): AsyncGenerator<NumberedEvent> {
  const { store } = handle;
  const reader = new EventReader(store, checkCount(after, "seq to go on after"));
  const refreshes = new Pacer({ minMs: REFRESH_MS });
  const giveWay = timeSharer();
  let isFirst = true;
  const hadCompanion = handle.journal.exists();
  const folder = dirname(pathOf(handle.entry));
  const readings = follow ? timesToLook(store, signal, folder) : ["once"];
  for await (const _ of readings) {
    if (refreshes.take() || !fs.exists(pathOf(handle.entry))) await handle.refresh();
    const { log } = handle.entry;
    if (!log) {
      // An agent can have a plan or a question before its own log exists.
      if (hadCompanion && !handle.journal.exists()) return;
      continue;
    }
    const isRewritten = log.source.supersedes || log.source.changesInPlace;
    if (isRewritten && (follow || after > 0)) {
      const message = "its tool rewrites it whole, so a cursor holds only until it changes";
      store.warn({ path: log.path, message });
    }
    for await (const events of newBatches(reader, log)) {
      for (const event of events) {
        if (signal?.aborted) return;
        yield event;
      }
      await giveWay();
      if (signal?.aborted) return;
    }
    if (reader.isGone && reader.seq === 0) throw handle.journal.gone();
    if (reader.isGone) return;
    if (isFirst && reader.seq < after) {
      const message = `the log ends at seq ${reader.seq}, so the cursor ${after} may be another's`;
      store.warn({ path: log.path, message });
    }
    if (!follow && reader.stop?.heldBack) store.warn(reader.stop.heldBack);
    isFirst = false;
  }
}

/** A write waits until its batch is asked for, so the reader is never more than one ahead. */
async function* newBatches(reader: EventReader, log: Log): AsyncGenerator<NumberedEvent[]> {
  const { readable, writable } = new TransformStream<NumberedEvent[], NumberedEvent[]>();
  const writer = writable.getWriter();
  const reading = reader.readOn(log, (events) => writer.write(events))
    .then(() => writer.close(), (error) => writer.abort(error));
  try {
    yield* readable;
  } finally {
    // Stopping early makes the next write fail, and the reader closes its files on the way out.
    await reading.catch(() => {});
  }
}
