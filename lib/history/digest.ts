/** What sessions did in a span of time: enough for a stand-up note. */
import { clip, collapseSpaces, isBlank } from "../base/text.ts";
import { spokenText } from "../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../events/pairing.ts";
import type { EventOf } from "../events/types.ts";
import type { Logged } from "../progress/overview.ts";
import { previewOf } from "../progress/preview.ts";
import { CHANGED_FILES, type ChangedFiles, filesChanged } from "../sessions/changed.ts";
import {
  type ListOptions,
  selectSessions,
  type SessionSummary,
  sessionSummary,
} from "../sessions/list.ts";
import { stepsOf } from "../sources/edits/calls.ts";
import {
  type Commit,
  type CommitCommand,
  commitCommandsIn,
  commitsMade,
} from "../sources/edits/commits.ts";
import { withoutPlanTags } from "../sources/plan_tags.ts";
import { foldAll } from "../store/fold.ts";
import { formatName } from "../store/names.ts";
import type { Store } from "../store/store.ts";
import type { View } from "../store/view.ts";
import { Costs, payersAmong } from "./usage/costs.ts";
import { spanOf } from "./usage/scope.ts";

/** What a session did in the span that was asked for. Lists are oldest first. */
export type Digest = {
  /** The git branches that it worked on, if its log names them. */
  branches: string[];
  /** The start of each prompt. */
  prompts: string[];
  /** These, the files and the cost include its subagents'. */
  commits: Commit[];
  files_changed: string[];
  /** The start of what the agent said last. */
  last_reply: string;
  cost_usd: number | null;
  estimated_usd: number;
};

/** A list of sessions, which may be cut to a span of time and tell what each did in it. */
export type HistoryOptions = ListOptions & {
  /** Only sessions that were active from then on. A date, a time or an age, as in `usage`. */
  since?: string | Date;
  until?: string | Date;
  /** Gives each session its `digest`. */
  long?: boolean;
};

/** One session in such a list. */
export type ListedSession = SessionSummary & { digest?: Digest };

interface Deed {
  time: number;
  branch: string;
  prompt?: string;
  reply?: string;
  commits?: Commit[];
  /** Its commit takes the place of the one before. */
  amends?: boolean;
  files?: string[];
}

interface Deeds {
  /** Stands in for the time of an event that has none. */
  time: number;
  branch: string;
  deeds: Deed[];
  changed: ChangedFiles;
  calls: Pairing<CommitCommand[]>;
}

