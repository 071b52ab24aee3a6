/** Where Claude Code keeps its sessions and the state of its running processes. */
import { dirname, join } from "@std/path";
import { homeFolder, homeOf } from "../../base/host.ts";
import { asAmount, asText } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { filesUnder, type Item, listFolder, pathNamed, type Warn } from "../../disk/folders.ts";
import { readDocument } from "../../disk/records.ts";
import type { Claim, Found, Source } from "../source.ts";
import { begin, decode, type State } from "./decode.ts";
import { OUTLINE, USAGE } from "./shapes.ts";

const NESTING = 6;
const PHASES = new Map<unknown, Claim["phase"]>([
  ["busy", "running"],
  ["idle", "open"],
  ["waiting", "waiting"],
]);

export const claudeCode: Source<State> = {
  kind: "claude-code",
  roots(host) {
    const roots = homeFolder(host, "CLAUDE_CONFIG_DIR", ".claude");
    const home = homeOf(host.env);
    return home && !host.env.CLAUDE_CONFIG_DIR ? [...roots, join(home, ".config/claude")] : roots;
  },
  folders: (root) => [join(root, "projects"), join(root, "sessions")],
  discover,
  decode,
  shapes: { outline: OUTLINE, usage: USAGE },
  belongings: (root, warn) =>
    ["projects", "plans", "tasks"].flatMap((name) => filesUnder(join(root, name), NESTING, warn)),
  foldersOf: ({ id, files }, root) => [join(dirname(files.at(-1)!), id), join(root, "tasks", id)],
  resume: (id) => id.startsWith("agent-") ? [] : ["claude", "--resume", id],
  sessionVariable: "CLAUDE_CODE_SESSION_ID",
};

async function discover(root: string, warn: Warn): Promise<Found<State>[]> {
  const claims = await readClaims(root, warn);
  const found: Found<State>[] = [];
  const add = (log: Item, note: string | undefined, claims: Claim[] | undefined): void => {
    const id = log.name.slice(0, -".jsonl".length);
    const files = note ? [note, log.path] : [log.path];
    found.push({
      source: claudeCode,
      id,
      files,
      facts: claims && { claims },
      begin: () => begin(id),
    });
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

/** What each process says in `sessions/<pid>.json`, by session. */
async function readClaims(root: string, warn: Warn): Promise<Map<string, Claim[]>> {
  const claims = new Map<string, Claim[]>();
  for (const { name, path } of listFolder(join(root, "sessions"), warn)) {
    if (!/^\d+\.json$/.test(name)) continue;
    // The file is rewritten in place and removed on exit. Without it, the log alone decides.
    const state = await readDocument(path).catch(() => undefined);
    if (!state || !asAmount(state.pid)) continue;
    const id = asText(state.sessionId);
    const ticks = /^\d+$/.test(asText(state.procStart)) ? Number(state.procStart) : undefined;
    claims.set(id, [...claims.get(id) ?? [], {
      process: { pid: asAmount(state.pid), seen: toUtc(state.startedAt), ticks },
      phase: PHASES.get(state.status),
      since: toUtc(state.statusUpdatedAt),
      waitingFor: asText(state.waitingFor),
    }]);
  }
  return claims;
}
