/** One ssh process, and the calls that are open on it. */
import { ZodError } from "zod";
import {
  causeOf,
  ConflictError,
  type ErrorCode,
  InputError,
  LogbookError,
  NotFoundError,
  TimeoutError,
} from "../../base/errors.ts";
import { InvalidIdError } from "../../base/ids.ts";
import type { ChildProcess } from "../../base/platform/types.ts";
import { clip, fromBytes, oneLine, toBytes } from "../../base/text.ts";
import { sleep } from "../../base/time.ts";
import { PlanNotFoundError } from "../../plans/files.ts";
import type { SshOrigin } from "../../store/config.ts";
import type { Store } from "../../store/store.ts";
import { Channel } from "./channel.ts";
import { decode, encode, PACKET, type Packet, type Request } from "./protocol.ts";
import { startSsh, unreachable, whyEnded, whySilent, whySlow } from "./ssh.ts";

const TICK_MS = 100;
/** A connection stays open this long after its last call, since one call often leads to the next. */
const LINGER_MS = 200;
/** How long a patient call waits with no sign of life at all. */
const PATIENCE_MS = 15_000;
const MAX_STDERR = 4000;

const ERROR_CLASSES = new Map<string, typeof LogbookError>([
  ["InputError", InputError],
  ["InvalidIdError", InvalidIdError],
  ["NotFoundError", NotFoundError],
  ["ConflictError", ConflictError],
  ["TimeoutError", TimeoutError],
]);

export interface CallOptions {
  /** Waits for as long as the machine is there, and not only until its timeout. */
  patient?: boolean;
  signal?: AbortSignal;
}

interface OpenCall {
  items: Channel<unknown>;
  patient: boolean;
  /** Counted in ticks, so that the time for which this process was busy does not count. */
  waitedMs: number;
}

export class Connection {
  isClosed = false;
  readonly #calls = new Map<number, OpenCall>();
  readonly #requests = new Channel<Request>();
  readonly #clock = setInterval(() => this.#tick(), TICK_MS);
  #child: ChildProcess | undefined;
  #wasGreeted = false;
  #hasCanceledCall = false;
  #lastId = 0;
  #idleMs = 0;

  constructor(readonly store: Store, readonly origin: SshOrigin, readonly isNeeded: () => boolean) {
    this.#run().catch((error) => this.#close(error));
  }

  /** Yields a call's items, unchecked. It ends early and quietly if the signal aborts. */
  async *call(call: string, args: unknown, options: CallOptions): AsyncGenerator<unknown> {
    const { patient = false, signal } = options;
    const id = ++this.#lastId;
    const items = new Channel<unknown>();
    const stop = (): void => items.close();
    this.#calls.set(id, { items, patient, waitedMs: 0 });
    this.#requests.put({ id, call, args, sources: this.store.pickedSources });
    signal?.addEventListener("abort", stop);
    try {
      if (!signal?.aborted) yield* items;
    } finally {
      signal?.removeEventListener("abort", stop);
      const wasUnfinished = this.#calls.delete(id);
      if (wasUnfinished) {
        this.#requests.put({ cancel: id });
        this.#hasCanceledCall = true;
      }
      if (!this.#wasGreeted && this.#calls.size === 0) this.#close();
    }
  }

  /** Always ends by throwing, with the reason why ssh ended. */
  async #run(): Promise<void> {
    const child = await startSsh(this.origin, this.store.env);
    this.#child = child;
    if (this.isClosed) child.kill("SIGTERM");
    this.#sendRequests(child).catch(() => {}); // If ssh takes no more, its exit tells why.
    let stderr = "";
    const keep = (bytes: Uint8Array): void => {
      stderr = (stderr + fromBytes(bytes)).slice(-MAX_STDERR);
    };
    const stopReading = new AbortController();
    const errorsRead = child.stderr
      .pipeTo(new WritableStream({ write: keep }), { signal: stopReading.signal }).catch(() => {});
    try {
      await this.#receivePackets(child);
      const { code } = await child.status;
      // A ControlPersist master or a proxy may hold stderr open for good.
      await Promise.race([errorsRead, sleep(TICK_MS, stopReading.signal)]);
      const cause = this.#wasGreeted
        ? "the connection was lost, so try again"
        : whyEnded(this.origin, code, stderr);
      throw unreachable(this.origin, cause);
    } finally {
      stopReading.abort();
    }
  }

