/** The archive's copy of a ledger: JSON Lines, with a header and then a line for each request. */
import type { Warn } from "../../base/disk/folders.ts";
import { stampOf } from "../../base/disk/read.ts";
import { asCount, asFields, asText, type Fields, toJson } from "../../base/json.ts";
import { toBytes } from "../../base/text.ts";
import { toUtc } from "../../base/time.ts";
import { isCopyOf, recordsOfCopy } from "../extracts.ts";
import type { Discovery, Extract } from "../source.ts";
import { type Ledger, readDatabase, type Request, versionOf } from "./database.ts";

/** Oldest first. A rewind deletes rows, but their tokens were spent. */
export function mergeLedgers(ledgers: Ledger[]): Ledger {
  const requests = new Map(ledgers.flatMap(({ requests }) => requests).map((r) => [r.reply, r]));
  return { cwd: ledgers.findLast(({ cwd }) => cwd)?.cwd, requests: [...requests.values()] };
}

export async function readCopy(path: string, warn: Warn): Promise<Ledger> {
  const ledger: Ledger = { requests: [] };
  for (const fields of await recordsOfCopy(path, warn)) {
    if (asText(fields.reply)) ledger.requests.push(requestOf(fields));
    else ledger.cwd ??= asText(fields.cwd) || undefined;
  }
  return ledger;
}

function requestOf({ reply, step, time, model, isAlias, usage }: Fields): Request {
  const { input, output, cache_read, cache_write } = asFields(usage);
  return {
    reply: asText(reply),
    step: asText(step),
    time: toUtc(time),
    model: asText(model),
    isAlias: isAlias === true,
    usage: {
      input: asCount(input),
      output: asCount(output),
      cache_read: asCount(cache_read),
      cache_write: asCount(cache_write),
    },
  };
}

/** Only the ledger is taken, since the rest of a database is the transcript again, and settings. */
export function extractOf(id: string, path: string, name: string, context: Discovery): Extract {
  const { hash, isFresh } = versionOf(path);
  return {
    path,
    name,
    size: stampOf(path)?.size ?? 0,
    isIn: (copy) => isCopyOf(hash, copy),
    async content(copy) {
      if (!stampOf(path)) return undefined;
      let holdsCopy = true;
      const earlier = copy ? [await readCopy(copy, () => holdsCopy = false)] : [];
      const original = readDatabase(context.copyOfDatabase?.(path) ?? path, id);
      const { cwd, requests } = mergeLedgers([...earlier, original]);
      const records = [{ cwd, copied: isFresh ? null : hash }, ...requests];
      return { lines: records.map((record) => toBytes(`${toJson(record)}\n`)), holdsCopy };
    },
  };
}
