/** Runs a program to its end, and gathers what it prints. */
import { gather } from "../bytes.ts";
import { MAX_EVENT_BYTES, MIB } from "../limits.ts";
import { fromBytes, toBytes } from "../text.ts";
import { os } from "./mod.ts";
import type { ChildProcess, Signal, SpawnOptions } from "./types.ts";

/** Its stdout and stderr are gathered, unless they are sent elsewhere. */
export interface ProgramOptions extends Omit<SpawnOptions, "stdin"> {
  /** The text for its stdin, in pieces. */
  input?: string[] | Generator<string>;
  /** By default it may take any time. */
  timeoutMs?: number;
}

export interface ProgramResult {
  code: number;
  signal: Signal | null;
  output: Uint8Array;
  errors: string;
}

/** Throws if the program cannot start. Kills it and throws if it is too slow or prints too much. */
export async function runProgram(
  program: string,
  args: readonly string[],
  { input, timeoutMs, stdout = "piped", stderr = "piped", ...options }: ProgramOptions = {},
): Promise<ProgramResult> {
  const stdin = input ? "piped" : "null";
  const child = await os.spawn(program, args, { ...options, stdin, stdout, stderr });
  // It need not read its input, so a failure to write is not an error.
  if (input) feed(child, input).catch(() => {});
  const stop = new AbortController();
  stop.signal.addEventListener("abort", () => child.kill("SIGKILL"));
  const timer = timeoutMs === undefined ? undefined : setTimeout(
    () => stop.abort(new Error(`it did not end within ${timeoutMs / 1000} s`)),
    timeoutMs,
  );
  try {
    const [output, errors, status] = await Promise.all([
      stdout === "piped" ? drain(child.stdout, stop.signal) : new Uint8Array(),
      stderr === "piped" ? drain(child.stderr, stop.signal) : new Uint8Array(),
      child.status,
    ]);
    stop.signal.throwIfAborted();
    return { ...status, output, errors: fromBytes(errors).trim() };
  } catch (error) {
    stop.abort();
    await child.status;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** What a system's tool prints, whatever its exit code. Empty if it is missing or was cut short. */
export async function outputOf(
  program: string,
  args: readonly string[],
  env?: Record<string, string>,
): Promise<string> {
  const options = { env, stderr: "null", timeoutMs: 10_000 } as const;
  const result = await runProgram(program, args, options).catch(() => undefined);
  // Half a list would pass for a whole one.
  return result && !result.signal ? fromBytes(result.output) : "";
}

async function feed(child: ChildProcess, input: Iterable<string>): Promise<void> {
  const writer = child.stdin.getWriter();
  for (const text of input) await writer.write(toBytes(text));
  await writer.close();
}

async function drain(pipe: ReadableStream<Uint8Array>, signal: AbortSignal): Promise<Uint8Array> {
  // The signal lets go of the pipe, which a program that this one started may hold open.
  const bytes = await gather(pipe.pipeThrough(new TransformStream(), { signal }), MAX_EVENT_BYTES);
  if (bytes) return bytes;
  throw new Error(`its output is over the limit of ${MAX_EVENT_BYTES / MIB} MiB`);
}
