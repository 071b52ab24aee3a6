import { gather } from "../../base/disk/read.ts";
import type { Env } from "../../base/host.ts";
import { os } from "../../base/platform/mod.ts";
import { withoutShim } from "../../base/platform/npm_shim.ts";
import { toBytes } from "../../base/text.ts";

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;

/** Runs a program to its end. Throws if it cannot start, or does not end in time. */
export async function runProgram(
  words: readonly string[],
  { cwd, env, input, seconds }: { cwd: string; env: Env; input?: string; seconds: number },
): Promise<{ code: number; output: string; errors: string }> {
  const place = { cwd, env: env as Record<string, string> };
  const child = await os.spawn(...withoutShim(words, place), {
    ...place,
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  });
  const stop = new AbortController();
  const timer = setTimeout(
    () => stop.abort(new Error(`it did not end within ${seconds} s`)),
    seconds * 1000,
  );
  // The pipes are let go as well, since a program that it started may hold them open.
  const textOf = async (stream: ReadableStream<Uint8Array>): Promise<string> => {
    const chunks = stream.pipeThrough(new TransformStream(), { signal: stop.signal });
    const bytes = await gather(chunks, MAX_OUTPUT_BYTES);
    if (!bytes) throw new Error("it prints without end");
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  };
  const feed = async (text: string): Promise<void> => {
    const writer = child.stdin.getWriter();
    await writer.write(toBytes(text));
    await writer.close();
  };
  stop.signal.addEventListener("abort", () => child.kill("SIGKILL"));
  try {
    const [output, errors, { code }] = await Promise.all([
      textOf(child.stdout),
      textOf(child.stderr),
      child.status,
      // If it stops reading, its exit code says why.
      input !== undefined && feed(input).catch(() => {}),
    ]);
    stop.signal.throwIfAborted();
    return { code, output, errors: errors.trim() };
  } finally {
    clearTimeout(timer);
    stop.abort();
    await child.status;
  }
}
