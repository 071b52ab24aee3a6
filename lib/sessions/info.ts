/** All that `session info` tells: details, files, subagents, usage and open calls. */
import { asCount } from "../base/json.ts";
import { repoFinder } from "../base/repo.ts";
import { type OpenCall, openCallsOn } from "../events/pairing.ts";
import type { SubagentTask } from "../events/types.ts";
import { type Overview, overviewOf, type Phase } from "../progress/overview.ts";
import { agentOf } from "../progress/select.ts";
import { titleOf } from "../progress/title.ts";
import { resumeCommand } from "../sources/mod.ts";
import { refuseUnreadable } from "../store/fold.ts";
import type { Handle } from "../store/handle.ts";
import type { Store } from "../store/store.ts";
import { filesChanged } from "./changed.ts";
import { childrenOf } from "./children.ts";
import { workOf } from "./latest_work.ts";
import { type SessionSummary, sessionSummary } from "./list.ts";
import { lazyPath } from "./nodes.ts";
import { contextIn, openCallsIn, totalsIn, WORK, type Work } from "./work.ts";

/** Apart from `turns`, these are sums over the active branch, compacted messages included. */
export type SessionStats = {
  /** The prompts that the agent has worked on, as in `status`. */
  turns: number;
  /** The messages that have tokens. */
  replies: number;
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
  duration_ms: number;
  subagent_count: number;
  subagent_input: number;
  subagent_output: number;
};

/** All that is known of a session but its messages. */
export type SessionInfo = SessionSummary & {
  agent: string;
  phase: Phase;
  /** The main working tree of its repository, or else `cwd`. */
  repo: string;
  /** The latest git branch that its log names, or else the one that is checked out in `cwd`. */
  branch: string | null;
  pinned: boolean;
  provider: string;
  effort: string;
  /** Newest first, without repeats, 50 at most. */
  files_read: string[];
  /** What its edits and patches changed, on all branches. Newest first, without repeats. */
  files_changed: string[];
  subagents: SubagentTask[];
  /** The command that resumes the session in its own tool. */
  resume: string | null;
  stats: SessionStats;
  /** As in its row of `usage` by session: on all branches, and without its subagents. */
  cost_usd: number | null;
  estimated_usd: number;
  /** The size of the active path: the provider's count at the latest reply, and an estimate since. */
  context_tokens: number;
  /** Some of `context_tokens` is an estimate, at four characters to a token. */
  context_estimated: boolean;
  /** The tool calls at the end of the active path that have no result yet, oldest first. */
  open_calls: OpenCall[];
};

export async function sessionInfo(handle: Handle): Promise<Omit<SessionInfo, `${string}_usd`>> {
  const overview = await overviewOf(handle);
  const { details } = overview;
  const work = await workIn(handle.store, overview);
  if (!work) throw handle.journal.gone();
  const { filesRead, changed, tasks } = work;
  const subagents = await subagentsOf(handle, overview, tasks);
  await handle.store.cache.save();
  const context = contextIn(work);
  const { root, branch } = repoFinder(handle.store)(details.cwd ?? "", handle.entry.machine);
  const sum = (name: "input_tokens" | "output_tokens"): number =>
    subagents.reduce((total, task) => total + asCount(task[name]), 0);
  return {
    ...await sessionSummary(handle.store, overview),
    agent: agentOf(overview),
    phase: overview.phase,
    repo: root,
    branch: overview.summary.gitBranch ?? branch,
    pinned: details.pinned ?? false,
    provider: details.provider ?? "",
    effort: details.effort ?? "",
    files_read: [...filesRead],
    files_changed: filesChanged(handle.store, overview, changed),
    subagents,
    resume: resumeCommand(handle.entry),
    stats: {
      turns: overview.summary.progress.turn,
      ...totalsIn(work),
      subagent_count: subagents.length,
      subagent_input: sum("input_tokens"),
      subagent_output: sum("output_tokens"),
    },
    context_tokens: context.tokens,
    context_estimated: context.estimated,
    open_calls: openCallsIn(work) ?? openCallsOn([...await lazyPath(handle)]),
  };
}

/** Gives nothing if the log is gone. Reading through a handle would list its source once more. */
async function workIn(store: Store, { entry: { log } }: Overview): Promise<Work | undefined> {
  if (!log) return WORK.start();
  return await workOf(store, log).catch((error) => refuseUnreadable(log, error));
}

/** The tasks that a session lists, and its child sessions. One that is both counts once. */
async function subagentsOf(
  { store }: Handle,
  overview: Overview,
  listed: SubagentTask[] = [],
): Promise<SubagentTask[]> {
  const tasks = new Map<string, SubagentTask>();
  for (const child of await childrenOf(store, overview)) {
    const work = await workIn(store, child);
    if (!work) continue;
    const { input, output } = totalsIn(work);
    tasks.set(child.entry.id, {
      task_id: child.entry.id,
      name: await titleOf(store, child),
      status: statusOf(child),
      created_at: child.summary.created,
      input_tokens: input,
      output_tokens: output,
      summary: child.summary.progress.last_note,
    });
  }
  const listedIds = new Set(listed.map(({ task_id }) => task_id));
  return [
    ...listed.map((task) => ({ ...tasks.get(task.task_id), ...task })),
    ...[...tasks.values()].filter(({ task_id }) => !listedIds.has(task_id)),
  ];
}

function statusOf({ phase }: Overview): string {
  if (phase === "running" || phase === "waiting") return "running";
  return phase === "failed" || phase === "lost" ? "failed" : "completed";
}
