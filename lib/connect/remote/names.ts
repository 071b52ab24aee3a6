/** Shares out among the machines the agents and ids that a caller names. */
import { overviews } from "../../progress/overview.ts";
import { meantBy, unknownName } from "../../progress/select.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import type { Machine } from "./machine.ts";
import type { Round } from "./round.ts";

/**
 * The names to ask a machine for, or this one if none is given. An empty list asks for all of its
 * sessions, and `undefined` means that it is not to be asked.
 */
export type NamesFor = (machine?: Machine) => string[] | undefined;

/** Takes `ORIGIN/name` apart, if its origin is one of the machines. */
export function splitMachine(
  machines: readonly Machine[],
  name: string,
): { machine: Machine; name: string } | undefined {
  const machine = machines.find((one) => name.startsWith(`${one.name}/`));
  return machine && { machine, name: name.slice(machine.name.length + 1) };
}

/** `ORIGIN/name` goes to that origin, `.` stays here, and the rest go to all machines. */
export function shareOut(machines: readonly Machine[], names: readonly string[] = []): NamesFor {
  if (names.length === 0) return () => [];
  return (machine) =>
    unlessEmpty(
      names.map((name) => nameOn(machine, machines, name)).filter((name) => name !== undefined),
    );
}

/** Like `shareOut`, but gives each machine only names that it knows. Throws if none knows one. */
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
  const everywhere = [undefined, ...machines];
  const knows = (machine: Machine | undefined, name: string | undefined): boolean =>
    name !== undefined && lists[everywhere.indexOf(machine)].includes(name);

  for (const name of names) {
    if (name === "all") continue;
    if (everywhere.some((machine) => knows(machine, nameOn(machine, machines, name)))) continue;
    // A machine that did not answer may well have the session.
    const owner = splitMachine(machines, name)?.machine;
    throw (owner && round.failureOf(owner)) ?? unknownName(name);
  }
  return (machine) =>
    unlessEmpty(namesFor(machine)?.filter((name) => name === "all" || knows(machine, name)));
}

/** Those of the names that mean an agent or a session on this machine. */
export async function knownNames(store: Store, names: readonly string[]): Promise<string[]> {
  const all = await overviews(store, undefined, { quiet: true });
  return names.filter((name) => meantBy(store, all, name).length > 0);
}

/** What a name is on one machine, or on this one, if it can mean anything there. */
function nameOn(
  machine: Machine | undefined,
  machines: readonly Machine[],
  name: string,
): string | undefined {
  const split = splitMachine(machines, name);
  if (split) return split.machine === machine ? split.name : undefined;
  const staysHere = name === "." || name.startsWith(`${LOCAL}/`);
  return machine && staysHere ? undefined : name;
}

function unlessEmpty(names: string[] | undefined): string[] | undefined {
  return names?.length ? names : undefined;
}
