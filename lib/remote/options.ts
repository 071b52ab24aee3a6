/** Puts a caller's options into terms that mean the same on another machine. */
import { Zone } from "../base/zone.ts";
import { unknownName } from "../overview/select.ts";
import type { TailOptions } from "../progress/tail.ts";
import { LOCAL } from "../store/places.ts";
import type { Store } from "../store/store.ts";
import type { ArgsOf } from "./calls.ts";
import { knownNames } from "./handlers.ts";
import type { Machine } from "./machine.ts";
import type { Round } from "./round.ts";

/** The names that each machine is asked for: none for all sessions, and `undefined` not to ask. */
export type NamesFor = (machine?: Machine) => string[] | undefined;

/** A date means this machine's day. */
export function sinceArg(store: Store, since: string | Date | undefined): string | undefined {
  if (since === undefined) return undefined;
  return new Date(Math.max(0, new Zone().moment(since, store.now()))).toISOString();
}

/** JSON has no `Infinity`. */
export function countArg(count: number | undefined): number | undefined {
  return count === Infinity ? Number.MAX_SAFE_INTEGER : count;
}

export function tailArgs(store: Store, { count, kinds, since }: TailOptions): ArgsOf<"tail"> {
  return { count: countArg(count), kinds: kinds?.slice(), since: sinceArg(store, since) };
}

/** `ORIGIN/name` goes to that origin, `.` stays here, and the rest go to all machines. */
export function shareOut(machines: readonly Machine[], names: readonly string[] = []): NamesFor {
  if (names.length === 0) return () => [];
  return (machine) => orNothing(names.flatMap((name) => nameOn(machine, machines, name) ?? []));
}

/** The same, with only the names that each machine knows. One that none knows is an error. */
export async function shareOutKnown(
  round: Round,
  names: readonly string[] = [],
): Promise<NamesFor> {
  const { store, machines } = round;
  const namesFor = shareOut(machines, names);
  if (names.length === 0) return namesFor;
  const lists = await round.ask(
    () => knownNames(store, namesFor() ?? []),
    (machine, signal) => {
      const names = namesFor(machine);
      return names ? machine.all("names", { names }, { signal }) : [];
    },
  );
  const known = new Map([undefined, ...machines].map((machine, at) => [machine, lists[at]]));
  const unknown = names.find((name) =>
    name !== "all" &&
    ![...known].some(([machine, list]) => list.includes(nameOn(machine, machines, name)!))
  );
  if (unknown !== undefined) throw unknownName(unknown);
  return (machine) =>
    orNothing(
      namesFor(machine)?.filter((name) => name === "all" || known.get(machine)!.includes(name)),
    );
}

/** What a name is on one machine, or on this one, if it can mean anything there. */
function nameOn(
  machine: Machine | undefined,
  machines: readonly Machine[],
  name: string,
): string | undefined {
  const owner = machines.find((one) => name.startsWith(`${one.name}/`));
  if (owner) return owner === machine ? name.slice(owner.name.length + 1) : undefined;
  const isOwn = name === "." || name.startsWith(`${LOCAL}/`);
  return machine && isOwn ? undefined : name;
}

function orNothing(names: string[] | undefined): string[] | undefined {
  return names?.length ? names : undefined;
}
