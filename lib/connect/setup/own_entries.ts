/** Finds logbook's entries in a settings file, among the person's own. */
import { asFields, asList, canonicalJson, type Fields } from "../../base/json.ts";
import type { HookGroup, Key, SettingsEntry } from "../../sources/settings.ts";
import { type Document, isObject } from "./document.ts";
import {
  isWrapped,
  namesStore,
  type OwnCall,
  ownCall,
  usesStore,
  withoutFlag,
} from "./own_command.ts";
import type { Target } from "./types.ts";

/** An object in a settings file whose `command` runs logbook. */
export interface OwnEntry {
  key: Key;
  call: OwnCall;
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

/** Each group of hooks that set-up offers. Of several with one event and matcher, the last is new. */
export function hooksOf(
  document: Document,
  { key, value }: SettingsEntry & { kind: "hooks" },
  own: readonly OwnEntry[],
): { name: string; event: string; group: HookGroup; present?: OwnEntry }[] {
  const nameOf = (event: unknown, matcher: unknown): string =>
    [...key, event, ...matcher ? [matcher] : []].join(".");
  const byName = Map.groupBy(own, ({ key }) => {
    const group = groupKeyOf(key);
    return nameOf(group.at(-2), document.fields(group).matcher);
  });
  return Object.entries(value).flatMap(([event, groups]) =>
    groups.map((group, at) => {
      const name = nameOf(event, group.matcher);
      const alike = groups.slice(0, at).filter(({ matcher }) => matcher === group.matcher).length;
      const present = byName.get(name)?.[alike];
      return { name: alike > 0 ? `${name} ${alike + 1}` : name, event, group, present };
    })
  );
}

/** A hook without its paths, as in `hook --transcripts timeout=30`. */
export function formOf(hook: Fields, target: Target): string {
  const { args } = withoutFlag(ownCall(commandIn(hook), target)!, "--dir");
  const fields = Object.keys(hook).filter((name) => !["type", "command", "args"].includes(name));
  return [
    ...args.map(({ value }) => value),
    ...fields.sort().map((name) => `${name}=${canonicalJson(hook[name])}`),
  ].join(" ");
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
export function groupKeyOf(hookKey: Key): Key {
  return hookKey.slice(0, -2);
}

export function commandIn(value: unknown): unknown {
  if (!isObject(value)) return undefined;
  return Array.isArray(value.args) ? [value.command, ...value.args] : value.command;
}
