/**
 * What two logbooks say to each other, a line of JSON at a time. A later release may add calls,
 * arguments, keys and kinds of packet, and may change none.
 *
 * On the other machine, ssh runs `COMMAND remote` and nothing else. Calls go to its stdin, and
 * packets come from its stdout. Only the calls in `calls.ts` are served.
 */
import * as z from "zod";
import { blocksOf, linesIn } from "../../base/disk/lines.ts";
import type { Chunks } from "../../base/disk/read.ts";
import { asEmbeddedJson, isFields, toJson } from "../../base/json.ts";
import { fromBytes } from "../../base/text.ts";

/** Begins every line, which tells it from what a login script prints. It names the version. */
const MARK = "logbook/1 ";

/** What the refusal of a call says, by which the side that asks can tell it from a failure. */
export const UNKNOWN_CALL = "does not know the call";

const CALL = z.object({
  id: z.number(),
  call: z.string(),
  args: z.unknown(),
  /** The only sources to read, by kind. A root cannot be given. */
  sources: z.array(z.string().regex(/^[\w-]+$/)).optional(),
});

export const REQUEST = z.union([CALL, z.object({ cancel: z.number() })]);

const FAILURE = z.object({
  /** The name of the error's class. */
  name: z.string(),
  code: z.string().regex(/^\w+$/),
  message: z.string(),
  subject: z.union([z.string(), z.number()]).optional(),
  /** Where a missing plan would be. */
  path: z.string().optional(),
});

/** One thing that the far side says. */
export const PACKET = z.object({
  /** The far side's release. It is the first packet. */
  hello: z.string().optional(),
  /** A sign of life, while a call is open. */
  beat: z.literal(true).optional(),
  warning: z.object({ path: z.string(), message: z.string(), line: z.number().optional() })
    .optional(),
  /** Ids that begin as those in the results do, so that a shortened id means one session. */
  similar: z.array(z.string()).optional(),
  /** The call that the rest belongs to. It gives any number of items, and then an end or an error. */
  id: z.number().optional(),
  item: z.unknown().optional(),
  end: z.literal(true).optional(),
  error: FAILURE.optional(),
});

export type Call = z.infer<typeof CALL>;
export type Request = z.infer<typeof REQUEST>;
export type Packet = z.infer<typeof PACKET>;

export function encode(value: Request | Packet): string {
  return `${MARK}${toJson(value)}\n`;
}

/** Yields what the marked lines hold. Throws at one that is no JSON object, or is too long. */
export async function* decode(chunks: Chunks): AsyncGenerator<unknown> {
  for await (const { kind, bytes } of blocksOf(chunks)) {
    if (kind === "overlong") throw new Error("a line is too long");
    if (kind === "unfinished") return;
    for (const line of Array.from(linesIn(bytes), fromBytes)) {
      if (!line.startsWith(MARK)) continue;
      const value = asEmbeddedJson(line.slice(MARK.length));
      if (!isFields(value)) throw new Error("a line is no JSON object");
      yield value;
    }
  }
}