const REPLY_LENGTH = 200;
/** Blocks of code, tables, headings and rules. */
const LAYOUT = /```[^]*?(?:```|(?![^]))|^[ \t]*(?:\||#{1,6} |---).*/gm;

const DEEDS: View<Deeds> = {
  name: "deeds",
  depth: "full",
  start: () => ({
    time: 0,
    branch: "",
    deeds: [],
    changed: CHANGED_FILES.start(),
    calls: startPairing(),
  }),
  step(state, event, offsetOf) {
    state.time = Date.parse(event.time) || state.time;
    CHANGED_FILES.step(state.changed, event, offsetOf);
    if (event.type === "checkout") state.branch = event.branch;
    // What a fork or a clone copied is the work of the session that it came from.
    else if (event.type === "inherited") Object.assign(state, { deeds: [], calls: startPairing() });
    else if (event.type === "message") noteMessage(state, event);
  },
};

function noteMessage(state: Deeds, message: EventOf<"message">): void {
  const { time, branch, deeds } = state;
  const files = state.changed.files.splice(0);
  if (files.length > 0) deeds.push({ time, branch, files });
  const { calls } = stepPairing(state.calls, message, (call) => commitCommandsIn(stepsOf(call)));
  for (const [block, commands] of calls) {
    if (block.type !== "tool_result" || commands.length === 0) continue;
    const commits = commitsMade(commands, block);
    if (commits.length > 0) deeds.push({ time, branch, commits, amends: commands[0].amends });
  }
  if (message.role === "user") deeds.push({ time, branch, prompt: previewOf(message.content) });
  const said = message.role === "assistant" ? spokenText(message.content) : "";
  if (isBlank(said)) return;
  deeds.push({ time, branch, reply: openingOf(withoutPlanTags(said)) });
}

/** The start of a reply as one line of prose, without what reads badly there. */
function openingOf(markdown: string): string {
  const start = markdown.trimStart().slice(0, 10 * REPLY_LENGTH);
  const prose = collapseSpaces(start.replace(LAYOUT, " ").replaceAll("**", ""));
  return clip(prose || collapseSpaces(start), REPLY_LENGTH).toWellFormed();
}

export async function listHistory(store: Store, options: HistoryOptions): Promise<ListedSession[]> {
  const { since, until } = spanOf(store, options);
  const isInSpan = (time: number): boolean => since <= time && time <= until;
  const { all, chosen } = await selectSessions(store, options, async (sessions) => {
    const overlapping = sessions.filter(({ summary, updated }) =>
      (Date.parse(updated) || 0) >= since && (Date.parse(summary.created) || 0) <= until
    );
    // One that began before the span and went on after it may have rested all through.
    const inDoubt = overlapping.filter(({ summary, updated }) =>
      Date.parse(summary.created) < since && Date.parse(updated) > until
    );
    const deeds = await deedsOf(store, inDoubt, isInSpan);
    return overlapping.filter((session) => deeds.get(session)?.length !== 0);
  }, since);
  const list: ListedSession[] = [];
  for (const session of chosen) list.push(await sessionSummary(store, session));
  if (!options.long) return list;

  const families = familiesOf(chosen, all);
  const deeds = await deedsOf(store, [...new Set([...families.values()].flat())], isInSpan);
  const costs = await new Costs(store, all.map(({ entry }) => entry))
    .withSubagents(chosen.map(({ entry }) => entry), { since, until });
  return chosen.map((session, at) => {
    const name = formatName(session.entry);
    const { cost_usd = null, estimated_usd = 0 } = costs.get(name) ?? {};
    const work = workOf(deeds.get(session)!, families.get(name)!.flatMap((one) => deeds.get(one)!));
    return { ...list[at], digest: { ...work, cost_usd, estimated_usd } };
  });
}

/** Each chosen session with its subagents at any depth, by its whole name. */
function familiesOf(chosen: readonly Logged[], all: readonly Logged[]): Map<string, Logged[]> {
  const families = new Map(chosen.map(({ entry }) => [formatName(entry), [] as Logged[]]));
  const members = all.map((session) => {
    const { entry, details: { parent } } = session;
    return { name: formatName(entry), entry, parent, session };
  });
  for (const [{ session }, names] of payersAmong(members, new Set(families.keys()))) {
    for (const name of names) families.get(name)!.push(session);
  }
  return families;
}

async function deedsOf(
  store: Store,
  sessions: readonly Logged[],
  isInSpan: (time: number) => boolean,
): Promise<Map<Logged, Deed[]>> {
  const logs = sessions.flatMap(({ entry }) => entry.log ?? []);
  const readings = await foldAll(store, DEEDS, logs, { warnings: "unreadable" });
  return new Map(sessions.map((session) => {
    const { deeds, changed } = (session.entry.log && readings.get(session.entry.log)?.state) ??
      DEEDS.start();
    // A log with no times was at work when it was last written.
    const inSpan = deeds.filter(({ time }) => isInSpan(time || Date.parse(session.updated) || 0));
    const withWholePaths = (deed: Deed): Deed =>
      deed.files
        ? { ...deed, files: filesChanged(store, session, { ...changed, files: deed.files }) }
        : deed;
    return [session, inSpan.map(withWholePaths)];
  }));
}

function workOf(own: Deed[], withSubagents: Deed[]): Omit<Digest, `${string}_usd`> {
  const all = withSubagents.sort((a, b) => a.time - b.time);
  const commits: Commit[] = [];
  for (const deed of all) {
    if (deed.amends) commits.pop();
    commits.push(...deed.commits ?? []);
  }
  return {
    branches: [...new Set(own.map(({ branch }) => branch).filter(Boolean))],
    prompts: own.flatMap(({ prompt }) => prompt || []),
    commits,
    files_changed: [...new Set(all.flatMap(({ files = [] }) => files))],
    last_reply: own.findLast(({ reply }) => reply)?.reply ?? "",
  };
}
