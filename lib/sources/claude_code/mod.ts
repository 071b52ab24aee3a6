/**
 * Claude Code is Anthropic's coding agent. It keeps a file of JSON Lines for each session, in a
 * folder for each project. A subagent has a file of its own, in a folder named after its parent.
 */
import { dirname, join } from "@std/path";
import { filesUnder, type Item, listFolder, pathNamed } from "../../base/disk/folders.ts";
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import { type Claim, followCaller } from "../program.ts";
import type { Discovery, Log } from "../source.ts";
import { isMarkedTorn } from "../torn.ts";
import { planFiles } from "./dialogs.ts";
import { program, readClaims } from "./processes.ts";
import { roots } from "./roots.ts";
import { shapeFor } from "./shapes.ts";
import { begin, type State } from "./state.ts";
import { decodeUsage } from "./usage.ts";

const NESTING = 6;

export const claudeCode: FileSource<State> = {
  kind: "claude-code",
  roots,
  folders: (root) => [join(root, "projects"), join(root, "sessions")],
  discover,
  program,
  decode: { load: () => import("./decode.ts") },
  decodeUsage,
  continues: ({ parentUuid }) => typeof parentUuid === "string",
  excuses: isMarkedTorn,
  shapeFor,
  sharedFiles: planFiles,
  belongings: (root, warn) =>
    ["projects", "plans", "tasks"].flatMap((name) => filesUnder(join(root, name), NESTING, warn)),
  hasSubagents: true,
  mayBeSubagentOf,
  isWarmUp: (id, prompt) => prompt === "Warmup" || id.startsWith("agent-aprompt_suggestion"),
  resume: (id) => id.startsWith("agent-") ? [] : ["claude", "--resume", id],
  start: (prompt) => ["claude", prompt],
  variablesFor: ({ root, isDefault }) => isDefault ? {} : { CLAUDE_CONFIG_DIR: root },
  sessionVariable: "CLAUDE_CODE_SESSION_ID",
  mcpCaller: (host) => followCaller(claudeCode, host),
  calls: { replace: ["edit", "multiedit", "notebookedit"], write: ["write"], shell: ["bash"] },
  planCall: "ExitPlanMode",
  ownDialogs: {
    mcpClient: "claude-code",
    plan: "ExitPlanMode",
    question: "AskUserQuestion",
    canAcceptEdits: true,
  },
  settings: async (context) => (await import("./settings.ts")).settings(context),
};

async function discover(root: string, context: Discovery): Promise<Log[]> {
  const { warn } = context;
  const claims = await readClaims(root, warn);
  const plans = join(root, "plans");
  const found: Log[] = [];
  const add = (log: Item, document: string | undefined, claims: Claim[] | undefined): void => {
    const id = log.name.slice(0, -".jsonl".length);
    found.push(
      new FileLog(claudeCode, {
        id,
        documents: document ? [document] : undefined,
        lines: [log.path],
        folders: () => [join(dirname(log.path), id), join(root, "tasks", id)],
        facts: claims && { claims },
        begin: () => begin(id, plans),
      }, context),
    );
  };

  for (const project of listFolder(join(root, "projects"), warn)) {
    const items = project.isFolder ? listFolder(project.path, warn) : [];
    const titles = new Map<string, string | undefined>();
    for (const { name: id, path } of items.filter((item) => item.isFolder)) {
      const files = filesUnder(path, NESTING, warn);
      titles.set(id, pathNamed(files, "custom-title.json"));
      // A subagent lives and dies with its parent's process, but has a phase of its own.
      const shared = claims.get(id)?.map(({ process }) => ({ process }));
      for (const log of files.filter(({ name }) => /^agent-.+\.jsonl$/.test(name))) {
        add(log, pathNamed(files, log.name.replace(/jsonl$/, "meta.json")), shared);
      }
    }
    for (const log of items) {
      if (log.isFolder || !log.name.endsWith(".jsonl")) continue;
      const id = log.name.slice(0, -".jsonl".length);
      add(log, titles.get(id), claims.get(id));
    }
  }
  return found;
}

/** Old versions keep a subagent beside its parent, where only its records tell whose it is. */
function mayBeSubagentOf({ id, path }: Log, parent: string): boolean {
  const isInFolder = /[/\\][\da-f-]{36}[/\\]subagents[/\\]/.test(path);
  return id.startsWith("agent-") && (!isInFolder || path.includes(parent));
}

/** The session whose log a hook has named. */
export function sessionAt(id: string, path: string): Log {
  const plans = join(path, "../../../plans");
  return new FileLog(claudeCode, { id, lines: [path], begin: () => begin(id, plans) });
}
