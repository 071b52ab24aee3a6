/** Runs a fold over a log, going on from an earlier reading where that is sound. */
import type { Warning } from "../base/disk/folders.ts";
import type { Log, ReadingOptions, Stop } from "../sources/source.ts";
import type { View } from "./view.ts";

/** How far a fold has come. It survives JSON if its state does. */
export interface Reading<State> extends Stop {
  path: string;
  state: State;
  damage: Warning[];
  /** How much more damage there was than is listed. */
  unlisted: number;
}

export interface ReadOnOptions extends ReadingOptions {
  /** How much damage to list. */
  damageLimit?: number;
}

/** Whether a reading still covers all of a log. */
export function isCurrent({ version, cursor }: Reading<unknown>, log: Log): boolean {
  return version !== null && version === log.version(cursor);
}

/**
 * Reads a log to its end, or gives nothing if it is gone. `earlier` is used up: it is moved on and
 * returned, or else dropped.
 */
export async function readOn<State>(
  log: Log,
  view: View<State>,
  earlier?: Reading<State>,
  { damageLimit = 3, locked, whole, onRead, onPassedOver }: ReadOnOptions = {},
): Promise<Reading<State> | undefined> {
  let reading = earlier!;
  const stop = await log.read(earlier?.cursor, {
    depth: view.depth,
    locked,
    whole,
    onRead,
    onPassedOver,
    restart() {
      const nowhere = { cursor: undefined, version: null, offset: 0 };
      reading = { ...nowhere, path: log.path, state: view.start(), damage: [], unlisted: 0 };
    },
    event: (event, offsetOf) => view.step(reading.state, event, offsetOf),
    bookmark: view.bookmark && ((bookmark) => view.bookmark!(reading.state, bookmark)),
    damage(warning) {
      if (reading.damage.length < damageLimit) reading.damage.push(warning);
      else reading.unlisted++;
    },
  });
  return stop && Object.assign(reading, stop);
}

/** The damage that may have cost events. A last line that is not finished has recorded none yet. */
export function lossesIn(reading: Reading<unknown>): Warning[] {
  return damageIn(reading).filter((damage) => damage !== reading.heldBack && !damage.recovered);
}

/** All that a reading had to skip. */
export function damageIn({ damage, unlisted, heldBack }: Reading<unknown>): Warning[] {
  if (damage.length === 0 && !heldBack) return damage;
  const message = `${unlisted} more lines are damaged; a check lists them all`;
  return damage.concat(unlisted > 0 ? { path: damage.at(-1)!.path, message } : [], heldBack ?? []);
}
