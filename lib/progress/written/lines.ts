/** Lines of code as fingerprints, which stay the same when a formatter has been over them. */
import { hashText } from "../../base/hash.ts";

const LAYOUT = /[\s"'`,;]+/g;
const DISTINCTIVE_LENGTH = 10;

/** Stands in the place of a line, for the removal of a whole file or its move to another name. */
export const REMOVAL = -0.5;

/** Positive, or 0 for a line with nothing but layout. Its negative stands for the line's removal. */
export function fingerprintOf(line: string): number {
  const bare = line.replace(LAYOUT, "");
  return bare ? hashText(bare) : 0;
}

/** A short line, such as `} else {`, could be anyone's. */
export function isDistinctive(line: string): boolean {
  return line.replace(LAYOUT, "").length >= DISTINCTIVE_LENGTH;
}

/** The lines that a change adds and removes, without those that it only quotes. */
export function changedLines(before: string, after: string): number[] {
  const gains = new Map<number, number>();
  for (const [text, gain] of [[before, -1], [after, 1]] as const) {
    for (const line of text.split("\n").map(fingerprintOf)) {
      if (line) gains.set(line, (gains.get(line) ?? 0) + gain);
    }
  }
  return [...gains].filter(([, gain]) => gain !== 0).map(([line, gain]) => line * Math.sign(gain));
}
