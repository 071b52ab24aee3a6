/** Values as people like to read them. */
import { basename } from "@std/path";
import type { Warning } from "../base/disk/folders.ts";
import { homeOf, isWithin } from "../base/host.ts";
import { isWindowsPath } from "../base/logged_path.ts";
import { os } from "../base/platform/mod.ts";
import { formatAge } from "../base/time.ts";
import { Zone } from "../base/zone.ts";
import type { Role, UsageTotals } from "../events/types.ts";
import type { Phase } from "../progress/overview.ts";
import type { StatusRow } from "../progress/status.ts";
import { OWN } from "../sources/logbook.ts";
import { isScope } from "../store/scopes.ts";
import type { Style } from "./output.ts";

type Cost = Pick<UsageTotals, "cost_usd" | "estimated_usd">;

const LOCAL_ZONE = new Zone();

export const ROLE_STYLES: Record<Role, Style> = {
  user: "cyan",
  assistant: "green",
  tool_result: "dim",
  system: "dim",
  error: "red",
};

/** By the first character of a line of a unified diff. */
export const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

/** Local time as `YYYY-MM-DD HH:MM:SS`, or "" if it is not known. */
export function clock(time: string | null): string {
  const ms = Date.parse(time ?? "");
  return Number.isNaN(ms) ? "" : LOCAL_ZONE.clock(ms);
}

export function minute(time: string | null): string {
  return clock(time).slice(0, 16);
}

export function age(time: string | null): string {
  return time ? formatAge(Date.now() - Date.parse(time)) : "-";
}

export function bytes(count: number): string {
  const step = Math.min(4, Math.floor(Math.log2(Math.max(1, count)) / 10));
  return step === 0 ? `${count} B` : `${(count / 1024 ** step).toFixed(1)} ${"KMGT"[step - 1]}iB`;
}

export function dollars(cost: number | null): string {
  if (cost === null) return "unpriced";
  return cost > 0 && cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`;
}

/** What is known and what is estimated in one figure, with `~` if any is estimated. */
export function costText(
  { cost_usd, estimated_usd }: Cost,
): string {
  return estimated_usd > 0 ? `~${dollars((cost_usd ?? 0) + estimated_usd)}` : dollars(cost_usd);
}

/** The same, or "" if nothing is known. */
export function knownCostText(cost: Cost): string {
  return cost.cost_usd !== null || cost.estimated_usd > 0 ? costText(cost) : "";
}

/** A bar of up to `width` columns, to the eighth of a column. */
export function bar(share: number, width: number): string {
  // The share is NaN when the whole is 0.
  const eighths = Math.ceil(8 * width * share) || 0;
  const rest = eighths % 8;
  return "█".repeat(Math.floor(eighths / 8)) + (rest > 0 ? "▏▎▍▌▋▊▉"[rest - 1] : "");
}

/** A path with `~` for the home directory. */
export function withTilde(path: string): string {
  const home = homeOf({ HOME: os.variable("HOME"), USERPROFILE: os.variable("USERPROFILE") });
  return home && home !== "/" && isWithin(home, path) ? `~${path.slice(home.length)}` : path;
}

/** A session's repository and branch in few columns, as in `shop:feat/tax`. */
export function whereLabel({ repo, branch }: { repo: string; branch: string | null }): string {
  const path = withTilde(repo);
  const name = repo &&
    basename(isWindowsPath(path) ? path.replaceAll("\\", "/") : path).replace(/(?<=.)\.git$/, "");
  return branch ? `${name}:${branch}` : name;
}

/** The phase as people are shown it: `open` becomes `your turn` or `exited`, if that is known. */
export function shownState({ phase, alive, parent }: StatusRow): Phase | "your turn" | "exited" {
  // A subagent takes its turns from its parent, and never from a person.
  if (phase !== "open" || alive === null || parent) return phase;
  return alive ? "your turn" : "exited";
}

/** A session's title, or what stands for it while a tool waits for its first prompt. */
export function titleLabel({ title, turn, source, alive, unprompted }: StatusRow): string {
  const isNew = unprompted || (turn === 0 && alive && source !== OWN);
  return title || (isNew ? "(no prompt yet)" : "");
}

/** A question mark says that the state is a guess. */
export function stateLabel(row: StatusRow): string {
  return row.guessed ? `${shownState(row)}?` : shownState(row);
}

/** A warning with its file and line, in the form that editors can jump to. */
export function warningText({ path, line, offset, message }: Warning): string {
  const byte = offset === undefined ? "" : ` (at byte ${offset})`;
  return `${path}${line ? `:${line}` : ""}: ${message}${byte}`;
}

/** The lines of all paragraphs that have any, with an empty line between. */
export function spaced<T>(paragraphs: readonly (readonly T[])[]): (T | "")[] {
  return paragraphs.filter(({ length }) => length > 0)
    .flatMap((lines) => ["" as const, ...lines]).slice(1);
}

/** Tables show where a session is from only if that tells rows apart, or is part of its name. */
export function hasSeveralOrigins(rows: readonly { origin: string }[]): boolean {
  return rows.some(({ origin }) => origin !== rows[0].origin || isScope(origin));
}
