/** The archive's copy of a session: JSON Lines, with its header and then a line for each message. */
import { join } from "@std/path";
import { listFolder, type Warn } from "../../base/disk/folders.ts";
import { asFields, asList, asText, type Fields, isFields, toJson } from "../../base/json.ts";
import { toBytes } from "../../base/text.ts";
import { recordsOfCopy } from "../extracts.ts";
import { headerOf, type Session, type StoredMessage } from "./session.ts";

const FOLDER = "sessions";

/** The path of a session's copy under an archive. */
export function copyName(id: string): string {
  return join(FOLDER, `${id}.jsonl`);
}

/** The copies under a root, by session. */
export function copiesIn(root: string, warn: Warn): Map<string, string> {
  const files = listFolder(join(root, FOLDER), warn).filter(({ name }) => name.endsWith(".jsonl"));
  return new Map(files.map(({ name, path }) => [name.slice(0, -".jsonl".length), path]));
}

/** `copied` is the version of the original, which tells the next `archive` if it has changed. */
export function* linesOf(session: Session, copied: number | null): Generator<Uint8Array> {
  yield toBytes(`${toJson({ session: session.header ?? null, copied })}\n`);
  for (const message of session.messages) yield toBytes(`${toJson(message)}\n`);
}

export async function readCopy(path: string, warn: Warn): Promise<Session> {
  const session: Session = { messages: [] };
  for (const fields of await recordsOfCopy(path, warn)) {
    if (isFields(fields.session)) session.header = headerOf(fields.session);
    else if (typeof fields.id === "string") session.messages.push(messageOf(fields));
  }
  return session;
}

function messageOf(fields: Fields): StoredMessage {
  const dataOf = ({ data }: Fields): Fields | undefined => isFields(data) ? data : undefined;
  const parts = asList(fields.parts).map(asFields);
  return {
    id: asText(fields.id),
    type: asText(fields.type) || undefined,
    data: dataOf(fields),
    parts: fields.type
      ? undefined
      : parts.map((part) => ({ id: asText(part.id), data: dataOf(part) })),
    deletedAfter: typeof fields.deletedAfter === "string" ? fields.deletedAfter : undefined,
  };
}
