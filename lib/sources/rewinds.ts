import { linesIn } from "../base/disk/lines.ts";
import { salvage } from "../base/disk/salvage.ts";
import { addedLines, type Version } from "../base/disk/versions.ts";
import { fromBytes } from "../base/text.ts";
import type { Source } from "./source.ts";

/** Whether a log says that its user has rewound it since `earlier`, which explains lost lines. */
export async function wasRewound(
  { isRewind }: Source,
  later: Version,
  earlier: Version,
): Promise<boolean> {
  if (!isRewind) return false;
  try {
    for await (const lines of addedLines(later, earlier)) {
      for (const line of linesIn(lines)) {
        if (salvage(fromBytes(line)).records.some(isRewind)) return true;
      }
    }
  } catch {
    // A version that cannot be read explains nothing.
  }
  return false;
}
