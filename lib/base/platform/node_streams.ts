/** Stdin and stdout as Node's streams, for libraries that take no others. It is slow to load. */
import "./node_globals.ts";
import process from "node:process";

export { PassThrough } from "node:stream";
export const nodeStreams: Pick<typeof process, "stdin" | "stdout"> = process;