  async #sendRequests({ stdin }: ChildProcess): Promise<void> {
    const writer = stdin.getWriter();
    for await (const request of this.#requests) await writer.write(toBytes(encode(request)));
    await writer.close();
  }

  async #receivePackets({ stdout }: ChildProcess): Promise<void> {
    try {
      for await (const value of decode(stdout)) this.#receive(PACKET.parse(value));
    } catch (error) {
      throw unreadableAnswer(this.origin, error);
    }
  }

  #receive({ hello, warning, similar = [], id, item, end, error }: Packet): void {
    const { name } = this.origin;
    this.#wasGreeted ||= hello !== undefined;
    for (const call of this.#calls.values()) if (call.patient) call.waitedMs = 0;
    if (warning) this.store.warn({ ...warning, path: `${name}:${oneLine(warning.path)}` });
    for (const similarId of similar) this.store.remoteIds.add(similarId);

    if (id === undefined) return;
    const call = this.#calls.get(id);
    if (!call) return; // It was canceled.
    if (item !== undefined) call.items.put(item);
    if (end || error) {
      this.#calls.delete(id);
      call.items.close(error && errorFrom(name, error));
    }
  }

  #tick(): void {
    const isIdle = this.#calls.size === 0 && !this.isNeeded();
    this.#idleMs = isIdle ? this.#idleMs + TICK_MS : 0;
    if (this.#idleMs >= LINGER_MS) return this.#close();
    const { origin } = this;
    for (const call of this.#calls.values()) {
      const isPatient = call.patient && this.#wasGreeted;
      const limit = Math.max(origin.timeoutMs, isPatient ? PATIENCE_MS : 0);
      call.waitedMs += TICK_MS;
      if (call.waitedMs < limit) continue;
      if (isPatient || !this.#wasGreeted) {
        return this.#close(unreachable(origin, whySilent(origin, limit)));
      }
      // A live view may share the connection, so only this call is given up.
      call.items.close(unreachable(origin, whySlow(origin)));
    }
  }

  /** An idle ssh ends with its input. One that is still at work would keep this process waiting. */
  #close(error?: unknown): void {
    if (this.isClosed) return;
    this.isClosed = true;
    clearInterval(this.#clock);
    this.#requests.close();
    if (error || this.#hasCanceledCall) this.#child?.kill("SIGTERM");
    for (const { items } of this.#calls.values()) items.close(error);
  }
}

export function unreadableAnswer(origin: SshOrigin, error: unknown): LogbookError {
  const fault = error instanceof ZodError
    ? `a bad ${error.issues[0].path.join(".") || "item"}`
    : causeOf(error);
  const cause = oneLine(clip(fault, 80));
  const advice = "so run the same release of logbook on both machines";
  return unreachable(origin, `its answer makes no sense (${cause}), ${advice}`);
}

function errorFrom(origin: string, failure: NonNullable<Packet["error"]>): LogbookError {
  const { name, code, subject, path = "" } = failure;
  const message = `On ${origin}: ${oneLine(failure.message)}`;
  // A hint puts the subject into a command for this machine, where a session needs its origin.
  const isSession = typeof subject === "string";
  const options = {
    code: code as ErrorCode,
    subject: isSession ? `${origin}/${oneLine(subject)}` : subject,
  };
  if (name === "PlanNotFoundError") {
    // Its constructor words a message of its own, which would not name the machine.
    return Object.assign(new PlanNotFoundError(path, undefined, options), { message });
  }
  const Failure = ERROR_CLASSES.get(name) ?? LogbookError;
  return new Failure(message, options);
}
