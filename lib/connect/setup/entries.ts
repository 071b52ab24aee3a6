/** Puts logbook's entries into a settings file, and takes them out. */
import { asFields, asList } from "../../base/json.ts";
import type { HookGroup, Key, SettingsEntry } from "../../sources/settings.ts";
import { type Document, isObject } from "./document.ts";
import { isWrapped, namesStore, type OwnCall, ownCall, renewed, usesStore } from "./own_command.ts";
import type { Target } from "./types.ts";

/** An object in a settings file whose `command` runs logbook. */
interface OwnEntry {
  key: Key;
  call: OwnCall;
}

/** What a tool's settings hold before any of them is changed. */
export interface Findings {
  /** Set-up has written to one of them before. */
  wasSetUp: boolean;
  /** The server named `logbook` is another program. */
  isNameTaken: boolean;
}

/** Adds what is new and renews what is there. Gives notes on all that it leaves out. */
export function addEntries(
  document: Document,
  entries: readonly SettingsEntry[],
  target: Target,
  findings: Findings,
): string[] {
  // Set-up writes a file's entries together, so if one is there, the person took the others out.
  const isFirstTime = !findingsIn(document, entries, target).wasSetUp;
  const notes: string[] = [];
  const takenOut: string[] = [];
  const offer = (name: string, add: () => void, isWanted = isFirstTime): void => {
    if (isWanted) add();
    else takenOut.push(name);
  };
  for (const entry of entries) {
    const { key } = entry;
    const name = key.join(".");
    const own = ownEntries(document, entry, target);
    for (const present of own) renew(document, present, target);
    if (entry.kind === "hooks") {
      for (const [event, group] of missingHooks(document, entry.value, own)) {
        const hook = `the ${event} hook${group.matcher ? ` for ${group.matcher}` : ""}`;
        offer(hook, () => document.push([...key, event], group));
      }
    } else if (entry.kind === "permission") {
      // It would allow the other program's tools.
      if (findings.isNameTaken || document.list(key).includes(entry.value)) continue;
      offer(`${entry.value} in ${name}`, () => document.push(key, entry.value), !findings.wasSetUp);
    } else if (document.get(key) === undefined) {
      offer(name, () => document.set(key, entry.value));
    } else if (own.length === 0) {
      notes.push(
        entry.kind === "server"
          ? `${name} stays, as it does not start logbook in a way that setup knows. ` +
            "To have logbook's server, give that one another name and write again"
          : `Your own ${name} stays. To have logbook's as well, ${entry.toCombine}`,
      );
    }
  }
  if (takenOut.length === 0) return notes;
  const advice = "To have it all again, use --remove and then --write";
  return [...notes, `What was taken out stays out: ${takenOut.join(", ")}. ${advice}`];
}

export function removeEntries(
  document: Document,
  entries: readonly SettingsEntry[],
  target: Target,
  { isNameTaken }: Findings,
): void {
  for (const entry of entries.toReversed()) {
    if (entry.kind === "permission" && !isNameTaken) {
      for (const [at, item] of [...document.list(entry.key).entries()].reverse()) {
        if (item === entry.value) document.remove([...entry.key, at]);
      }
    }
    for (const { key, call } of ownEntries(document, entry, target).reverse()) {
      if (entry.kind === "server") document.remove(key);
      else if (isWrapped(call)) continue;
      else if (entry.kind === "command") document.remove(key);
      else document.remove(document.list(key.slice(0, -1)).length > 1 ? key : groupKeyOf(key));
    }
  }
}

export function findingsIn(
  document: Document,
  entries: readonly SettingsEntry[],
  target: Target,
): Findings {
  return {
    wasSetUp: entries.flatMap((entry) => ownEntries(document, entry, target))
      .some(({ call }) => namesStore(call)),
    isNameTaken: entries.some((entry) =>
      entry.kind === "server" && document.get(entry.key) !== undefined &&
      ownEntries(document, entry, target).length === 0
    ),
  };
}

/** What the file has in the place of `entry` that runs the same command of logbook. */
export function ownEntries(document: Document, entry: SettingsEntry, target: Target): OwnEntry[] {
  if (entry.kind === "permission") return [];
  const keys = entry.kind === "hooks" ? hookKeys(document, entry.key) : [entry.key];
  const name = entry.kind === "command" ? entry.runs : { server: "mcp", hooks: "hook" }[entry.kind];
  const own = keys.flatMap((key) => {
    const call = ownCall(commandIn(document.get(key)), target);
    if (call?.name !== name) return [];
    // A pipeline that names no store was never set-up's.
    return call.isLine && isWrapped(call) && !namesStore(call) ? [] : [{ key, call }];
  });
  // Beside the hooks of this store, those of another are the person's. Alone, the store has moved.
  const ofThisStore = own.filter(({ call }) => usesStore(call, target) || !namesStore(call));
  return ofThisStore.some(({ call }) => namesStore(call)) ? ofThisStore : own;
}

function renew(document: Document, { key, call }: OwnEntry, target: Target): void {
  const command = renewed(call, target);
  if (!Array.isArray(document.fields(key).args)) return document.set([...key, "command"], command);
  document.set([...key, "command"], command[0]);
  document.set([...key, "args"], command.slice(1));
}

function missingHooks(
  document: Document,
  events: Record<string, HookGroup[]>,
  own: readonly OwnEntry[],
): [event: string, group: HookGroup][] {
  const isThere = (event: string, { matcher = "" }: HookGroup): boolean =>
    own.map(({ key }) => groupKeyOf(key)).some((key) =>
      key.at(-2) === event && (document.fields(key).matcher || "") === matcher
    );
  return Object.entries(events).flatMap(([event, groups]) =>
    groups.filter((group) => !isThere(event, group))
      .map((group): [string, HookGroup] => [event, group])
  );
}

/** The keys of all hooks, for any event. */
function hookKeys(document: Document, key: Key): Key[] {
  return Object.entries(document.fields(key)).flatMap(([event, groups]) =>
    asList(groups).flatMap((group, at) =>
      asList(asFields(group).hooks).map((_, index) => [...key, event, at, "hooks", index])
    )
  );
}

/** A hook's key is that of its group, then `hooks` and an index. */
function groupKeyOf(hookKey: Key): Key {
  return hookKey.slice(0, -2);
}

function commandIn(value: unknown): unknown {
  if (!isObject(value)) return undefined;
  return Array.isArray(value.args) ? [value.command, ...value.args] : value.command;
}
