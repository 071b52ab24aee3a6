/**
 * A stray is a file or folder in the store that logbook did not put there. Most are a sync tool's
 * conflict copies, which may hold the only record of what another machine wrote.
 */
import { basename, dirname, join } from "@std/path";
import { plainName } from "../../base/disk/file_names.ts";
import { entriesOf, listFolder, walk } from "../../base/disk/folders.ts";
import { isTemporary } from "../../base/disk/write.ts";
import { attempt } from "../../base/errors.ts";
import { asEmbeddedJson, asFields, asText } from "../../base/json.ts";
import { planFilesIn } from "../../plans/files.ts";
import { folderName, OWN, type OwnLog, ownLogs } from "../../sources/logbook.ts";
import { mirrorBeside } from "../../sources/mirror.ts";
import { type Entry, journalOf } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";

/** What file managers leave in any folder that they show. */
const LITTER = /^(\.DS_Store|\._.+|\.directory|Thumbs\.db|desktop\.ini)$/;
/** A key of the Claude Agent SDK, plain or escaped. */
const MIRROR_NAME = /^([\w-]+|key\.-[\w.-]*)(\.jsonl)?$/;
const PLAN_NAME = /^[\w.%~!*'()-]+(@[\w-]+)?\.md$/;
/** The marks of Syncthing, ownCloud and OneDrive, which leave a name that could be an id. */
const CONFLICT_MARK = /\.sync-conflict-\d{8}|_conflict-\d{8}|-(DESKTOP|LAPTOP)-[A-Z\d]{7}/;
/** A sync tool puts its mark before the last ending, and that is the archive's own `.gz`. */
const MARK_IN_ARCHIVE = /\.(jsonl?|md|txt|yaml)([ _-]|\.sync-conflict)[^/\\]*\.gz$/;

/** The strays in the whole store, or only those in the folders of the `chosen` sessions. */
export async function straysIn(store: Store, chosen?: readonly Entry[]): Promise<string[]> {
  const wanted = chosen && new Set(chosen.map((entry) => journalOf(entry)?.path));
  const logs = ownLogs(store.dir, { warn() {} }).filter(({ path }) => wanted?.has(path) ?? true);
  const strays: string[] = [];
  for (const log of logs) {
    if (await isCopiedFolder(log)) strays.push(dirname(log.path));
    else strays.push(...ifListable(() => straysBeside(log)));
  }
  if (chosen) return strays;

  const folders = new Set(logs.map(({ path }) => dirname(path)));
  const ids = new Set(
    logs.filter(({ path }) => !strays.includes(dirname(path))).map(({ id }) => id),
  );
  return strays.concat(
    listFolder(store.path("sessions"), () => {})
      .filter(({ name, path }) => !folders.has(path) && isStray(name, [])).map(({ path }) => path),
    ifListable(() => planFilesIn(store.path("session_plans")))
      .filter((path) => isStrayPlan(path) && !ids.has(basename(path, ".md"))),
    ifListable(() => [...walk(store.path("archive"))].map(({ path }) => path))
      .filter(isStrayInArchive),
  );
}

/** A folder that cannot be listed is reported when what it holds is read. */
function ifListable(list: () => string[]): string[] {
  return attempt(list) ?? [];
}

function isStray(name: string, expected: readonly string[]): boolean {
  return !expected.includes(name) && !isTemporary(name) && !LITTER.test(name);
}

/** The strays in the folder of one of the store's logs. Its artifacts may have any name. */
export function straysBeside({ path, id }: OwnLog): string[] {
  const folder = dirname(path);
  const mirror = mirrorBeside(path);
  return entriesOf(folder).flatMap(({ name, isDirectory }) => {
    if (isDirectory && name === basename(mirror)) return straysInMirror(mirror, id);
    return isStray(name, [basename(path), "artifacts", basename(mirror)]) ? join(folder, name) : [];
  });
}

/** A mirror has only `projects/<key>/<id>.jsonl`, and subpaths under `projects/<key>/<id>`. */
function straysInMirror(mirror: string, id: string): string[] {
  return [...walk(mirror)].filter(({ name, path }) => {
    if (dirname(path) === mirror) return isStray(name, ["projects"]);
    if (join(path, "../../..") === mirror) return isStray(name, [id, `${id}.jsonl`]);
    return isStray(name, []) && (!MIRROR_NAME.test(name) || CONFLICT_MARK.test(name));
  }).map(({ path }) => path);
}

/** Whether a session's folder is a copy of another's: its log has that one's shorter name. */
export async function isCopiedFolder(log: OwnLog): Promise<boolean> {
  const opening = await log.opening().catch(() => undefined);
  const { id, source } = asFields(asEmbeddedJson(opening?.record));
  if (!asText(id)) return false;
  const original = folderName(asText(source) || OWN, asText(id));
  const name = folderName(log.about, log.id);
  return name !== original && name.startsWith(original);
}

/** Whether a file among the plans has a name that logbook would hardly give one. */
export function isStrayPlan(path: string): boolean {
  const name = plainName(basename(path));
  return !LITTER.test(name) && (!PLAN_NAME.test(name) || CONFLICT_MARK.test(name));
}

export function isStrayInArchive(path: string): boolean {
  return MARK_IN_ARCHIVE.test(path);
}

/** Why strays keep their session from being removed, if there are any. */
export function protectionBy(strays: readonly string[]): string | undefined {
  if (strays.length === 0) return undefined;
  return `kept with a file that logbook did not put there (${strays[0]})`;
}
