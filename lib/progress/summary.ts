/** The cached fold: all that lists and rows need, in a few hundred bytes for each log. */
import { later } from "../base/time.ts";
import { textBlocks } from "../events/content.ts";
import { DETAIL_NAMES } from "../events/stored.ts";
import type { Details, Event } from "../events/types.ts";
import { plainCheckpoint, type View } from "../store/view.ts";
import { previewOf } from "./preview.ts";
import {
  isUpkeep,
  type ProgressLine,
  startProgress,
  type State,
  stepProgress,
} from "./progress.ts";

export type FullDetails = Details & { title?: string };

export interface Summary {
  progress: State;
  details: FullDetails;
  created: string;
  /** The latest time of any event, apart from upkeep. */
  latest: string;
  events: number;
  messages: number;
  planFile?: string;
  /** The first prompt, or `null` if a branch may bypass it, so that only the tree can tell. */
  preview?: string | null;
  /** What the tree has told in that case. It holds until the conversation leaves the node `after`. */
  foundPreview?: { text: string; after?: string };
  /** The ids of the nodes above the first prompt. */
  preamble: string[];
  /** The directories that its agent has worked in, if there is more than one. */
  folders?: string[];
  /** The latest git branch that the log names. */
  gitBranch?: string;
  /** The sessions that were ever given this one as their parent. */
  children?: { source: string; id: string }[];
}

const FIELDS = [...DETAIL_NAMES, "pinned", "title", "parent"] as const;
const MAX_FOLDERS = 100;
const MAX_PREAMBLE = 100;

export const SUMMARY: View<Summary> = {
  name: "summary",
  checkpoint: plainCheckpoint("summary"),
  depth: "outline",
  start: () => ({
    progress: startProgress(),
    details: {},
    created: "",
    latest: "",
    events: 0,
    messages: 0,
    preamble: [],
  }),
  step: (summary, event) => stepSummary(summary, event),
  restingSince: (summary) =>
    isUnsettled(summary) ? undefined : Date.parse(summary.progress.last_activity),
};

/** Whether the log leaves a process to check or a person to wait for. */
export function isUnsettled(summary: Summary | undefined): boolean {
  const memory = summary?.progress.memory;
  return !!(memory?.processes || memory?.questions || memory?.review?.state === "ready");
}

export function stepSummary(summary: Summary, event: Event, lines?: ProgressLine[]): void {
  if (event.type === "usage") return;
  summary.events++;
  stepProgress(summary.progress, event, lines);
  if (!summary.created || event.type === "inherited") summary.created = event.time;
  if (!isUpkeep(event)) summary.latest = later(summary.latest, event.time);
  followFoundPreview(summary, event);
  switch (event.type) {
    case "session":
    case "details":
      if (event.type === "session") summary.planFile = event.plan_file;
      // In logbook's own logs a new directory corrects the old one.
      if (!summary.progress.memory.ordered) noteFolder(summary, event.cwd);
      summary.details = withDetails(summary.details, event);
      break;
    case "moved":
      noteFolder(summary, event.cwd);
      break;
    case "checkout":
      summary.gitBranch = event.branch || summary.gitBranch;
      break;
    case "child":
      summary.children ??= [];
      summary.children.push({ source: event.source, id: event.id });
      break;
    case "planning":
      summary.details.title = previewOf(textBlocks(event.prompt));
      break;
    case "compaction":
      summary.messages++;
      break;
    case "fork":
      noteBranch(summary, event.node);
      break;
    case "link":
      if (summary.preview === undefined || isAbovePrompt(summary, event.parent)) {
        notePreamble(summary, event.id);
      }
      break;
    case "message":
      if (!event.continues) summary.messages++;
      noteBranch(summary, event.parent);
      if (summary.preview !== undefined) break;
      if (event.role === "user") summary.preview = previewOf(event.content);
      else notePreamble(summary, event.id);
  }
}

export function withDetails(details: FullDetails, changes: FullDetails | undefined): FullDetails {
  if (!changes) return details;
  const changed = FIELDS.filter((name) => changes[name] !== undefined);
  const next = { ...details, ...Object.fromEntries(changed.map((name) => [name, changes[name]])) };
  if (changes.metadata) {
    const labels = Object.entries({ ...details.metadata, ...changes.metadata });
    next.metadata = Object.fromEntries(labels.filter(([, value]) => value !== ""));
  }
  return next;
}

function noteFolder(summary: Summary, folder: string | undefined): void {
  const { cwd } = summary.details;
  if (!folder || !cwd || folder === cwd) return;
  const folders = summary.folders ??= [cwd];
  if (folders.length < MAX_FOLDERS && !folders.includes(folder)) folders.push(folder);
}

function isAbovePrompt({ preamble }: Summary, id: string | null | undefined): boolean {
  return id === null || (id !== undefined && preamble.includes(id));
}

function noteBranch(summary: Summary, from: string | null | undefined): void {
  if (typeof summary.preview === "string" && isAbovePrompt(summary, from)) summary.preview = null;
}

function followFoundPreview(summary: Summary, event: Event): void {
  const found = summary.foundPreview;
  if (!found) return;
  if (event.type === "fork") summary.foundPreview = undefined;
  if (event.type !== "message" && event.type !== "link") return;
  const goesOn = event.parent === undefined || event.parent === found.after;
  // A branch with no prompt may get one now.
  summary.foundPreview = goesOn && found.text ? { ...found, after: event.id } : undefined;
}

function notePreamble(summary: Summary, id: string): void {
  if (summary.preamble.length < MAX_PREAMBLE) summary.preamble.push(id);
  else summary.preview = null;
}
