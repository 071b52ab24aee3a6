/** Node's streams are opened only when needed: each is slow to load, and makes a pipe non-blocking. */
import { fstatSync, readSync, writeSync } from "node:fs";
import type { Output, Terminal } from "../types.ts";

const { process } = globalThis;
const DESCRIPTORS = { stdin: 0, stdout: 1, stderr: 2 };

function terminalTest(name: keyof typeof DESCRIPTORS): () => boolean {
  let answer: boolean | undefined;
  return () => {
    answer ??= fstatSync(DESCRIPTORS[name]).isCharacterDevice() && process[name].isTTY === true;
    return answer;
  };
}

function output(name: "stdout" | "stderr"): Output {
  const isTerminal = terminalTest(name);
  return {
    isTerminal,
    writeSync(bytes) {
      if (process.platform !== "win32" || !isTerminal()) return writeSync(DESCRIPTORS[name], bytes);
      // The console does not take UTF-8, and the stream converts it.
      process[name].write(bytes);
      return bytes.length;
    },
  };
}

let chunks: AsyncIterator<Uint8Array> | undefined;
let unread: Uint8Array = new Uint8Array();

/** Uses the stream, since `fs.read` fails on a non-blocking pipe and holds up an exit on others. */
async function read(buffer: Uint8Array): Promise<number> {
  // The stream would pass a folder off as empty input.
  if (!chunks && fstatSync(0).isDirectory()) return readSync(0, buffer);
  chunks ??= process.stdin[Symbol.asyncIterator]();
  while (unread.length === 0) {
    const { done, value } = await chunks.next();
    if (done) return 0;
    unread = value;
  }
  const count = Math.min(unread.length, buffer.length);
  buffer.set(unread.subarray(0, count));
  unread = unread.subarray(count);
  return count;
}

function readKeys(): Promise<Uint8Array | undefined> {
  const { stdin } = process;
  return new Promise((resolve) => {
    const take = (keys?: Uint8Array | Error): void => {
      stdin.off("data", take).off("end", take).off("error", take).pause();
      // The stream stops reading a moment after it is paused.
      setTimeout(() => resolve(keys instanceof Error ? undefined : keys));
    };
    stdin.on("data", take).on("end", take).on("error", take).resume();
  });
}

const stdout = output("stdout");

export const terminal: Terminal = {
  stdin: {
    read,
    isTerminal: terminalTest("stdin"),
    setRaw: (isRaw) => process.stdin.setRawMode(isRaw),
    readKeys,
  },
  stdout,
  stderr: output("stderr"),
  size() {
    const { columns, rows } = stdout.isTerminal() ? process.stdout : process.stderr;
    return { columns, rows };
  },
  onResize: (listener) => process.stdout.on("resize", listener),
};
