/** Reads and replaces other programs' files, which those programs may be using. */
import { basename, dirname } from "@std/path";
import { entriesOf } from "../../base/disk/folders.ts";
import { readAt, stampOf, withFile } from "../../base/disk/read.ts";
import {
  createFile,
  ensureFolder,
  removeDurably,
  removeFile,
  replaceFile,
} from "../../base/disk/write.ts";
import { ConflictError, InputError, unlessMissing, unreadable } from "../../base/errors.ts";
import { realPath } from "../../base/host.ts";
import { fs, os } from "../../base/platform/mod.ts";
import type { Disk } from "../../base/platform/types.ts";
import { sleep } from "../../base/time.ts";
import type { SetupChange } from "./types.ts";

/** Turns a file's text into its new text. On either side, `undefined` stands for no file. */
export type Edit = (text: string | undefined) => { text: string | undefined; notes: string[] };

const ATTEMPTS = 5;
/** Claude Code takes its lock to be abandoned after this long. */
const STALE_LOCK_MS = 10_000;

/** The text of a file, with its byte order mark. */
export function settingsText(path: string): string | undefined {
  let bytes: Uint8Array | undefined;
  try {
    bytes = stampOf(path) && withFile(path, (file) => readAt(file, 0, file.size()));
  } catch (error) {
    throw unreadable(path, error);
  }
  if (!bytes) {
    if (!unlessMissing(() => fs.lstat(path))) return undefined;
    throw refusal(path, "it is a link to a file that does not exist");
  }
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw refusal(path, "it is not UTF-8");
  }
}

export function refusal(path: string, cause: string): InputError {
  return new InputError(`Cannot change ${path}: ${cause}; mend that, then try again`);
}

/** Applies an edit, and does so afresh if another program writes the file meanwhile. */
export async function changeFile(disk: Disk, path: string, edit: Edit): Promise<SetupChange> {
  for (let attempt = 1;; attempt++) {
    const before = settingsText(path);
    const { text, notes } = edit(before);
    if (text === before) return { path, action: "unchanged", backup: null, notes };
    const backup = before === undefined ? null : await backUp(disk, path, before);
    try {
      await replace(disk, path, before, text);
      return { path, action: actionOf(before, text), backup, notes };
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
      if (backup) removeFile(disk, backup);
      if (attempt === ATTEMPTS) throw error;
    }
  }
}

/** What {@linkcode changeFile} would do. */
export function foreseeChange(path: string, edit: Edit): SetupChange {
  const before = settingsText(path);
  const { text, notes } = edit(before);
  return { path, action: actionOf(before, text), backup: null, notes };
}

function actionOf(before: string | undefined, after: string | undefined): SetupChange["action"] {
  if (before === after) return "unchanged";
  if (before === undefined) return "created";
  return after === undefined ? "deleted" : "updated";
}

async function replace(
  disk: Disk,
  path: string,
  before: string | undefined,
  text: string | undefined,
): Promise<void> {
  if (text === undefined) return removeDurably(disk, path);
  const mode = before === undefined ? undefined : fs.stat(path).mode;
  // Writing to the link's target keeps the link of a dotfile manager.
  await replaceFile(disk, realPath(path), text, {
    beforeRename(temporary) {
      if (mode !== undefined) disk.setMode(temporary, mode);
      if (settingsText(path) === before) return Promise.resolve();
      throw new ConflictError(
        `Cannot change ${path}: another program keeps writing it, so close that and try again`,
      );
    },
  });
}

/** Keeps a private copy beside `path`, and never overwrites an earlier one. */
export function backUp(disk: Disk, path: string, text: string): Promise<string> {
  const [latest = 0] = backupNumbers(path);
  return createFile(disk, (attempt) => backupPath(path, latest + attempt), text);
}

/** The backups of a file, newest first. */
export function backupsOf(path: string): string[] {
  return backupNumbers(path).map((number) => backupPath(path, number));
}

function backupPath(path: string, number: number): string {
  return `${path}.logbook-${number}.bak`;
}

function backupNumbers(path: string): number[] {
  const numbers: number[] = [];
  for (const { name } of entriesOf(dirname(path))) {
    const match = /^(.*)\.logbook-(\d+)\.bak$/.exec(name);
    if (match?.[1] === basename(path)) numbers.push(Number(match[2]));
  }
  return numbers.sort((a, b) => b - a);
}

/** Holds the lock that Claude Code takes to rewrite a file: a folder beside it. */
export async function withLockFolder<T>(
  disk: Disk,
  path: string,
  work: () => Promise<T>,
): Promise<T> {
  const lock = `${path}.lock`;
  ensureFolder(disk, dirname(path));
  // The lock only narrows the race, so the work goes ahead without it too: `changeFile` still
  // looks at the file before it replaces it.
  const isTaken = await takeLockFolder(disk, lock);
  try {
    return await work();
  } finally {
    if (isTaken) removeFile(disk, lock);
  }
}

async function takeLockFolder(disk: Disk, lock: string): Promise<boolean> {
  const deadline = performance.now() + STALE_LOCK_MS;
  while (true) {
    try {
      disk.makeFolder(lock);
      return true;
    } catch (error) {
      const age = Date.now() - (unlessMissing(() => fs.stat(lock).modified) ?? Date.now());
      const isHeld = os.codeOf(error) === "EEXIST" && age < STALE_LOCK_MS;
      if (!isHeld || performance.now() > deadline) return false;
    }
    await sleep(20);
  }
}
