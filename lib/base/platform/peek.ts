/** Quick looks at files that belong to the system or to other programs. */
import { attempt } from "../errors.ts";
import { fs } from "./mod.ts";

/** The start of a file as text, from a single read of at most `maxBytes`. */
export function readStart(path: string, maxBytes: number): string {
  const file = fs.open(path);
  try {
    const bytes = new Uint8Array(maxBytes);
    const count = file.read(bytes);
    return new TextDecoder().decode(bytes.subarray(0, count));
  } finally {
    file.close();
  }
}

/** A path that is gone or closed to this user is no file. */
export function isFile(path: string): boolean {
  return attempt(() => fs.stat(path).isFile) ?? false;
}
