/** The far side: answers another machine's calls, from this machine's own sessions alone. */
import type { Chunks } from "../../base/disk/read.ts";
import { causeOf, LogbookError } from "../../base/errors.ts";
import { SHORT_ID } from "../../base/ids.ts";
import { Pacer } from "../../base/pacer.ts";
import { quote } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { PlanNotFoundError } from "../../plans/files.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { type CallName, CALLS } from "./calls.ts";
import { type Handler, HANDLERS, type SessionOf } from "./handlers.ts";
import { type Call, decode, encode, type Packet, REQUEST, UNKNOWN_CALL } from "./protocol.ts";

const BEAT_MS = 2000;

/** Serves until the input ends. What was asked by then is finished, so no write is cut short. */
export async function serve(
  given: Store,
  sessionOf: SessionOf,
  input: Chunks,
  write: (text: string) => void,
): Promise<void> {
  const open = new Map<number, { stop: AbortController; done: Promise<void> }>();
  const stopAll = (): void => open.forEach(({ stop }) => stop.abort());
  const send = (packet: Packet): void => {
    try {
      write(encode(packet));
    } catch {
      stopAll(); // Nobody is listening any more.
    }
  };
  const beats = new Pacer({ minMs: BEAT_MS / 2 });
  const beat = (): void => {
    if (open.size > 0 && beats.take()) send({ beat: true });
  };
  const own = given.with({
    origins: [LOCAL],
    onWarning({ incidental, ...warning }) {
      if (!incidental) send({ warning });
    },
    // A scan keeps the timer from running, so its progress has to send the beats.
    onProgress: beat,
  });
  const sendSimilar = similarSender(send);

  async function run({ id, call, args, sources }: Call, signal: AbortSignal): Promise<void> {
    try {
      const store = sources ? own.with({ from: sources }) : own;
      const checked = isCallName(call) && CALLS[call].args.safeParse(args).data;
      if (!checked) throw unknownCall(call);
      const handler = HANDLERS[call] as Handler<unknown, unknown>;
      for await (const item of await handler(store, checked, signal, sessionOf)) {
        sendSimilar(store);
        send({ id, item });
      }
      send({ id, end: true });
    } catch (error) {
      const { name, code, message, subject } = error instanceof LogbookError
        ? error
        : new LogbookError(causeOf(error));
      const path = error instanceof PlanNotFoundError ? error.path : undefined;
      send({ id, error: { name, code, message, subject, path } });
    }
  }

  // A login script may have left a line unfinished.
  write("\n");
  send({ hello: VERSION });
  const timer = setInterval(beat, BEAT_MS);
  try {
    for await (const value of decode(input)) {
      const request = REQUEST.safeParse(value).data;
      if (!request) continue; // It is of a later release.
      if ("cancel" in request) {
        open.get(request.cancel)?.stop.abort();
        continue;
      }
      const stop = new AbortController();
      const done = run(request, stop.signal).finally(() => open.delete(request.id));
      open.set(request.id, { stop, done });
    }
  } finally {
    clearInterval(timer);
    stopAll();
    await Promise.all(Array.from(open.values(), ({ done }) => done));
  }
}

function unknownCall(name: string): LogbookError {
  return new LogbookError(
    `logbook ${VERSION} ${UNKNOWN_CALL} ${quote(name)} in this form, so upgrade it there`,
  );
}

function isCallName(name: string): name is CallName {
  return Object.hasOwn(CALLS, name);
}

/** Tells, once each, of the ids here that share their short form with another. */
function similarSender(send: (packet: Packet) => void): (store: Store) => void {
  const told = new Set<string>();
  let seen: string[] | undefined;
  return (store) => {
    if (seen === store.seenIds) return;
    seen = store.seenIds;
    const byStart = Map.groupBy(new Set(seen), (id) => id.slice(0, SHORT_ID));
    const similar = [...byStart.values()].filter((ids) => ids.length > 1).flat()
      .filter((id) => !told.has(id));
    for (const id of similar) told.add(id);
    if (similar.length > 0) send({ similar });
  };
}
