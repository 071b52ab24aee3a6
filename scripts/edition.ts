/** The cache's edition for a build: a hash of all the code in it. */
import { walkSync } from "@std/fs";
import { fromFileUrl } from "@std/path";
import { hashText } from "../lib/base/hash.ts";

/** The name in `lib/store/cache/edition.ts` that a build replaces. */
export const EDITION_NAME = "LOGBOOK_BUILT_EDITION";

export function builtEdition(): string {
  const lib = fromFileUrl(new URL("../lib", import.meta.url));
  const paths = [...walkSync(lib, { includeDirs: false })].map(({ path }) => path).sort();
  return `${hashText(paths.map((path) => Deno.readTextFileSync(path)).join("\n"))}`;
}
