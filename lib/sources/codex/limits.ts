/** Reads a subscription's rate limits, which come with each count of tokens. */
import { asAmount, asCount, asFields, type Fields } from "../../base/json.ts";
import { formatUtc, toUtc } from "../../base/time.ts";
import type { LimitWindow } from "../../events/types.ts";

const USUAL_MINUTES = { primary: 300, secondary: 10_080 };
const MAX_FORMATTED_TIMES = 100;
// The same few times come with every reply, and formatting one is slow.
const formattedTimes = new Map<unknown, string>();

export function windowsIn(limits: Fields, time: string): LimitWindow[] {
  // Some models have an allowance of their own, which says nothing of the subscription's.
  if ((limits.limit_id ?? "codex") !== "codex") return [];
  const windows: LimitWindow[] = [];
  for (const name of ["primary", "secondary"] as const) {
    const window = limits[name] ? asFields(limits[name]) : flatWindow(limits, name);
    if (typeof window.used_percent !== "number") continue;
    const minutes = asCount(window.window_minutes) || USUAL_MINUTES[name];
    windows.push({
      // Five hours were long given as 299 minutes.
      minutes: minutes % 60 === 59 ? minutes + 1 : minutes,
      used_percent: asAmount(window.used_percent),
      resets_at: resetOf(window, time) || null,
    });
  }
  return windows;
}

export function sameWindows(a: LimitWindow[], b: LimitWindow[]): boolean {
  return a.length === b.length &&
    a.every(({ minutes, used_percent, resets_at }, at) =>
      minutes === b[at].minutes && used_percent === b[at].used_percent &&
      resets_at === b[at].resets_at
    );
}

/** Early versions put the window's name before each field, with no object around them. */
function flatWindow(limits: Fields, name: string): Fields {
  return {
    used_percent: limits[`${name}_used_percent`],
    window_minutes: limits[`${name}_window_minutes`],
    resets_in_seconds: limits[`${name}_reset_after_seconds`],
  };
}

function resetOf({ resets_at, resets_in_seconds }: Fields, time: string): string {
  if (typeof resets_in_seconds === "number") {
    return formatUtc(Date.parse(time) + resets_in_seconds * 1000);
  }
  if (!formattedTimes.has(resets_at)) {
    if (formattedTimes.size === MAX_FORMATTED_TIMES) formattedTimes.clear();
    formattedTimes.set(resets_at, toUtc(resets_at));
  }
  return formattedTimes.get(resets_at)!;
}
