/** Reads what users of Entire (https://github.com/entireio/cli) publish: logs, and their commits. */
import { basename, dirname, join } from "@std/path";
import { asEmbeddedJson, asFields } from "../../lib/base/json.ts";

/** Where each tool keeps a log, and how its logs begin. */
const TOOLS: [RegExp, (id: string) => string][] = [
  [/^.*"type":"session_meta"/, (id) => `.codex/sessions/rollout-2026-01-01T00-00-00-${id}.jsonl`],
  [/^.*"type":"session\.start"/, (id) => `.copilot/session-state/${id}/events.jsonl`],
  [/^{"type":"session"/, (id) => `.pi/agent/sessions/p/2026_${id}.jsonl`],
  [/^{"role":/, (id) => `.cursor/projects/p/agent-transcripts/${id}/${id}.jsonl`],
  [/^{\s*"sessionId":.*\s*"projectHash"/, (id) => `.gemini/tmp/p/chats/session-${id}.json`],
  [/"parentUuid":.*"userType":/, (id) => `.claude/projects/p/${id}.jsonl`],
];

export function git(clone: string, ...args: string[]): string {
  const { stdout } = new Deno.Command("git", { args, cwd: clone }).outputSync();
  return new TextDecoder().decode(stdout);
}

/** Lays the latest copy of each log out in `home`, and gives the sessions of each commit. */
export function layOut(clone: string, home: string): Map<string, string[]> {
  const saved = savedLogs(clone).sort((a, b) => a.time.localeCompare(b.time));
  const readable = new Set<string>();
  for (const [session, copies] of Map.groupBy(saved, ({ session }) => session)) {
    const log = git(clone, "cat-file", "blob", copies.at(-1)!.blob);
    for (const [path, text] of filesOf(session, log)) {
      Deno.mkdirSync(dirname(join(home, path)), { recursive: true });
      Deno.writeTextFileSync(join(home, path), text);
      readable.add(session);
    }
  }
  const truth = git(clone, "log", "--no-merges", "-z", "--format=%H %B").split("\0").map((text) => {
    const [hash] = text.split(" ", 1);
    // A squash leaves the trailers of its commits anywhere in the message.
    const checkpoints = [...text.matchAll(/Entire-Checkpoint: (\w+)/g)].map(([, id]) => id);
    const own = saved.filter(({ checkpoint }) => checkpoints.includes(checkpoint));
    return [hash, own.map(({ session }) => session)] as [string, string[]];
  });
  return new Map(truth.filter(([, sessions]) => sessions.some((id) => readable.has(id))));
}

function filesOf(session: string, log: string): string[][] {
  const [, pathOf] = TOOLS.find(([start]) => start.test(log.slice(0, 200_000))) ?? [];
  if (pathOf) return [[pathOf(basename(session)), log]];
  // opencode's export is one document, with the records that it keeps as files.
  const { info, messages } = asFields(asEmbeddedJson(log)) as { info?; messages? };
  const file = (folder: string, record) => [
    `.local/share/opencode/storage/${folder}/${basename(record.id)}.json`,
    JSON.stringify(record),
  ];
  if (!info?.id || !messages) return [];
  return [file("session/p", info)].concat(messages.flatMap(({ info: message, parts }) => [
    file(`message/${basename(session)}`, message),
    ...(parts ?? []).map((part) => file(`part/${basename(message.id)}`, part)),
  ]));
}

/** The checkpoints are folders of one branch, or each has a ref. */
function savedLogs(clone: string) {
  const patterns = ["refs/**/entire/checkpoints/v1", "refs/entire/checkpoints"];
  const refs = git(clone, "for-each-ref", "--format=%(objectname)", ...patterns).split("\n");
  return [...new Set(refs.filter(Boolean))].flatMap((ref) =>
    git(clone, "ls-tree", "-r", "--name-only", ref).split("\n")
      .filter((path) => /(^|\/)full\.jsonl$/.test(path))
      .map((path) => {
        const about = git(clone, "cat-file", "blob", `${ref}:${path.slice(0, -10)}metadata.json`);
        const { checkpoint_id, session_id = "", created_at = "" } = JSON.parse(about || "{}");
        const blob = `${ref}:${path}`;
        return { checkpoint: checkpoint_id, session: session_id, time: created_at, blob };
      })
  );
}
