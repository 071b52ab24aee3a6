import type { LineOffset } from "../base/disk/records.ts";
import type { Event } from "../events/types.ts";
import type { Bookmark, Depth } from "../sources/source.ts";

/** A fold over events. */
export interface View<State> {
  /** Caches a small state, which must survive JSON, for commands that read many sessions. */
  readonly name?: string;
  /** Caches a state in a file of its own, for commands that read one session again and again. */
  readonly checkpoint?: Checkpointing<State>;
  readonly depth: Depth;
  start(): State;
  /** Returns what is wrong with an event that does not fit what came before. */
  step(state: State, event: Event, offsetOf: LineOffset): string | void;
  /** Told from where the events that follow can be decoded again, or that they cannot be. */
  bookmark?(state: State, bookmark: Bookmark | undefined): void;
  /** The time of the last activity, unless the state holds something that is still going on. */
  restingSince?(state: State): number | undefined;
  /** Joins the states of another tool's log and its companion. Without it, the log's alone counts. */
  merge?(log: State, companion: State): State;
}

interface Checkpointing<State> {
  readonly name: string;
  /** Gives nothing if this state, which covers `logBytes` of the log, is not worth saving. */
  save(state: State, logBytes: number): Saved | undefined;
  /** Whether a save is due however little is new, since it would be much smaller than the last. */
  hasShrunk?(state: State): boolean;
  /** `table` reads one of the saved tables, or throws {@linkcode StaleCheckpoint}. */
  load(value: unknown, table: (index: number) => Float64Array): State;
}

export interface Saved {
  /** Must survive JSON. */
  value: unknown;
  /** Numbers that are read only when they are asked for. */
  tables?: Float64Array[];
}

/** Thrown when a loaded state lacks something, so that the log is read from its start instead. */
export class StaleCheckpoint extends Error {}

/** The checkpoint of a state that survives JSON as it is. */
export function plainCheckpoint<State>(name: string): Checkpointing<State> {
  return { name, save: (value) => ({ value }), load: (value) => value as State };
}
