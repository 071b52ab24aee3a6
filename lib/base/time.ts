/** Reading, writing and ordering times and ages. */
import { delay } from "@std/async";
import { InputError } from "./errors.ts";
import { compare, quote } from "./text.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { s: 1000, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const CANONICAL =
  /^[12]\d{3}-(?:0[1-9]|1[0-2])-(?:[0-2][1-9]|[123]0|31)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;
const ISO_8601 =
  /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** A date and time taken apart. */
interface ParsedTime {
  /** What the clock showed, as if it were in UTC. */
  clock: number;
  /** Digits past the millisecond. */
  finer: string;
  /** Milliseconds ahead of UTC, if the text says. */
  offset?: number;
  dateOnly: boolean;
}

/** Reads the ISO 8601 family strictly: `Date` would take February 31st, and "7". */
export function parseTime(text: string): ParsedTime | undefined {
  const match = ISO_8601.exec(text.trim());
  if (!match) return undefined;
  const [, year, month, day, hour, minute = "00", second = "00", fraction = "", zone] = match;
  const plain = `${year}-${month}-${day}T${hour ?? "00"}:${minute}:${second}`;
  const clock = Date.parse(`${plain}.${fraction.padEnd(3, "0").slice(0, 3)}Z`);
  if (Number.isNaN(clock) || !new Date(clock).toISOString().startsWith(plain)) return undefined;
  const finer = fraction.slice(3, 9).replace(/0+$/, "");
  return { clock, finer, offset: zone ? offsetOf(zone) : undefined, dateOnly: hour === undefined };
}

function offsetOf(zone: string): number {
  const digits = zone.replace(/\D/g, "").padEnd(4, "0");
  const offset = Number(digits.slice(0, 2)) * HOUR + Number(digits.slice(2)) * MINUTE;
  return zone[0] === "-" ? -offset : offset;
}

/**
 * A time from a log in the one form that events use: RFC 3339 in UTC, with 3 to 9 decimals.
 * A time with no zone is taken as UTC. Gives "" for what is not a time, and for Go's zero time.
 */
export function toUtc(value: unknown): string {
  // A number is in seconds or in milliseconds. In seconds, 1e11 would be past the year 5000.
  if (typeof value === "number") return formatUtc(value < 1e11 ? value * 1000 : value);
  if (typeof value !== "string") return "";
  if (CANONICAL.test(value)) return value;
  const time = parseTime(value);
  return time ? formatUtc(time.clock - (time.offset ?? 0)).replace("Z", `${time.finer}Z`) : "";
}

/** Gives "" outside the years 1970 to 9999. */
export function formatUtc(ms: number): string {
  return ms > 0 && ms < 253_402_300_800_000 ? new Date(ms).toISOString() : "";
}

/** Orders results of {@linkcode toUtc} to the nanosecond, with unknown times first. */
export function compareTimes(a: string, b: string): number {
  // Where the decimals differ in number, the final `Z` would be compared with a digit.
  return a.length === b.length ? compare(a, b) : compare(a.slice(0, -1), b.slice(0, -1));
}

export function later(a: string, b: string): string {
  return compareTimes(a, b) < 0 ? b : a;
}

/** Milliseconds in an age such as `90s`, `15m`, `12h`, `30d` or `2w`, else `undefined`. */
export function ageIn(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(text);
  return match ? Number(match[1]) * UNITS[match[2]] : undefined;
}

export function parseAge(text: string): number {
  const age = ageIn(text);
  if (age !== undefined) return age;
  throw new InputError(
    `Cannot read the age ${quote(text)}: give a number and a unit, as in 90s, 15m, 12h, 30d or 2w`,
  );
}

/** A span in its largest whole unit, as in `3h`. */
export function formatAge(ms: number): string {
  const unit = ["d", "h", "m"].find((name) => ms >= UNITS[name]) ?? "s";
  return `${Math.max(0, Math.floor(ms / UNITS[unit]))}${unit}`;
}

/** Resolves after `ms`, or as soon as the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return delay(ms, { signal }).catch(() => {});
}
