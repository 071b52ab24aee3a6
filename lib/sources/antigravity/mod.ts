/**
 * Antigravity is Google's coding agent. Its app, its editor and its command `agy` each have a
 * folder `antigravity*` in `~/.gemini`. A conversation is JSON Lines under `brain/<id>`, and its
 * tokens are in the SQLite file `conversations/<id>.db`.
 */
import { basename, join, relative } from "@std/path";
import { filesUnder, listFolder, pathNamed, type Warn } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { homeOf } from "../../base/host.ts";
import type { FileSource } from "../decoder.ts";
import type { Discovery, Extract, Log } from "../source.ts";
import { decode, isRead, type State } from "./decode.ts";
import { extractOf } from "./ledger_copy.ts";
import { type Conversation, ConversationLog, TRANSCRIPTS } from "./log.ts";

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
  decode,
  belongsElsewhere: isRead,
  // The rest of a client's folder holds logins, settings and a browser's profile.
  belongings: (root, warn) => conversationsIn(root, warn).flatMap(({ transcripts }) => transcripts),
  extracts,
  // Tokens can reach the database after later steps have reached the transcript.
  changesInPlace: true,
  // The app and the editor have no command for it.
  resume: (id, log) =>
    log instanceof ConversationLog && basename(log.conversation.client) === CLI
      ? ["agy", "--conversation", id]
      : [],
  calls: {
    replace: ["replace_file_content", "multi_replace_file_content"],
    write: ["write_to_file"],
    shell: ["run_command"],
  },
};

/** A root is `.gemini`, or one client's folder. */
function clientsIn(root: string, warn: Warn): string[] {
  const folders = listFolder(root, warn).filter(({ isFolder }) => isFolder);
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
      return { id, client, folder, database, transcripts };
    })
  );
}

/** The copy of a ledger lies beside the transcripts, so that it shares their fate. */
function ledgerName(root: string, { folder }: Conversation): string {
  return join(relative(root, folder), "tokens.jsonl");
}

function discover(root: string, context: Discovery): Log[] {
  const conversations = conversationsIn(root, context.warn);
  if (conversations.length === 0) return [];
  const archives = [...new Set([root, ...context.archives?.() ?? []])].reverse();
  return conversations.map((conversation) => {
    const name = `${ledgerName(root, conversation)}.gz`;
    const copies = archives.map((archive) => join(archive, name));
    return new ConversationLog(antigravity, conversation, copies, context);
  });
}

function extracts(root: string, context: Discovery): Extract[] {
  // Whatever cannot be listed has been reported with the belongings.
  return conversationsIn(root, () => {})
    .filter(({ database }) => stampIfReadable(database))
    .map((one) => extractOf(one.id, one.database, ledgerName(root, one), context));
}
