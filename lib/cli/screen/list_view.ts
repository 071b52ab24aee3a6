/** The lines of the list. */
import { visibleWidth } from "@earendil-works/pi-tui";
import { clip, firstLine, oneLine } from "../../base/text.ts";
import type { MonitoredRow, RecallHit, StatusRow } from "../../mod.ts";
import { OWN } from "../../sources/logbook.ts";
import { SOURCES } from "../../sources/mod.ts";
import { LOCAL } from "../../store/places.ts";
import { age, costText, stateLabel, titleLabel, whereLabel } from "../format.ts";
import type { Style } from "../output.ts";
import { type Group, groupOf, type Item, type List } from "./list.ts";
import { cell, paint } from "./text.ts";

/** Each group has its own mark, so that none is told by colour alone. */
export const GROUP_LOOKS: Record<Group, { mark: string; style?: Style }> = {
  waiting: { mark: "◆", style: "yellow" },
  broken: { mark: "✕", style: "red" },
  "your turn": { mark: "◇", style: "cyan" },
  running: { mark: "●", style: "green" },
  idle: { mark: "○" },
  exited: { mark: "·", style: "dim" },
};

const GAP = "  ";
const STATE_WIDTH = "your turn".length;
const AGE_WIDTH = 3;
const MAX_TOOL_WIDTH = 8;
/** With less room than this for the task and the need, they share one column. */
const ROOM_FOR_BOTH = 30;

interface Cells {
  group: Group;
  where: string;
  tool: string;
  task: string;
  state: string;
  need: string;
  age: string;
  cost: string;
}

export function whereOf(row: Pick<StatusRow, "origin" | "repo" | "branch">): string {
  const origin = row.origin === LOCAL ? "" : `${whereLabel({ repo: row.origin, branch: null })}/`;
  return origin + whereLabel(row);
}

/** A tool goes by its command, which is short. One's own agent goes by its name. */
function toolOf({ source, agent }: StatusRow): string {
  if (source === OWN) return agent;
  return SOURCES.find(({ kind }) => kind === source)?.program?.name ?? source;
}

export function taskOf(row: StatusRow): string {
  return titleLabel(row) || row.assignment;
}

/** How long it has waited, or else how long it has been quiet. */
export function ageOf({ waits_for: [need], last_activity }: MonitoredRow): string {
  return age(need?.since || last_activity);
}

function cellsOf({ row, hit }: Item): Cells {
  if (!row) return cellsOfHit(hit);
  const [need] = row.waits_for;
  const text = firstLine(need?.text ?? row.last_note);
  return {
    group: groupOf(row),
    where: whereOf(row),
    tool: toolOf(row),
    task: taskOf(row),
    state: stateLabel(row),
    need: need?.kind === "plan" ? `plan: ${text}` : text,
    age: ageOf(row),
    cost: row.usage && (row.usage.cost_usd || row.usage.estimated_usd) ? costText(row.usage) : "",
  };
}

function cellsOfHit({ origin, source, cwd, title, snippet, match, time }: RecallHit): Cells {
  return {
    group: "idle",
    where: whereOf({ origin, repo: cwd, branch: null }),
    tool: "",
    task: title,
    state: source,
    need: snippet.slice(match[0]),
    age: age(time),
    cost: "",
  };
}

/** The columns are sized for the whole list, so that they stay put as it scrolls. */
export function listLines(
  { items, selected }: List,
  shown: readonly Item[],
  width: number,
): string[] {
  const rows = items.map(cellsOf);
  const widest = (key: keyof Cells): number =>
    Math.max(0, ...rows.map((cells) => visibleWidth(oneLine(clip(cells[key], width)))));
  const whereWidth = Math.min(widest("where"), Math.floor(width / 4));
  const ageWidth = Math.max(AGE_WIDTH, widest("age"));
  const costWidth = width < 60 ? 0 : widest("cost");
  const toolWidth = width < 60 ? 0 : Math.min(widest("tool"), MAX_TOOL_WIDTH);
  const fixed = [whereWidth, toolWidth, STATE_WIDTH, ageWidth, costWidth].filter(Boolean);
  const room = fixed.reduce((left, used) => left - used - GAP.length, width - "▌◆ ".length - 1);
  const taskWidth = room < ROOM_FOR_BOTH ? room : Math.min(widest("task"), Math.floor(0.55 * room));

  return shown.map((item) => {
    const cells = cellsOf(item);
    const { mark, style } = GROUP_LOOKS[cells.group];
    const isSelected = item === selected;
    const isWaiting = cells.group === "waiting";
    const quiet = cells.group === "exited" ? "dim" : undefined;
    const nameStyle = isSelected ? "bold" : quiet;
    const columns = [
      cell(cells.where, whereWidth, nameStyle),
      cell(cells.tool, toolWidth, "dim"),
      cell(taskWidth === room && isWaiting ? cells.need : cells.task, taskWidth, nameStyle),
      cell(cells.state, STATE_WIDTH, style),
      cell(cells.need, room - taskWidth - GAP.length, isWaiting ? undefined : "dim"),
      paint("dim", cells.age.padStart(ageWidth)),
      costWidth ? paint("dim", cells.cost.padStart(costWidth)) : "",
    ];
    const bar = isSelected ? paint("cyan", "▌") : " ";
    return `${bar}${paint(style, mark)} ${columns.filter(Boolean).join(GAP)}`;
  });
}
