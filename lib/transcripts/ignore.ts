/** Keeps saved transcripts out of a repository, which `git add -A` would put them in. */
import { join } from "@std/path";
import { smallText } from "../base/disk/documents.ts";
import { appendFile, createIfMissing } from "../base/disk/write.ts";
import { InputError, unlessMissing } from "../base/errors.ts";
import { fs } from "../base/platform/mod.ts";
import type { Disk } from "../base/platform/types.ts";
import { toBytes } from "../base/text.ts";

const TRANSCRIPTS = "/????-??-??T*.json";
const ADDITION = `# Transcripts that logbook saves\n/.logbook-*.tmp\n${TRANSCRIPTS}\n`;

/** Gives the folder a `.gitignore`, or adds to the end of one that leaves transcripts in. */
export async function ignoreTranscripts(disk: Disk, folder: string): Promise<void> {
  const path = join(folder, ".gitignore");
  const found = unlessMissing(() => fs.lstat(path));
  if (!found) return void await createIfMissing(disk, path, "*\n");
  if (!found.isFile) {
    throw new InputError(
      `Cannot keep the transcript out of git: git reads ${path} only if it is a plain file, ` +
        "so replace it with one",
    );
  }
  const text = smallText(path);
  if (ignoresTranscripts(text)) return;
  appendFile(disk, path, toBytes(text === "" || text.endsWith("\n") ? ADDITION : `\n${ADDITION}`));
}

/** The last rule that fits a file decides, and any `!` rule but that for `.gitignore` may fit. */
function ignoresTranscripts(text: string): boolean {
  const rules = text.split("\n").map((rule) => rule.replace(/ *\r?$/, ""));
  const last = rules.findLast((rule) =>
    rule === TRANSCRIPTS || /^\/?\*(?:\.json)?$|^!(?!\/?\.git\w+$)/.test(rule)
  );
  return last !== undefined && !last.startsWith("!");
}
