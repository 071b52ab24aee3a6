/** What hooks report of sessions whose tools keep no such record: a file for each in `live`. */
import { join } from "@std/path";
import { readDocumentSync } from "../../base/disk/documents.ts";
import { plainName, storableName } from "../../base/disk/file_names.ts";
import { listFolder } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { ensureFolder, removeFile, replaceFile } from "../../base/disk/write.ts";
import { attempt } from "../../base/errors.ts";
import { asAmount, asFields, asText, toJson } from "../../base/json.ts";
import { memoized } from "../../base/memoized.ts";
import { DAY } from "../../base/time.ts";
import type { Process } from "../../events/types.ts";
import { folderName, LIVE } from "../../sources/logbook.ts";
import type { Entry } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";

export interface Report {
  since: string;
  /** The process that has the session. */
  process?: Process;
  /** That process does other work too, so it must not be stopped. */
  shared?: boolean;
  /** What its dialog asks. */
  waitingFor?: string;
  /** The command that the dialog asks about, whose start shows that it was allowed. */
  command?: string;
  /** The dialogs whose end a hook may not report. The calls of one reply are asked about together. */
  dialogs?: { name: string; command?: string }[];
}

type Named = Pick<Entry, "source" | "id" | "machine" | "scope" | "sightings">;

export type ReportOf = (session: Named) => Report | undefined;

const KEPT_MS = 30 * DAY;

/** Lists each store's reports once, and gives a way to read that of a session. */
export function reportsIn(store: Store): ReportOf {
  const pathsIn = memoized((dir: string) =>
    new Map(listFolder(join(dir, LIVE), () => {}).map(({ name, path }) => [name, path]))
  );
  return (session) => {
    const dir = session.machine ? session.sightings?.[0].place.theirStore : store.dir;
    if (!dir || session.scope) return undefined;
    const paths = pathsIn(dir);
    const path = paths.size > 0 && paths.get(nameOf(session));
    return path ? readReport(path) : undefined;
  };
}

/** The processes that a source's reports name, each with the id of its session. */
export function reportedProcesses(
  store: Store,
  source: string,
): { id: string; process: Process }[] {
  const ending = `@${source}.json`;
  return listFolder(store.path(LIVE), () => {})
    .filter(({ name }) => name.endsWith(ending))
    .flatMap(({ name, path }) => {
      const process = readReport(path)?.process;
      return process ? { id: plainName(name).slice(0, -ending.length), process } : [];
    });
}

/** Withdraws what a process has reported of its other sessions. */
export async function withdrawOthers(store: Store, session: Named, own: Process): Promise<void> {
  for (const { id, process } of reportedProcesses(store, session.source)) {
    const isOwn = process.pid === own.pid && process.host === own.host;
    if (isOwn && id !== session.id) await writeReport(store, { source: session.source, id });
  }
}

/** Replaces a session's report, or withdraws it. Those that killed agents left go after a month. */
export async function writeReport(store: Store, session: Named, report?: Report): Promise<void> {
  const folder = store.path(LIVE);
  const path = join(folder, nameOf(session));
  if (!report) {
    removeFile(store.disk, path);
    return;
  }
  ensureFolder(store.disk, folder);
  await replaceFile(store.disk, path, `${toJson(report)}\n`);
  for (const { path } of listFolder(folder, () => {})) {
    const modified = stampIfReadable(path)?.modified;
    if (modified && modified < Date.now() - KEPT_MS) removeFile(store.disk, path);
  }
}

function nameOf({ source, id }: Named): string {
  return storableName(`${folderName(source, id)}.json`);
}

function readReport(path: string): Report | undefined {
  // It may have been withdrawn meanwhile. Without it, the log and the processes decide.
  const report = attempt(() => readDocumentSync(path));
  return report && {
    since: asText(report.since),
    process: asAmount(asFields(report.process).pid) ? report.process as Process : undefined,
    shared: report.shared === true,
    waitingFor: asText(report.waitingFor),
    command: asText(report.command),
    dialogs: Array.isArray(report.dialogs) ? report.dialogs.map(dialogIn) : undefined,
  };
}

function dialogIn(value: unknown): { name: string; command: string } {
  const { name, command } = asFields(value);
  return { name: asText(name), command: asText(command) };
}
