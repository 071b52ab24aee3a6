/** Tells this code from any other, so that nothing that other code has folded is trusted. */
import { fromFileUrl } from "@std/path";
import { walk } from "../../base/disk/folders.ts";
import { hashStamp, stampOf } from "../../base/disk/read.ts";
import { hashText } from "../../base/hash.ts";
import { VERSION } from "../../base/version.ts";

/** A build puts a hash of the source in the place of this name. */
declare const LOGBOOK_BUILT_EDITION: number | undefined;

export const EDITION: number = typeof LOGBOOK_BUILT_EDITION === "number"
  ? LOGBOOK_BUILT_EDITION
  : editionOfSource();

/** A clone can change between any two runs, so there the files' stamps decide. */
function editionOfSource(): number {
  const { url } = import.meta;
  if (!/^file:.*\/cache\/edition\.ts$/.test(url)) return hashText(VERSION + url);
  let hash = 0;
  try {
    for (const { path, isFile } of walk(fromFileUrl(new URL("../..", url)))) {
      if (isFile) hash = hashStamp(hash, stampOf(path));
    }
    return hash;
  } catch {
    return Date.now(); // Without leave to read its own code, it can trust no other process.
  }
}
