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
import { decode, type State } from "./decode.ts";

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
  decode,
  // The rest of a project holds the logins of MCP servers, and what terminals showed.
  belongings: (root, warn) =>
    projectsIn(root, warn).flatMap(({ transcripts, trustFile }) =>
      transcripts.concat(trustFile ?? [])
    ),
  indexes: [TRUST_FILE],
  // A new prompt takes the place of the last `turn_ended`, or of all that its user went back over.
  isRewind: ({ role }) => role === "user",
  hasSubagents: true,
  lacksTokens: true,
  lacksTimes: true,
  calls: { replace: ["strreplace"], write: ["write"], patch: ["applypatch"], shell: ["shell"] },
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
  }).filter(({ name }) => /^[^.]+\.jsonl$/.test(name));
}

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const found: (Transcript & { project: string; cwd?: string })[] = [];
  for (const { path, trustFile, transcripts } of projectsIn(root, context.warn)) {
    // Other programs write this file too, and may leave it empty.
    const trust = trustFile && await readDocument(trustFile.path).catch(() => undefined);
    const cwd = asText(trust?.workspacePath) || undefined;
    for (const one of transcripts) found.push({ ...one, project: basename(path), cwd });
  }
  // A session is written again in each project that opens it, and a subagent as a session too.
  return [...Map.groupBy(found, ({ name }) => name).values()].map((copies) => {
    const [{ name, path, project, cwd }, ...others] = copies.sort((a, b) => sizeOf(b) - sizeOf(a));
    const parent = copies.find(({ parent }) => parent)?.parent;
    return new FileLog(cursor, {
      id: basename(name, ".jsonl"),
      lines: [path],
      duplicates: others.map(({ path }) => path),
      facts: { details: { cwd, parent } },
      begin: () => ({ state: { project, messages: 0, time: "" } }),
    }, context);
  });
}

function sizeOf({ path }: Item): number {
  return stampIfReadable(path)?.size ?? 0;
}
