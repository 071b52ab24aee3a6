/** What Claude Code's status line shows. It runs after every message, so it must be cheap. */
import { stampIfReadable } from "../../base/disk/read.ts";
import { asFields, asText, type Fields } from "../../base/json.ts";
import { formatUtc, toUtc } from "../../base/time.ts";
import type { LimitWindow } from "../../events/types.ts";
import { Costs } from "../../history/usage/costs.ts";
import { keepLimits } from "../../history/usage/limits.ts";
import { overviews } from "../../progress/overview.ts";
import { mayBeLive } from "../../progress/presence/may_be_live.ts";
import { claudeCode } from "../../sources/claude_code/mod.ts";
import { findEntries } from "../../store/catalog.ts";
import type { Entry } from "../../store/entry.ts";
import type { FoldOptions } from "../../store/fold.ts";
import { formatName } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";

/** The facts of a status line. What cannot be found out is `null`. */
export type Statusline = {
  /** With the session's subagents. It is Claude Code's own figure only if there is no log. */
  cost_usd: number | null;
  estimated_usd: number;
  /** How full the context window is. */
  context_percent: number | null;
  limits: LimitWindow[];
  /** How many other sessions need a person. */
  waiting: number | null;
};

const WINDOW_MINUTES = { five_hour: 5 * 60, seven_day: 7 * 24 * 60 };
const SILENT: FoldOptions = { quiet: true, onFailure() {} };

/** A part that fails is left out, so that the rest still shows. */
export async function statusline(store: Store, input: unknown): Promise<Statusline> {
  const payload = asFields(input);
  const id = asText(payload.session_id);
  const limits = limitsIn(asFields(payload.rate_limits));
  if (limits.length > 0) {
    const seen = formatUtc(lastReplyTime(store, payload));
    await keepLimits(store, claudeCode.kind, { seen, windows: limits }).catch(() => {});
  }
  const entries = await findEntries(store, { warn() {} }).catch(() => undefined);
  const own = entries?.find((entry) => entry.id === id && entry.source === claudeCode.kind);
  // Claude Code's own figure for a fork includes all that the original had spent.
  const costs = own && await new Costs(store, entries).withSubagents([own]).catch(() => undefined);
  const spent = own && costs?.get(formatName(own));
  return {
    cost_usd: costs ? spent?.cost_usd ?? null : amountIn(asFields(payload.cost).total_cost_usd),
    estimated_usd: spent?.estimated_usd ?? 0,
    context_percent: contextIn(asFields(payload.context_window)),
    limits,
    waiting: entries ? await othersWaiting(store, entries, id).catch(() => null) : null,
  };
}

function amountIn(value: unknown): number | null {
  return typeof value === "number" && value >= 0 && value < Infinity ? value : null;
}

function limitsIn(limits: Fields): LimitWindow[] {
  const windows: LimitWindow[] = [];
  for (const [name, minutes] of Object.entries(WINDOW_MINUTES)) {
    const { used_percentage, resets_at } = asFields(limits[name]);
    const used_percent = amountIn(used_percentage);
    if (used_percent === null) continue;
    windows.push({ minutes, used_percent, resets_at: toUtc(resets_at) || null });
  }
  return windows;
}

/** Limits are as old as the last reply, since an idle session keeps passing the same ones. */
function lastReplyTime(store: Store, { transcript_path }: Fields): number {
  const path = asText(transcript_path);
  return Math.min(store.now(), (path && stampIfReadable(path)?.modified) || Infinity);
}

function contextIn({ used_percentage, current_usage, context_window_size }: Fields): number | null {
  const percent = amountIn(used_percentage);
  if (percent !== null) return percent;
  const size = amountIn(context_window_size);
  if (!size || !current_usage) return null;
  const counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
    .map((name) => amountIn(asFields(current_usage)[name]) ?? 0);
  return 100 * counts.reduce((sum, count) => sum + count) / size;
}

async function othersWaiting(store: Store, entries: readonly Entry[], id: string): Promise<number> {
  const others = (await mayBeLive(store, entries)).filter((entry) => entry.id !== id);
  return (await overviews(store, others, SILENT))
    .filter(({ needs, details }) => needs.length > 0 && details.parent !== id).length;
}
