/**
 * Cursor's editor and its command line both write a transcript of each session, as JSON Lines in
 * `projects/<project>/agent-transcripts/<id>/<id>.jsonl`. Its subagents are in `subagents` beside
 * that. A transcript has the words and the calls, but no results, model or tokens.
 */
import { basename, join } from "@std/path";
import { readDocument } from "../../base/disk/documents.ts";
import { filesUnder, type Item, listFolder, type Warn } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { homeFolder } from "../../base/host.ts";
import { asText } from "../../base/json.ts";
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import type { Discovery, Log } from "../source.ts";
import type { State } from "./decode.ts";

interface Project {
  path: string;
  trustFile?: Item;
  transcripts: Transcript[];
}

type Transcript = Item & { parent?: string };

/** The command line leaves this in a project that its user trusts. It names the directory. */
const TRUST_FILE = ".workspace-trusted";

export const cursor: FileSource<State> = {
  kind: "cursor",
  roots: (host) => homeFolder(host, "CURSOR_DATA_DIR", ".cursor"),
  folders: (root) => [join(root, "projects")],
  discover,
  decode: { load: () => import("./decode.ts") },
  // Where there are several versions, most records are repeats.
  belongsElsewhere: (_, { seen }) => seen !== undefined,
  // The rest of a project holds the logins of MCP servers, and what terminals showed.
  belongings: (root, warn) =>
    projectsIn(root, warn).flatMap(({ transcripts, trustFile }) =>
      transcripts.concat(trustFile ?? [])
    ),
  indexes: [TRUST_FILE],
  // A new prompt takes the place of the last `turn_ended`, or of all that its user went back over.
  isRewind: ({ role }) => role === "user",
  hasSubagents: true,
  lacksIds: true,
  lacksTokens: true,
  lacksTimes: true,
  calls: {
    replace: ["strreplace", "search_replace"],
    write: ["write"],
    delete: ["delete"],
    patch: ["applypatch"],
    shell: ["shell", "run_terminal_cmd"],
  },
};

/** Those that have transcripts. */
function projectsIn(root: string, warn: Warn): Project[] {
  return listFolder(join(root, "projects"), warn).flatMap(({ path, isFolder }) => {
    const items = isFolder ? listFolder(path, warn) : [];
    const folder = items.find(({ name }) => name === "agent-transcripts");
    if (!folder?.isFolder) return [];
    const trustFile = items.find(({ name }) => name === TRUST_FILE);
    return { path, trustFile, transcripts: transcriptsIn(folder.path, warn) };
  });
}

/** Earlier versions gave a session no folder of its own. */
function transcriptsIn(folder: string, warn: Warn): Transcript[] {
  return listFolder(folder, warn).flatMap((session) => {
    if (!session.isFolder) return session;
    return listFolder(session.path, warn).flatMap((item): Transcript[] => {
      if (!item.isFolder) return [item];
      const subagents = item.name === "subagents" ? filesUnder(item.path, 0, warn) : [];
      return subagents.map((file) => ({ ...file, parent: session.name }));
    });
  }).filter(({ name }) => /^[^.]+\.(jsonl|txt)$/.test(name));
}

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const found: (Transcript & { project: string; cwd?: string })[] = [];
  for (const { path, trustFile, transcripts } of projectsIn(root, context.warn)) {
    // Other programs write this file too, and may leave it empty.
    const trust = trustFile && await readDocument(trustFile.path).catch(() => undefined);
    const cwd = asText(trust?.workspacePath) || undefined;
    for (const one of transcripts) found.push({ ...one, project: basename(path), cwd });
  }
  const logs: Log[] = [];
  for (const [id, copies] of Map.groupBy(found, ({ name }) => name.split(".")[0])) {
    const parent = copies.find(({ parent }) => parent)?.parent;
    // A later version writes all of an early session again.
    const inJson = copies.filter(({ name }) => name.endsWith(".jsonl"));
    const [files, Reader] = inJson.length > 0
      ? [inJson, FileLog]
      : [copies, (await import("./plain_text.ts")).PlainTextLog];
    const namesakes = files.map(({ path, project, cwd }) =>
      new Reader(cursor, {
        id,
        lines: [path],
        facts: { details: { cwd, parent } },
        begin: () => ({ state: { project, chain: 0, time: "" } }),
      }, context)
    );
    logs.push(...namesakes.length > 1 ? await fullest(namesakes) : namesakes);
  }
  return logs;
}

/**
 * Cursor writes a session again in each project that opens it, and a subagent as a session too.
 * Such copies may word the same reply differently, so they cannot be merged. Of those that begin
 * alike, the largest is read.
 */
async function fullest(namesakes: Log[]): Promise<Log[]> {
  const sizeOf = ({ path }: Log): number => stampIfReadable(path)?.size ?? 0;
  const byOpening = new Map<string | undefined, Log>();
  for (const log of namesakes.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    byOpening.set((await log.opening().catch(() => undefined))?.record, log);
  }
  return [...byOpening.values()];
}
