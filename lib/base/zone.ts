import { InputError } from "./errors.ts";
import { memoized } from "./memoized.ts";
import { quote } from "./text.ts";
import { ageIn, DAY, formatUtc, HOUR, MINUTE, parseTime } from "./time.ts";

// Every zone's day begins on a quarter of an hour, so a day is looked up once for each quarter.
const QUARTER = 15 * MINUTE;

/** A time zone, by default the local one: where days begin, for filters and grouping alike. */
export class Zone {
  readonly #offsetAt: (ms: number) => number;
  readonly #dayOf = memoized((quarter: number) => this.clock(quarter * QUARTER).slice(0, 10));

  constructor(name?: string) {
    if (name === undefined) this.#offsetAt = (ms) => -new Date(ms).getTimezoneOffset() * MINUTE;
    else this.#offsetAt = name.toUpperCase() === "UTC" ? () => 0 : offsetsIn(name);
  }

  /** What a clock here showed, as `YYYY-MM-DD HH:MM:SS`. */
  clock(ms: number): string {
    return new Date(ms + this.#offsetAt(ms)).toISOString().slice(0, 19).replace("T", " ");
  }

  day(ms: number): string {
    return this.#dayOf(Math.floor(ms / QUARTER));
  }

  /** The moment that a date, a time or an age names. As an `end`, a date includes its day. */
  moment(when: string | Date, now: number, edge: "start" | "end" = "start"): number {
    if (when instanceof Date && !Number.isNaN(when.getTime())) return when.getTime();
    const text = `${when}`;
    const age = ageIn(text);
    if (age !== undefined) return now - age;
    const isTimeOfDay = /^\d\d:\d\d(:\d\d)?$/.test(text);
    const time = parseTime(isTimeOfDay ? `${this.day(now)} ${text}` : text);
    if (!time) {
      throw new InputError(
        `Cannot read ${quote(text)} as a moment: give a date (2026-03-01), ` +
          "a time (2026-03-01T09:30) or an age (12h)",
      );
    }
    if (time.offset !== undefined) return time.clock - time.offset;
    if (!time.dateOnly || edge === "start") return this.#whenShown(time.clock);
    return this.#whenShown(time.clock + DAY) - 1;
  }

  /** The first moment at which clocks here showed `clock`, or jumped past it. */
  #whenShown(clock: number): number {
    const [early, late] = [clock - DAY, clock + DAY]
      .map((near) => clock - this.#offsetAt(near))
      .sort((a, b) => a - b);
    return early + this.#offsetAt(early) === clock ? early : late;
  }
}

/** A `since` option as an event's time, to compare with. Without one it is "", which is before all. */
export function sinceTime(since: string | Date | undefined, now: number): string {
  return since === undefined ? "" : formatUtc(new Zone().moment(since, now));
}

function offsetsIn(timeZone: string): (ms: number) => number {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    throw new InputError(
      `Cannot find the time zone ${quote(timeZone)}: give a name such as Europe/Paris or UTC`,
    );
  }
  return (ms) => {
    const [, sign, hours, minutes] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(ms)) ?? [];
    if (!sign) return 0;
    const offset = Number(hours) * HOUR + Number(minutes) * MINUTE;
    return sign === "-" ? -offset : offset;
  };
}
