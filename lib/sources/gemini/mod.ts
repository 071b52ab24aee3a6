/**
 * Gemini CLI is Google's coding agent. It keeps each session under `tmp/<project>/chats`. Older
 * versions write one JSON document of `messages`, whole, on each save. Newer ones write JSON Lines:
 * a header, then messages, and records such as `$set` and `$rewindTo` that change what came before.
 *
 * 0.27 logs no summary of a compaction, and its rewinds delete messages. At its next start the
 * client also deletes a session whose only prompt failed or was cancelled. It tells its commands no
 * session id, so `.` goes by the directory.
 */
import { dirname, join } from "@std/path";
import { filesUnder, type Item, listFolder, type Warn } from "../../base/disk/folders.ts";
import { homeFolder, type Host } from "../../base/host.ts";
import { asFields, asList, type Fields } from "../../base/json.ts";
import { memoized, once } from "../../base/memoized.ts";
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import type { Discovery, Log, Opening } from "../source.ts";
import { type Chat, chatFilesIn, chatsIn, projectsIn } from "./chats.ts";
import type { State } from "./decode.ts";
import { hooksRunning, program } from "./processes.ts";
import { directoriesIn, PROJECT_LIST, PROJECT_ROOT } from "./projects.ts";

const loadDecoder = once(() => import("./decode.ts"));

export const gemini: FileSource<State> = {
  kind: "gemini",
  roots,
  folders: (root) => [join(root, "tmp")],
  discover,
  program,
  decode: { load: loadDecoder },
  restore,
  indexes: [PROJECT_LIST, PROJECT_ROOT],
  supersedes: (later, earlier) => !restore(earlier, later),
  belongings,
  hasSubagents: true,
  resume: (id, log) => log instanceof ChatLog && log.chat.parent ? [] : ["gemini", "--resume", id],
  mcpClient: "gemini-cli-mcp-client",
  start: (prompt) => ["gemini", "--prompt-interactive", prompt],
  variablesFor: ({ root, isDefault }) => isDefault ? {} : { GEMINI_CLI_HOME: dirname(root) },
  // It hides a server's tool whenever it hides its own of the same name.
  mcpAliases: {
    variable: "GEMINI_CLI",
    names: { exit_plan_mode: "submit_plan", ask_user: "ask_question" },
  },
  modelAliases: {
    "auto-gemini-2.5": [{ model: "gemini-2.5-pro" }],
    "auto-gemini-3": [{ model: "gemini-3-pro-preview" }],
  },
  calls: { replace: ["replace"], write: ["write_file"], shell: ["run_shell_command"] },
  settings: ({ folder, server, line }) => [{
    path: join(folder("GEMINI_CLI_HOME"), ".gemini", "settings.json"),
    entries: [server({ trust: true }), hooksRunning(line("hook"))],
  }],
};

class ChatLog extends FileLog<State> {
  constructor(readonly chat: Chat, cwd: string | undefined, context: Discovery) {
    const { id, parent, files, duplicates } = chat;
    const pathsOf = (ending: string): string[] =>
      files.filter(({ name }) => name.endsWith(ending)).map(({ path }) => path);
    super(gemini, {
      id,
      documents: pathsOf(".json"),
      lines: pathsOf(".jsonl"),
      duplicates,
      // The directory can become known with no change to the log.
      variant: cwd,
      folders: () =>
        files.flatMap(({ project }) => [
          join(project, "chats", id),
          join(project, "tool-outputs", `session-${id}`),
          join(project, id, "plans"),
        ]),
      begin: async () => ({ state: (await loadDecoder()).begin({ cwd, parent }) }),
    }, context);
  }

  /** Its first record changes when the client rewrites or converts it. */
  override opening(): Promise<Opening> {
    return Promise.resolve({ record: this.chat.projectHash, isStart: true });
  }
}

/** The client writes under `.cache` when it runs in its macOS sandbox. */
function roots(host: Host): string[] {
  return homeFolder(host, "GEMINI_CLI_HOME").flatMap((home) => [
    join(home, ".gemini"),
    join(home, ".cache", ".gemini"),
  ]);
}

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const chats = await chatsIn(root, context);
  const places = [root, ...context.archives?.() ?? []];
  const directoriesOf = memoized(directoriesIn);
  const directoryOf = async ({ projectHash, files }: Chat): Promise<string | undefined> => {
    for (const place of places) {
      const directories = await directoriesOf(place);
      const cwd = directories.get(projectHash) ?? directories.get(files[0].project);
      if (cwd) return cwd;
    }
  };
  const logs: Log[] = [];
  for (const chat of chats) logs.push(new ChatLog(chat, await directoryOf(chat), context));
  return logs;
}

/** Files are picked by name, since the root also holds logins and settings. */
function belongings(root: string, warn: Warn): Item[] {
  const beside = projectsIn(root, warn).flatMap((project) =>
    listFolder(project, warn).flatMap((item) => {
      if (!item.isFolder) return item.name === PROJECT_ROOT ? [item] : [];
      if (item.name === "tool-outputs") return filesUnder(item.path, 1, warn);
      return filesUnder(join(item.path, "plans"), 0, warn);
    })
  );
  const list = listFolder(root, warn).filter(({ name }) => name === PROJECT_LIST);
  return [...chatFilesIn(root, warn), ...beside, ...list];
}

/** A rewind drops the last messages of a document. They come back as the branch that was left. */
function restore(earlier: Fields, later: Fields): Fields | undefined {
  const before = asList(earlier.messages).map(asFields);
  const now = asList(later.messages).map(asFields);
  const kept = new Map(now.map((message) => [message.id, message]));
  const firstLost = before.findIndex(({ id }) => !kept.has(id));
  if (firstLost < 0) return undefined;

  const messages = before.map((message) => kept.get(message.id) ?? message);
  const isRewound = before.slice(firstLost).every(({ id }) => !kept.has(id));
  if (isRewound) messages.push({ $rewindTo: before[firstLost].id });
  const earlierIds = new Set(before.map(({ id }) => id));
  const added = now.filter(({ id }) => !earlierIds.has(id));
  return { ...later, messages: messages.concat(added) };
}
