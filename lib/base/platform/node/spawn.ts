/** Child processes on Node, with web streams as on Deno. */
import { spawn as start } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import type { ChildProcess, SpawnOptions } from "../types.ts";

const STDIO = { inherit: "inherit", piped: "pipe", null: "ignore" } as const;

export async function spawn(
  program: string,
  args: readonly string[],
  { cwd, env, stdin, stdout, stderr, rawArguments }: SpawnOptions = {},
): Promise<ChildProcess> {
  const child = start(program, args, {
    cwd,
    env,
    stdio: [stdin, stdout, stderr].map((kind) => STDIO[kind ?? "inherit"]),
    windowsVerbatimArguments: rawArguments,
  });
  const status: ChildProcess["status"] = new Promise((resolve) =>
    child.once(
      "exit",
      (code, signal) => resolve({ code: signal ? 128 + constants.signals[signal] : code!, signal }),
    )
  );
  await once(child, "spawn").catch(throwWithReason);
  // All that can fail from here on is a signal to a process that has ended.
  child.on("error", () => {});
  const input = child.stdin && writableOf(child.stdin);
  const output = child.stdout && readableOf(child.stdout);
  const errors = child.stderr && readableOf(child.stderr);
  return {
    pid: child.pid!,
    status,
    // Each is null unless it is piped.
    stdin: input!,
    stdout: output!,
    stderr: errors!,
    kill: (signal) => child.kill(signal as keyof typeof constants.signals),
  };
}

/** Node's message gives only a code, as in "spawn git EACCES". */
function throwWithReason(error: Error & { errno?: number }): never {
  const known = getSystemErrorMap().get(error.errno ?? 0);
  if (known) error.message = `${known[0]}: ${known[1]}, spawn`;
  throw error;
}

// Node 20's own `toWeb` can throw, where nothing catches it, once a stream is canceled.

function writableOf(stream: Writable): WritableStream<Uint8Array> {
  stream.on("error", () => {}); // The write that failed reports it.
  return new WritableStream({
    write: (bytes) =>
      new Promise((resolve, reject) =>
        stream.write(bytes, (error) => error ? reject(error) : resolve())
      ),
    close() {
      stream.end();
    },
    abort() {
      stream.destroy();
    },
  });
}

function readableOf(stream: Readable): ReadableStream<Uint8Array> {
  const chunks: AsyncIterator<Uint8Array> = stream[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(new Uint8Array(value)); // A Buffer's `slice` would not copy.
    },
    cancel() {
      stream.destroy();
    },
  });
}
