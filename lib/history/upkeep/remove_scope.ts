import { dirname, join } from "@std/path";
import { entriesOf } from "../../base/disk/folders.ts";
import { isTemporary, removeFile, removeFolder } from "../../base/disk/write.ts";
import { causeOf, InputError, LogbookError } from "../../base/errors.ts";
import { os } from "../../base/platform/mod.ts";
import type { Store } from "../../store/store.ts";

/** Deletes a scope's folder, which has all that is kept or cached of it. Safe to repeat. */
export async function removeScope({ scope, dir, disk, cache }: Store): Promise<void> {
  if (!scope) {
    throw new InputError("Cannot remove the whole store: open a scope, or remove one session");
  }
  cache.forget();
  try {
    await removeFolder(disk, dir).catch((error) => {
      if (os.codeOf(error) !== "ENOENT") throw error;
    });
    // An earlier try may have been killed after it had renamed the folder.
    for (const { name } of entriesOf(dirname(dir))) {
      if (isTemporary(name)) removeFile(disk, join(dirname(dir), name));
    }
  } catch (cause) {
    const advice = "check its permissions, then try again";
    const message = `Cannot remove ${dir}: ${causeOf(cause)}; ${advice}`;
    throw new LogbookError(message, { code: "write_failed", cause });
  }
}
