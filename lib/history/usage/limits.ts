/** How much of each subscription is used, as the tools themselves last reported it. */
import { smallText } from "../../base/disk/documents.ts";
import { replaceFile, withoutSync } from "../../base/disk/write.ts";
import { attempt } from "../../base/errors.ts";
import { asFields, asList, asText } from "../../base/json.ts";
import { compare } from "../../base/text.ts";
import { compareTimes, MINUTE, toUtc } from "../../base/time.ts";
import type { LimitWindow, UsageLimit } from "../../events/types.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import type { LimitsSeen } from "./replies.ts";
import type { SessionUsage } from "./scope.ts";

/** Each tool's latest report at each origin, without the windows that have been reset since. */
export function currentLimits(
  store: Store,
  sessions: readonly Pick<SessionUsage, "entry" | "replies">[],
): UsageLimit[] {
  const latest = new Map<string, LimitsSeen & { origin: string; source: string }>();
  const note = (origin: string, source: string, limits: LimitsSeen | undefined): void => {
    const key = `${origin} ${source}`;
    if (!limits || compareTimes(limits.seen, latest.get(key)?.seen ?? "") < 0) return;
    latest.set(key, { origin, source, ...limits });
  };
  for (const { entry, replies } of sessions) note(entry.origin, entry.source, replies.limits);
  for (const { origin, source: { kind }, archived } of store.places()) {
    if (origin === LOCAL && !archived) note(origin, kind, keptLimits(store, kind));
  }
  return [...latest].sort(([a], [b]) => compare(a, b))
    .flatMap(([, { windows, ...rest }]) => windows.map((window) => ({ ...rest, ...window })))
    .filter((limit) => resetTimeOf(limit) > store.now());
}

/** A window that does not say when it resets has done so once its whole length has passed. */
function resetTimeOf({ resets_at, seen, minutes }: UsageLimit): number {
  return resets_at ? Date.parse(resets_at) : Date.parse(seen) + minutes * MINUTE;
}

/** Keeps the limits of a tool that does not log them, unless later ones are kept already. */
export async function keepLimits(store: Store, source: string, limits: LimitsSeen): Promise<void> {
  const kept = keptLimits(store, source);
  if (kept && Date.parse(kept.seen) <= store.now()) {
    const newerBy = Date.parse(limits.seen) - Date.parse(kept.seen);
    if (newerBy < 0) return;
    // A status line is drawn very often, so the same figures are written only once a minute.
    const isSame = JSON.stringify(kept.windows) === JSON.stringify(limits.windows);
    if (isSame && newerBy < MINUTE) return;
  }
  await replaceFile(withoutSync(store.disk), pathOf(store, source), `${JSON.stringify(limits)}\n`);
}

function pathOf(store: Store, source: string): string {
  return store.path("limits", `${source}.json`);
}

function keptLimits(store: Store, source: string): LimitsSeen | undefined {
  // If it is damaged, the next status line writes it anew.
  return attempt(() => {
    const { seen, windows } = asFields(JSON.parse(smallText(pathOf(store, source))));
    return { seen: toUtc(seen), windows: windowsIn(windows) };
  });
}

function windowsIn(list: unknown): LimitWindow[] {
  const windows: LimitWindow[] = [];
  for (const { minutes, used_percent, resets_at } of asList(list).map(asFields)) {
    if (typeof minutes !== "number" || typeof used_percent !== "number") continue;
    windows.push({ minutes, used_percent, resets_at: asText(resets_at) || null });
  }
  return windows;
}
