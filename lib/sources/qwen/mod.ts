/**
 * Qwen Code is Alibaba's coding agent, which began as a copy of Gemini CLI's code. It keeps each
 * session as JSON Lines in `projects/<project>/chats/<id>.jsonl`. A subagent has a log of its own
 * under `subagents/<session>`, with a `.meta.json` file beside it.
 */
import { basename, join, relative } from "@std/path";
import {
  filesUnder,
  isReachable,
  type Item,
  pathNamed,
  subfoldersOf,
  type Warn,
} from "../../base/disk/folders.ts";
import { isWithin } from "../../base/host.ts";
import { once } from "../../base/memoized.ts";
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import { followCaller } from "../program.ts";
import type { Discovery, Log } from "../source.ts";
import type { State } from "./decode.ts";
import { claimsAmong, hooksRunning, program } from "./processes.ts";
import { roots } from "./roots.ts";

const loadDecoder = once(() => import("./decode.ts"));

const SUBAGENT_PREFIX = "agent-";

export const qwen: FileSource<State> = {
  kind: "qwen",
  roots,
  folders: (root) => [join(root, "projects")],
  discover,
  program,
  decode: { load: loadDecoder },
  continues: ({ parentUuid }) => typeof parentUuid === "string",
  // The rest of the root holds logins, and the tokens of running processes.
  belongings: (root, warn) =>
    projectsIn(root, warn).flatMap((project) => [
      ...chatsIn(project, warn).filter(isLog),
      ...filesUnder(join(project, "subagents"), 1, warn)
        .filter(({ name }) => /\.(jsonl|meta\.json)$/.test(name)),
    ]),
  hasSubagents: true,
  resume: (id) => id.startsWith(SUBAGENT_PREFIX) ? [] : ["qwen", "--resume", id],
  start: (prompt) => ["qwen", "--prompt-interactive", prompt],
  variablesFor: ({ root, isDefault }) => isDefault ? {} : { QWEN_RUNTIME_DIR: root },
  sessionVariable: "QWEN_CODE_SESSION_ID",
  // Old claims are never removed, so without the variable no caller is taken for Qwen Code.
  mcpCaller: (host) => host.env.QWEN_CODE_SESSION_ID ? followCaller(qwen, host) : () => undefined,
  modelAliases: {
    "coder-model": [{ model: "qwen3.7-max" }],
    "vision-model": [{ model: "qwen3-vl-plus" }],
  },
  calls: {
    replace: ["edit", "notebook_edit"],
    write: ["write_file"],
    shell: ["run_shell_command"],
  },
  settings: ({ folder, server, line }) => [{
    path: join(folder("QWEN_HOME", ".qwen"), "settings.json"),
    entries: [server({ trust: true }), hooksRunning(line("hook"))],
  }],
};

function projectsIn(root: string, warn: Warn): string[] {
  return foldersIn(join(root, "projects"), warn);
}

function foldersIn(folder: string, warn: Warn): string[] {
  return subfoldersOf(folder, warn).map(({ path }) => path);
}

/** The client moves a session that its user puts away to `chats/archive`. */
function chatsIn(project: string, warn: Warn): Item[] {
  return filesUnder(join(project, "chats"), 1, warn);
}

function isLog({ name }: Item): boolean {
  return /^[^.]+\.jsonl$/.test(name);
}

/** The archive's replaced copies of a `.meta.json` have no log beside them to be found by. */
function replacedCopiesOf(path: string, root: string, { archives }: Discovery): string[] {
  return (archives?.() ?? [])
    .filter((archive) => isWithin(root, archive))
    .map((archive) => join(archive, relative(root, path)))
    .filter((copy) => isReachable(copy));
}

function discover(root: string, context: Discovery): Log[] {
  const { warn } = context;
  const found: Log[] = [];
  for (const project of projectsIn(root, warn)) {
    const chats = chatsIn(project, warn);
    const claims = claimsAmong(chats);
    const add = ({ name, path }: Item, owner: string, meta?: string): void => {
      const id = name.slice(0, -".jsonl".length);
      found.push(
        new FileLog(qwen, {
          id,
          documents: meta ? [meta] : undefined,
          lines: [path],
          duplicates: meta && context.archived ? replacedCopiesOf(meta, root, context) : undefined,
          folders: () => [join(project, "subagents", id)],
          facts: claims.has(owner) ? { claims: claims.get(owner) } : undefined,
          begin: async () => ({
            state: (await loadDecoder()).begin(id.startsWith(SUBAGENT_PREFIX)),
          }),
        }, context),
      );
    };
    for (const log of chats.filter(isLog)) add(log, basename(log.name, ".jsonl"));
    for (const folder of foldersIn(join(project, "subagents"), warn)) {
      const files = filesUnder(folder, 0, warn);
      for (const log of files.filter(({ name }) => /^agent-.+\.jsonl$/.test(name))) {
        add(log, basename(folder), pathNamed(files, log.name.replace(/jsonl$/, "meta.json")));
      }
    }
  }
  return found;
}
