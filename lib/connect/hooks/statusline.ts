/** What Claude Code's status line shows. It runs after every message, so it must be cheap. */
import { stampIfReadable } from "../../base/disk/read.ts";
import { asFields, asText, type Fields } from "../../base/json.ts";
import { formatUtc, toUtc } from "../../base/time.ts";
import type { LimitWindow, UsageTotals } from "../../events/types.ts";
import { Costs } from "../../history/usage/costs.ts";
import { keepLimits } from "../../history/usage/limits.ts";
import { noTotals } from "../../history/usage/totals.ts";
import { overviews } from "../../progress/overview.ts";
import { mayBeLive } from "../../progress/presence/may_be_live.ts";
import { claudeCode } from "../../sources/claude_code/mod.ts";
import { findEntries } from "../../store/catalog.ts";
import type { Entry } from "../../store/entry.ts";
import { formatName } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";

/** The facts of a status line. What cannot be found out is `null`. */
export type Statusline = {
  /** With the session's subagents: Claude Code's own figure, or for a fork what the logs say. */
  cost_usd: number | null;
  estimated_usd: number;
  /** How full the context window is. */
  context_percent: number | null;
  limits: LimitWindow[];
  /** How many other sessions need a person. */
  waiting: number | null;
};

const WINDOW_MINUTES = { five_hour: 5 * 60, seven_day: 7 * 24 * 60 };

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
  const reported = amountIn(asFields(payload.cost).total_cost_usd);
  const counted = own && await countedCost(store, own, entries!, reported).catch(() => undefined);
  return {
    cost_usd: counted ? counted.cost_usd : reported,
    estimated_usd: counted?.estimated_usd ?? 0,
    context_percent: contextIn(asFields(payload.context_window)),
    limits,
    waiting: entries ? await othersWaiting(store, entries, id).catch(() => null) : null,
  };
}

/** Claude Code's figure has calls that it does not log, but a fork's has all that it inherited. */
async function countedCost(
  store: Store,
  own: Entry,
  all: readonly Entry[],
  reported: number | null,
): Promise<UsageTotals | undefined> {
  const costs = new Costs(store, all);
  if (reported !== null && !await costs.holdsCopies(own)) return undefined;
  return (await costs.withSubagents([own])).get(formatName(own)) ?? noTotals();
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
  return (await overviews(store, others, { warnings: "none" }))
    .filter(({ needs, details }) => needs.length > 0 && details.parent !== id).length;
}
