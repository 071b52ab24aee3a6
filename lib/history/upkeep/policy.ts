/** What a sweep is asked to do, and the terms in which it judges each path. */
import { InputError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { DAY, formatAge } from "../../base/time.ts";
import { checkAge } from "../../plans/files.ts";

/** What a sweep may remove. Ages are in milliseconds. Only plans have one by default: 30 days. */
export type SweepOptions = {
  plansMs?: number;
  sessionsMs?: number;
  /** Removes the oldest sessions until the rest fit, but none that was active in the last day. */
  maxBytes?: number;
  archivesMs?: number;
  /** Changes nothing, and reports what would be done. */
  dryRun?: boolean;
};

export type Policy = SweepOptions & { plansMs: number; now: number };

/** What a sweep makes of one path. */
export interface Judgement {
  path: string;
  reason: string;
  /** Set if it could not be judged for a reason that its owner should hear of. */
  failed?: boolean;
  /** Absent if it is kept. `run` checks again, and gives a reason if it is kept after all. */
  removal?: { bytes: number; run(): Promise<string | void> | string | void };
}

export const GONE = "already gone";
export const CHANGED = "changed during the sweep";
export const SYMLINK = "behind a symlink, which a sweep does not follow";

export function checkPolicy(options: SweepOptions, now: number): Policy {
  const { plansMs = 30 * DAY, sessionsMs, archivesMs, maxBytes } = options;
  for (const age of [plansMs, sessionsMs, archivesMs]) if (age !== undefined) checkAge(age);
  if (maxBytes === undefined || maxBytes > 0) return { ...options, plansMs, now };
  const cause = "it would take everything, so give one above zero";
  throw new InputError(`Cannot sweep to a size of ${quote(maxBytes)}: ${cause}`);
}

/** Whether something last touched at `time` is past `limit`, and the reason in words. */
export function judgeAge(
  what: string,
  time: number,
  limit: number,
  now: number,
): { old: boolean; reason: string } {
  if (Number.isNaN(time)) return { old: false, reason: "of unknown age" };
  const old = time < now - limit;
  const comparison = `${old ? "past" : "within"} the limit of ${formatAge(limit)}`;
  return { old, reason: `${what} ${formatAge(now - time)} ago, ${comparison}` };
}
