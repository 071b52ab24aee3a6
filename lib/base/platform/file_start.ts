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
