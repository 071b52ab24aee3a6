/** The archive's copies of what it takes out of a database: a header, and then JSON Lines. */
import type { Warn } from "../base/disk/folders.ts";
import { textOf } from "../base/disk/read.ts";
import { readRecords, recordsOf } from "../base/disk/records.ts";
import { causeOf } from "../base/errors.ts";
import type { Fields } from "../base/json.ts";

/** Reads as much of a copy as it can, and warns of the rest. */
export async function recordsOfCopy(path: string, warn: Warn): Promise<Fields[]> {
  const records: Fields[] = [];
  const position = { offset: 0, line: 1 };
  const damage = (message: string): void => warn({ path, message, line: position.line });
  const sink = { record: (fields: Fields) => void records.push(fields), damage };
  try {
    const { heldBack } = await readRecords(textOf(path), position, sink, { readLastLine: true });
    if (heldBack !== "nothing") damage("the last line is unfinished");
  } catch (error) {
    damage(`the rest cannot be read: ${causeOf(error)}`);
  }
  return records;
}

/** Whether a copy's header says that it was made from this version of its original. */
export async function isCopyOf(version: number, path: string): Promise<boolean> {
  try {
    for await (const { copied } of recordsOf(path)) return copied === version;
  } catch {
    // One that cannot be read is made again.
  }
  return false;
}
