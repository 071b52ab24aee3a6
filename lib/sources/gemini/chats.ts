/** Finds Gemini CLI's files, and tells by their first bytes which session each belongs to. */
import { basename, join } from "@std/path";
import {
  filesUnder,
  type Item,
  listFolder,
  subfoldersOf,
  type Warn,
} from "../../base/disk/folders.ts";
import {
  asUtf8,
  isCompressed,
  lastChanged,
  readAt,
  stampOf,
  textOf,
  withFile,
} from "../../base/disk/read.ts";
import { recordsOf } from "../../base/disk/records.ts";
import { isId } from "../../base/ids.ts";
import { compare, fromBytes } from "../../base/text.ts";
import type { Discovery } from "../source.ts";

export interface ChatFile extends Item {
  /** The project's folder under `tmp`. */
  project: string;
  /** For a subagent's file: the session in whose folder it is. */
  parent?: string;
}

interface Header {
  sessionId: string;
  projectHash: string;
  startTime: string;
  lastUpdated: string;
  kind: string;
}

/** A session, with its files in reading order. */
export interface Chat {
  id: string;
  projectHash: string;
  parent?: string;
  files: ChatFile[];
  duplicates: string[];
}

/** A file with its header, and the other places that it is in. */
type IdentifiedFile = ChatFile & Header & { duplicates: string[] };

const HEADER_BYTES = 1024;

export function projectsIn(root: string, warn: Warn): string[] {
  const folders = subfoldersOf(join(root, "tmp"), warn);
  return folders.map(({ path }) => path);
}

export function chatFilesIn(root: string, warn: Warn): ChatFile[] {
  const files: ChatFile[] = [];
  for (const project of projectsIn(root, warn)) {
    for (const item of listFolder(join(project, "chats"), warn)) {
      const parent = item.isFolder ? item.name : undefined;
      const inside = item.isFolder ? filesUnder(item.path, 0, warn) : [item];
      for (const file of inside) files.push({ ...file, project, parent });
    }
  }
  return files.filter(({ name }) => /\.jsonl?$/.test(name));
}

/** The sessions that have a file under `root`, each with the files that only an archive has. */
export async function chatsIn(root: string, { warn, archives }: Discovery): Promise<Chat[]> {
  const present = chatFilesIn(root, warn);
  if (present.length === 0) return [];
  const archived = (archives?.() ?? []).flatMap((archive) => chatFilesIn(archive, warn));
  const copies = Map.groupBy(archived, shortIdOf);
  const chats: Chat[] = [];
  for (const [shortId, own] of Map.groupBy(present, shortIdOf)) {
    const found = await withHeaders(own, copies.get(shortId) ?? []);
    const sessions = Map.groupBy(found, (file) => `${file.sessionId} ${file.projectHash}`);
    for (const files of sessions.values()) {
      const isHere = (chat: Chat): boolean =>
        chat.files.some(({ path }) => own.some((file) => file.path === path));
      chats.push(...(await chatsOf(files)).filter(isHere));
    }
  }
  return chats;
}

function stemOf({ name }: ChatFile): string {
  return name.replace(/\.jsonl?$/, "");
}

/** A file's name ends with the start of its session's id, which other sessions may share. */
function shortIdOf(file: ChatFile): string {
  return stemOf(file).replace(/^session-\d{4}-\d\d-\d\dT\d\d-\d\d-/, "");
}

/** Each file once, oldest first. The client leaves a copy behind when it renames a project. */
async function withHeaders(own: ChatFile[], archived: ChatFile[]): Promise<IdentifiedFile[]> {
  const placeOf = ({ project, name }: ChatFile): string => join(basename(project), name);
  const found = new Map<string, IdentifiedFile>();
  for (const [file, ...copies] of Map.groupBy([...own, ...archived], placeOf).values()) {
    let header = await headerOf(file.path);
    for (const { path } of copies) header ??= await headerOf(path);
    header ??= { ...parseHeader(""), sessionId: stemOf(file) };

    const key = `${file.name} ${header.sessionId} ${header.projectHash}`;
    const twin = found.get(key);
    if (!twin) {
      found.set(key, { ...file, ...header, duplicates: [] });
      continue;
    }
    if (!own.includes(file)) continue;
    // Of two copies, the one that was changed last is read.
    if (lastChanged(twin.path, file.path) === twin.path) twin.duplicates.push(file.path);
    else found.set(key, { ...file, ...header, duplicates: [...twin.duplicates, twin.path] });
  }
  return [...found.values()].sort((a, b) =>
    compare(a.startTime, b.startTime) || compare(a.name, b.name)
  );
}

/** Older versions give a subagent its parent's id. Its file begins while the parent's goes on. */
async function chatsOf(files: IdentifiedFile[]): Promise<Chat[]> {
  const [{ sessionId, projectHash, parent, startTime, lastUpdated }] = files;
  const subagents = files.slice(1).filter((file) =>
    file.startTime > startTime && (file.kind === "subagent" || file.startTime < lastUpdated)
  );
  const chat = (id: string, parent: string | undefined, files: IdentifiedFile[]): Chat => {
    const duplicates = files.flatMap((file) => file.duplicates);
    return { id, projectHash, parent, files, duplicates };
  };
  const rest = files.filter((file) => !subagents.includes(file));
  return [
    chat(sessionId, parent, await emptyOnesFirst(rest)),
    ...subagents.map((file) => chat(stemOf(file), sessionId, [file])),
  ];
}

/** A resume can leave a newer file with no message, while it is the older one that grows. */
async function emptyOnesFirst(files: IdentifiedFile[]): Promise<IdentifiedFile[]> {
  if (files.length === 1) return files;
  const empty: IdentifiedFile[] = [];
  for (const file of files) {
    if (file.name.endsWith(".jsonl") && !await hasPrompt(file.path)) empty.push(file);
  }
  return [...empty, ...files.filter((file) => !empty.includes(file))];
}

async function hasPrompt(path: string): Promise<boolean> {
  try {
    for await (const { type } of recordsOf(path)) if (type === "user") return true;
  } catch {
    // It is reported when it is read.
  }
  return false;
}

async function headerOf(path: string): Promise<Header | undefined> {
  try {
    if (!stampOf(path)) return undefined;
    const text = isCompressed(path)
      ? textOf(path)
      : asUtf8([withFile(path, (file) => readAt(file, 0, HEADER_BYTES))]);
    for await (const bytes of text) {
      const header = parseHeader(fromBytes(bytes.subarray(0, HEADER_BYTES)));
      return isId(header.sessionId) && header.startTime ? header : undefined;
    }
  } catch {
    // It is reported when it is read.
  }
}

/** Uses patterns, since parsing a whole document for its first fields would be slow. */
function parseHeader(start: string): Header {
  const field = (name: keyof Header): string =>
    new RegExp(`"${name}":\\s*"([\\w:.+-]+)"`).exec(start)?.[1] ?? "";
  return {
    sessionId: field("sessionId"),
    projectHash: field("projectHash"),
    startTime: field("startTime"),
    lastUpdated: field("lastUpdated"),
    kind: field("kind"),
  };
}
