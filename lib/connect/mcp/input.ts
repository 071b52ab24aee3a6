/** The server's input. The SDK would close the connection at a line that is too long. */
import { blocksOf } from "../../base/disk/lines.ts";
import type { Chunks } from "../../base/disk/read.ts";
import { MAX_EVENT_BYTES, MIB } from "../../base/limits.ts";
import { fromBytes } from "../../base/text.ts";

const INVALID_REQUEST = -32600;
const TOO_LARGE = `Cannot read the request: it is over the limit of ${
  MAX_EVENT_BYTES / MIB
} MiB, so shorten it`;

// A client puts a request's id either before its long `params` or after them.
const ID = String.raw`"id"\s*:\s*(\d{1,15}|"[\w.:-]*")`;
const OTHER_KEY = String.raw`\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*`;
const ID_AT_START = new RegExp(String.raw`^\s*\{(?:${OTHER_KEY},)*\s*${ID}`);
const ID_AT_END = new RegExp(String.raw`[,{]\s*${ID}\s*(?:,${OTHER_KEY})*\}\s*$`);
const EDGE_BYTES = 512;

/** The reply to a request that was not read. */
interface Refusal {
  jsonrpc: "2.0";
  id?: string | number;
  error: { code: number; message: string };
}

/** Gives whole lines to pass on, and a refusal in the place of each that is too long. */
export async function* requestsIn(chunks: Chunks): AsyncGenerator<Uint8Array | Refusal> {
  let id: string | undefined;
  for await (const { kind, bytes, length } of blocksOf(chunks)) {
    if (kind !== "overlong") yield new Uint8Array(bytes);
    else if (length === 0) id = ID_AT_START.exec(fromBytes(bytes.subarray(0, EDGE_BYTES)))?.[1];
    else {
      id ??= ID_AT_END.exec(fromBytes(bytes.subarray(-EDGE_BYTES)))?.[1];
      const error = { code: INVALID_REQUEST, message: TOO_LARGE };
      yield { jsonrpc: "2.0", id: id && JSON.parse(id), error };
    }
  }
}
