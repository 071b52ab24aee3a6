/**
 * Cline is a coding agent for terminals and editors. It keeps each session in `sessions/<id>`, as
 * JSON documents that it rewrites whole: a manifest, the messages, the latest compaction, and the
 * messages of each subagent.
 */
import { join } from "@std/path";
import { readDocument } from "../../base/disk/documents.ts";
import { homeFolder, type Host } from "../../base/host.ts";
import { asText } from "../../base/json.ts";
import { once } from "../../base/memoized.ts";
import type { FileSource, LogFiles } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import type { Discovery, Log, Opening } from "../source.ts";
import { isCompaction } from "./compaction.ts";
import type { State } from "./decode.ts";
import { foldersIn, type SessionFolder } from "./folders.ts";
import { factsOf, program } from "./processes.ts";
import { restore, supersedes } from "./versions.ts";

const loadDecoder = once(() => import("./decode.ts"));

export const cline: FileSource<State> = {
  kind: "cline",
  roots,
  folders: (root) => [join(root, "sessions")],
  discover,
  program,
  decode: { load: loadDecoder },
  // A compaction gives its event among the messages.
  belongsElsewhere: isCompaction,
  restore,
  supersedes,
  // The rest of the root holds API keys, and the token of the hub.
  belongings: (root, warn) => foldersIn(root, warn).flatMap(({ files }) => files),
  hasSubagents: true,
  resume: (id, log) => log instanceof SessionLog && log.parent ? [] : ["cline", "--id", id],
  variablesFor: ({ root, isDefault }) => isDefault ? {} : { CLINE_DATA_DIR: root },
  calls: { replace: ["editor"], patch: ["apply_patch"], shell: ["run_commands"] },
};

class SessionLog extends FileLog<State> {
  constructor(files: LogFiles<State>, context: Discovery, readonly parent?: string) {
    super(cline, files, context);
  }

  /** A session's id has a time and a random part, so logs in folders of one name are copies. */
  override opening(): Promise<Opening> {
    return Promise.resolve({ record: this.parent ?? this.id, isStart: true });
  }
}

function roots(host: Host): string[] {
  if (host.env.CLINE_DATA_DIR) return homeFolder(host, "CLINE_DATA_DIR");
  return homeFolder(host, "CLINE_DIR", ".cline").map((folder) => join(folder, "data"));
}

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const logs: Log[] = [];
  for (const folder of foldersIn(root, context.warn)) {
    const { id, path, manifest, compaction, messages, subagents } = folder;
    const documents = [manifest, compaction, messages].filter((file) => file !== undefined);
    // The archive sets a replaced file aside without the others of its session.
    if (messages || (context.archived && documents.length > 0)) {
      const facts = factsOf(manifest, "lead");
      const begin = () => ({ state: { id } });
      logs.push(new SessionLog({ id, documents, facts, folders: () => [path], begin }, context));
    }
    if (subagents.length > 0) logs.push(...await subagentsIn(folder, context));
  }
  return logs;
}

async function subagentsIn(folder: SessionFolder, context: Discovery): Promise<Log[]> {
  const { id: parent, manifest, subagents } = folder;
  // A manifest that cannot be read is reported with its own session.
  const about = manifest ? await readDocument(manifest).catch(() => undefined) : undefined;
  const cwd = asText(about?.cwd) || undefined;
  const facts = factsOf(manifest, "subagent");
  return subagents.map(({ id, path }) => {
    const begin = () => ({ state: { id, parent, cwd } });
    return new SessionLog({ id, documents: [path], variant: cwd, facts, begin }, context, parent);
  });
}
