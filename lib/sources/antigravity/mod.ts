/**
 * Antigravity is Google's coding agent. Its app, its editor and its command `agy` each have a
 * folder `antigravity*` in `~/.gemini`. A conversation is JSON Lines under `brain/<id>`, and its
 * tokens are in the SQLite file `conversations/<id>.db`.
 */
import { join, relative, SEPARATOR } from "@std/path";
import {
  filesUnder,
  listFolder,
  pathNamed,
  subfoldersOf,
  type Warn,
} from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { homeOf } from "../../base/host.ts";
import { asText, type Fields } from "../../base/json.ts";
import type { FileSource } from "../decoder.ts";
import type { Discovery, Extract, Log } from "../source.ts";
import type { State } from "./decode.ts";
import type { Conversation } from "./log.ts";
import { BOOKKEEPING, TRANSCRIPTS } from "./names.ts";

const CLI = "antigravity-cli";

export const antigravity: FileSource<State> = {
  kind: "antigravity",
  roots({ env }) {
    const home = homeOf(env);
    return home ? [join(home, ".gemini")] : [];
  },
  folders: (root) =>
    [...new Set([join(root, CLI), ...clientsIn(root, () => {})])]
      .flatMap((client) => [join(client, "brain"), join(client, "conversations")]),
  discover,
  decode: { load: () => import("./decode.ts") },
  belongsElsewhere: isRead,
  // The rest of a client's folder holds logins, settings and a browser's profile.
  belongings: (root, warn) => conversationsIn(root, warn).flatMap(({ transcripts }) => transcripts),
  extracts,
  // Tokens can reach the database after later steps have reached the transcript.
  changesInPlace: true,
  // The app and the editor have no command for it.
  resume: (id, log) =>
    log?.path.includes(join(SEPARATOR, CLI, "brain", id)) ? ["agy", "--conversation", id] : [],
  calls: {
    replace: ["replace_file_content", "multi_replace_file_content"],
    write: ["write_to_file"],
    shell: ["run_command"],
  },
};

/** Such a step gives no event only where it is a repeat, or is held for its reply. */
function isRead({ type, step_index }: Fields): boolean {
  return typeof step_index === "number" && !BOOKKEEPING.includes(asText(type));
}

/** A root is `.gemini`, or one client's folder. */
function clientsIn(root: string, warn: Warn): string[] {
  const folders = subfoldersOf(root, warn);
  const clients = folders.filter(({ name }) => name.startsWith("antigravity"));
  return [...pathNamed(folders, "brain") ? [root] : [], ...clients.map(({ path }) => path)];
}

function conversationsIn(root: string, warn: Warn): Conversation[] {
  return clientsIn(root, warn).flatMap((client) =>
    listFolder(join(client, "brain"), warn).flatMap(({ name: id, path, isFolder }) => {
      const folder = join(path, ".system_generated", "logs");
      const files = isFolder ? filesUnder(folder, 0, warn) : [];
      const transcripts = TRANSCRIPTS.flatMap((name) => files.filter((file) => file.name === name));
      if (transcripts.length === 0) return [];
      const database = join(client, "conversations", `${id}.db`);
      return { id, folder, database, transcripts };
    })
  );
}

/** The copy of a ledger lies beside the transcripts, so that it shares their fate. */
function ledgerName(root: string, { folder }: Conversation): string {
  return join(relative(root, folder), "tokens.jsonl");
}

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const conversations = conversationsIn(root, context.warn);
  if (conversations.length === 0) return [];
  const { ConversationLog } = await import("./log.ts");
  const archives = [...new Set([root, ...context.archives?.() ?? []])].reverse();
  return conversations.map((conversation) => {
    const name = `${ledgerName(root, conversation)}.gz`;
    const copies = archives.map((archive) => join(archive, name));
    return new ConversationLog(antigravity, conversation, copies, context);
  });
}

async function extracts(root: string, context: Discovery): Promise<Extract[]> {
  const { extractOf } = await import("./ledger_copy.ts");
  // Whatever cannot be listed has been reported with the belongings.
  return conversationsIn(root, () => {})
    .filter(({ database }) => stampIfReadable(database))
    .map((one) => extractOf(one.id, one.database, ledgerName(root, one), context));
}
