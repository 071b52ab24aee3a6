/** Shares out among the machines the agents and ids that a caller names. */
import { unknownName } from "../../progress/select.ts";
import { LOCAL } from "../../store/places.ts";
import type { Machine } from "./machine.ts";
import type { Round } from "./round.ts";
import type { SshMachine } from "./ssh_machine.ts";

/** An empty list asks a machine for all of its sessions, and `undefined` for none. */
type NamesFor = (machine: Machine) => readonly string[] | undefined;

/** Takes `ORIGIN/name` apart, if its origin is one of the other machines. */
export function splitMachine(
  { others }: Round,
  name: string,
): { machine: SshMachine; name: string } | undefined {
  const machine = others.find((one) => name.startsWith(`${one.name}/`));
  return machine && { machine, name: name.slice(machine.name.length + 1) };
}

/** For a call that ends: each machine gets the names that it knows. Throws if none knows one. */
export async function shareOutKnown(
  round: Round,
  names: readonly string[] = [],
): Promise<NamesFor> {
  // A lone machine refuses an unknown name by itself, which saves a reading.
  if (names.length === 0 || round.others.length === 0) return () => names;
  const { known, unknown: [name] } = await lookUp(round, names);
  if (name === undefined) return (machine) => namesOn(round, machine, known.get(machine)!);
  // A machine that did not answer may well have the session.
  const owner = splitMachine(round, name)?.machine;
  throw (owner && round.failures.get(owner)) ?? unknownName(name);
}

/**
 * For a live call: a name goes to every machine on which such an agent could start. Throws if none
 * knows one, unless a machine that has yet to answer may.
 */
export async function shareOutLive(round: Round, names: readonly string[] = []): Promise<NamesFor> {
  if (names.length === 0) return () => names;
  const { unknown } = await lookUp(round, names);
  const typo = unknown.find((name) =>
    !round.missing.some((machine) => namesOn(round, machine, [name]))
  );
  if (typo !== undefined) throw unknownName(typo);
  return (machine) => namesOn(round, machine, names);
}

/** The names, as they were given, that each machine knows, and those that none does. */
async function lookUp(
  round: Round,
  names: readonly string[],
): Promise<{ known: Map<Machine, string[]>; unknown: string[] }> {
  const lists = await round.ask(async (machine, signal) => {
    const asked = namesOn(round, machine, names);
    const found = ["all", ...asked ? await machine.knownNames(asked, signal) : []];
    return names.filter((name) => found.some((one) => one === nameOn(round, machine, name)));
  }, []);
  return {
    known: new Map(round.machines.map((machine, at) => [machine, lists[at]])),
    unknown: names.filter((name) => !lists.some((list) => list.includes(name))),
  };
}

function namesOn(round: Round, machine: Machine, names: readonly string[]): string[] | undefined {
  const there = names.flatMap((name) => nameOn(round, machine, name) ?? []);
  return there.length > 0 ? there : undefined;
}

/** `ORIGIN/name` goes to that origin, `.` stays here, and the rest go to all machines. */
function nameOn(round: Round, machine: Machine, name: string): string | undefined {
  const split = splitMachine(round, name);
  if (split) return split.machine === machine ? split.name : undefined;
  const staysHere = name === "." || name.startsWith(`${LOCAL}/`);
  return staysHere && machine !== round.machines[0] ? undefined : name;
}
