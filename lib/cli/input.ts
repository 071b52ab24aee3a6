/** Reads text from an argument, a file or stdin, whatever its byte order mark and line ends. */
import { gather } from "../base/bytes.ts";
import { type Chunks, rawChunks } from "../base/disk/read.ts";
import { causeOf, InputError, NotFoundError } from "../base/errors.ts";
import { MAX_EVENT_BYTES, MIB } from "../base/limits.ts";
import { os, terminal } from "../base/platform/mod.ts";
import { decodeSaved } from "../base/text.ts";

// These cannot be opened on Windows, nor where stdin is a socket, as it is under Node.
const STDIN_NAMES = ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

export async function* stdinChunks(): AsyncGenerator<Uint8Array> {
  const buffer = new Uint8Array(MIB / 4);
  while (true) {
    const count = await terminal.stdin.read(buffer);
    if (count === 0) return;
    yield buffer.subarray(0, count);
  }
}

/** A whole document, such as a plan: its last line feed belongs to it. */
export function documentFrom(
  arg: string | undefined,
  what: string,
  limit = MAX_EVENT_BYTES,
): Promise<string> {
  if (arg !== undefined && arg !== "-") return Promise.resolve(arg);
  if (arg === undefined && terminal.stdin.isTerminal()) {
    throw new InputError(`Missing ${what}: give it as an argument, or pipe it in`);
  }
  return decoded(stdinChunks(), "stdin", limit);
}

/** A message or an answer. The line feed that `echo` puts at the end of stdin is no part of it. */
export async function textFrom(arg: string | undefined, what: string): Promise<string> {
  const text = await documentFrom(arg, what);
  return text === arg ? text : text.replace(/\n$/, "");
}

export async function fileText(path: string, limit: number): Promise<string> {
  try {
    if (STDIN_NAMES.includes(path)) return await decoded(stdinChunks(), "stdin", limit);
    return await decoded(rawChunks(path), path, limit);
  } catch (error) {
    if (error instanceof InputError) throw error;
    const Failure = os.codeOf(error) === "ENOENT" ? NotFoundError : InputError;
    throw new Failure(`Cannot read ${path}: ${causeOf(error)}; check the path`);
  }
}

async function decoded(chunks: Chunks, name: string, limit: number): Promise<string> {
  const bytes = await gather(chunks, limit);
  if (!bytes) {
    throw new InputError(
      `Cannot read ${name}: it is over the limit of ${limit / MIB} MiB, so shorten it`,
    );
  }
  return decodeSaved(bytes, name).replaceAll("\r\n", "\n");
}
