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
  /** One of them has an entry that set-up wrote. */
  wasSetUp: boolean;
  /** The server named `logbook` is another program. */
  isNameTaken: boolean;
}

/**
 * Adds what is new and renews what is there. An entry that was `written` before and is missing was
 * taken out by the person. Gives notes on all that it leaves out.
 */
export function addEntries(
  document: Document,
  entries: readonly SettingsEntry[],
  target: Target,
  { isNameTaken }: Findings,
  written: readonly string[],
): string[] {
  const notes: string[] = [];
  const takenOut: string[] = [];
  const offer = (name: string, label: string, add: () => void): void => {
    if (written.includes(name)) takenOut.push(label);
    else add();
  };
  for (const entry of entries) {
    const { key } = entry;
    const name = key.join(".");
    const own = ownEntries(document, entry, target);
    for (const present of own) renew(document, present, target);
    if (entry.kind === "hooks") {
      for (const { name, event, group, isThere } of hooksOf(document, entry, own)) {
        const label = `the ${event} hook${group.matcher ? ` for ${group.matcher}` : ""}`;
        if (!isThere) offer(name, label, () => document.push([...key, event], group));
      }
    } else if (entry.kind === "permission") {
      // It would allow the other program's tools.
      if (isNameTaken || document.list(key).includes(entry.value)) continue;
      offer(name, `${entry.value} in ${name}`, () => document.push(key, entry.value));
    } else if (document.get(key) === undefined) {
      offer(name, name, () => document.set(key, entry.value));
    } else if (own.length === 0) {
      notes.push(
        entry.kind === "server"
          ? `${name} stays, as it does not start logbook in a way that setup knows. ` +
            "To have logbook's server, give that one another name and write again"
          : `Your own ${name} stays. To have logbook's as well, ${entry.toCombine}`,
      );
    }
  }
  return takenOut.length === 0 ? notes : [...notes, takenOutNote(takenOut)];
}

export function takenOutNote(labels: readonly string[]): string {
  const advice = "To have it all again, use --remove and then --write";
  return `What was taken out stays out: ${labels.join(", ")}. ${advice}`;
}

/** The names of the entries that a file has. The store remembers them, so they never change. */
export function namesOfEntries(
  document: Document,
  entries: readonly SettingsEntry[],
  target: Target,
): string[] {
  return entries.flatMap((entry) => {
    const own = ownEntries(document, entry, target);
    if (entry.kind === "hooks") {
      return hooksOf(document, entry, own).filter(({ isThere }) => isThere).map(({ name }) => name);
    }
    const isThere = entry.kind === "permission"
      ? document.list(entry.key).includes(entry.value)
      : own.length > 0;
    return isThere ? entry.key.join(".") : [];
  });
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

/** Each group of hooks that set-up offers. Of several with one event and matcher, the last is new. */
function hooksOf(
  document: Document,
  { key, value }: SettingsEntry & { kind: "hooks" },
  own: readonly OwnEntry[],
): { name: string; event: string; group: HookGroup; isThere: boolean }[] {
  const nameOf = (event: unknown, matcher: unknown): string =>
    [...key, event, ...matcher ? [matcher] : []].join(".");
  const present = own.map(({ key }) => groupKeyOf(key))
    .map((key) => nameOf(key.at(-2), document.fields(key).matcher));
  return Object.entries(value).flatMap(([event, groups]) =>
    groups.map((group, at) => {
      const name = nameOf(event, group.matcher);
      const alike = groups.slice(0, at).filter(({ matcher }) => matcher === group.matcher).length;
      const isThere = present.filter((other) => other === name).length > alike;
      return { name: alike > 0 ? `${name} ${alike + 1}` : name, event, group, isThere };
    })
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
