/** Plan files on their own, for hosts that want one Markdown file for each session and no log. */
import { basename, join } from "@std/path";
import { storableName } from "../base/disk/file_names.ts";
import { entriesOf, otherSpellingOf } from "../base/disk/folders.ts";
import { readEdited, stampOf } from "../base/disk/read.ts";
import { removeFile, replaceFile } from "../base/disk/write.ts";
import {
  causeOf,
  ConflictError,
  InputError,
  type LogbookErrorOptions,
  NotFoundError,
  unlessMissing,
  unreadable,
} from "../base/errors.ts";
import { defaultStoreDir, type Env } from "../base/host.ts";
import { checkId } from "../base/ids.ts";
import { MAX_PLAN_BYTES, MIB } from "../base/limits.ts";
import { fs, os } from "../base/platform/mod.ts";
import { quote, toBytes } from "../base/text.ts";

/** A session has no plan. */
export class PlanNotFoundError extends NotFoundError {
  /** @internal */
  override name = "PlanNotFoundError";
  /** Where the plan would be. */
  readonly path: string;

  /** Makes the error for the plan at `path`. */
  constructor(path: string, advice = "write one first", options?: LogbookErrorOptions) {
    super(`session plan not found: ${path}; ${advice}`, { code: "plan_not_found", ...options });
    this.path = path;
  }
}

/** The folder in which the default store keeps its plans. */
export function defaultPlanDir(env: Env = os.env()): string {
  return join(defaultStoreDir({ env, cwd: os.cwd() }), "session_plans");
}

/** The path of a session's plan. It checks the id, and does not touch the disk. */
export function planFilePath(dir: string, id: string): string {
  return join(dir, storableName(`${checkId(id)}.md`));
}

/** Replaces a plan file whole, keeping no history, and gives its path. */
export async function writePlanFile(dir: string, id: string, content: string): Promise<string> {
  const path = planFilePath(dir, id);
  refuseOtherSpelling(path);
  await replaceFile(fs.disk, path, checkSize(content));
  return path;
}

/** On a disk that ignores case, writing `FIX.md` would replace `fix.md`. */
export function refuseOtherSpelling(path: string): void {
  const other = otherSpellingOf(path);
  if (!other) return;
  const cause = `this disk takes it for ${other}, so choose another id, or spell it as that does`;
  throw new ConflictError(`Cannot write ${basename(path)}: ${cause}`, { code: "id_in_use" });
}

/** Reads a plan file, or throws {@linkcode PlanNotFoundError}. */
export async function readPlanFile(
  dir: string,
  id: string,
): Promise<{ content: string; path: string }> {
  const path = planFilePath(dir, id);
  const content = await planTextAt(path);
  if (content === undefined) throw new PlanNotFoundError(path);
  return { content, path };
}

/** Removes the `.md` files in `dir` that were last written over `maxAgeMs` before `now`. */
export function sweepPlanFiles(
  dir: string,
  now: Date,
  maxAgeMs: number,
): { removed: string[]; errors: { path: string; message: string }[] } {
  const cutoff = now.getTime() - checkAge(maxAgeMs);
  const result: ReturnType<typeof sweepPlanFiles> = { removed: [], errors: [] };
  for (const path of planFilesIn(dir)) {
    try {
      if (writtenAt(path) < cutoff && removeFile(fs.disk, path)) result.removed.push(path);
    } catch (error) {
      result.errors.push({ path, message: causeOf(error) });
    }
  }
  return result;
}

export function planFilesIn(dir: string): string[] {
  return entriesOf(dir).filter(({ name, isDirectory }) => name.endsWith(".md") && !isDirectory)
    .map(({ name }) => join(dir, name)).sort();
}

/** When a file, or a symlink itself, was last written. `NaN` if that is not known. */
export function writtenAt(path: string): number {
  return unlessMissing(() => fs.lstat(path))?.modified || NaN;
}

export function checkAge(ms: number): number {
  if (ms > 0) return ms;
  throw new InputError(
    `Cannot sweep with an age of ${quote(ms)}: it would take everything, so give one above zero`,
  );
}

const TOO_LARGE = `it is over the limit of ${MAX_PLAN_BYTES / MIB} MiB`;

export function checkSize(content: string): string {
  if (content.length <= MAX_PLAN_BYTES && toBytes(content).length <= MAX_PLAN_BYTES) return content;
  throw new InputError(`Cannot write the plan: ${TOO_LARGE}, so shorten it`);
}

/** The text of a plan file, or nothing if there is no file. */
export async function planTextAt(path: string): Promise<string | undefined> {
  let text: string | undefined;
  try {
    if (!stampOf(path)) return undefined;
    text = await readEdited(path, MAX_PLAN_BYTES);
  } catch (cause) {
    if (os.codeOf(cause) === "ENOENT") return undefined;
    throw unreadable(path, cause);
  }
  if (text !== undefined) return text;
  throw new InputError(`Cannot read ${path}: ${TOO_LARGE}, so shorten it or move it away`);
}
