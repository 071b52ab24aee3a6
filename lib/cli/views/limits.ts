/** Usage limits and the burn rate, for `usage --by block` and the status line. */
import { withCommas } from "../../base/text.ts";
import { DAY, formatAge, HOUR, MINUTE } from "../../base/time.ts";
import type { Zone } from "../../base/zone.ts";
import type { Statusline } from "../../connect/hooks/statusline.ts";
import type { LimitWindow, UsageLimit } from "../../events/types.ts";
import type { OpenBlock } from "../../history/usage/blocks.ts";
import { LOCAL } from "../../store/places.ts";
import { age, dollars, hasSeveralOrigins, knownCostText } from "../format.ts";

const NEAR_PERCENT = 80;

export function openBlockLines(block: OpenBlock, zone: Zone): string[] {
  const mark = block.estimated ? "~" : "";
  const cost = (usd: number, unit = ""): string => usd > 0 ? `${mark}${dollars(usd)}${unit}, ` : "";
  const rate = `${cost(block.usd_per_hour, " an hour")}${withCommas(block.tokens_per_minute)}`;
  const projected = `${cost(block.projected_usd)}${withCommas(block.projected_tokens)}`;
  const end = zone.clock(Date.parse(block.end)).slice(11, 16);
  return [
    `The open block ends at ${end}, in ${timeUntil(block.end)}.`,
    `Burn rate: ${rate} tokens a minute.`,
    `Projected by its end: ${projected} tokens.`,
  ];
}

export function limitLines(limits: readonly UsageLimit[]): string[] {
  const showsOrigin = hasSeveralOrigins(limits);
  return limits.map((limit) => {
    const { origin, source, resets_at, seen } = limit;
    const resets = resets_at ? `, resets in ${timeUntil(resets_at)}` : "";
    const tool = showsOrigin ? `${origin}/${source}` : source;
    return `${tool} limit: ${shareOf(limit)} used${resets} (as of ${age(seen)} ago)`;
  });
}

/** The fullest limit, if it is near, as in `codex 5h 92% (2h left)`. */
export function nearLimitText(limits: readonly UsageLimit[] = []): string {
  const [limit] = limits
    .filter(({ used_percent }) => used_percent >= NEAR_PERCENT)
    .filter(({ resets_at }) => !resets_at || Date.parse(resets_at) > Date.now())
    .sort((a, b) => b.used_percent - a.used_percent);
  if (!limit) return "";
  const tool = limit.origin === LOCAL ? limit.source : `${limit.origin}/${limit.source}`;
  return `${tool} ${shareAndRest(limit)}`;
}

export function statuslineText(facts: Statusline): string {
  const { context_percent, limits, waiting } = facts;
  return [
    knownCostText(facts),
    context_percent !== null && `context ${Math.round(context_percent)}%`,
    ...limits.map(shareAndRest),
    waiting && `${waiting} waiting`,
  ].filter(Boolean).join(" · ");
}

function shareAndRest(limit: LimitWindow): string {
  const isAhead = Date.parse(limit.resets_at ?? "") > Date.now();
  return `${shareOf(limit)}${isAhead ? ` (${timeUntil(limit.resets_at!)} left)` : ""}`;
}

function shareOf({ minutes, used_percent }: LimitWindow): string {
  // Rounded to hours, since Codex has logged windows of 299 and 10,079 minutes.
  const span = minutes < 60 ? minutes * MINUTE : Math.round(minutes / 60) * HOUR;
  return `${formatAge(span)} ${Math.round(used_percent)}%`;
}

/** In its two largest units, as in `2h 15m`. */
function timeUntil(time: string): string {
  const left = Date.parse(time) - Date.now();
  const [unit, next] = left >= DAY ? [DAY, HOUR] : [HOUR, MINUTE];
  const hasRest = left >= unit && left % unit >= next;
  return hasRest ? `${formatAge(left)} ${formatAge(left % unit)}` : formatAge(left);
}
