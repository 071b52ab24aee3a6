/** Puts logbook's entries into a settings file, and takes them out. */
import { asFields, asList, type Fields } from "../base/json.ts";
import { type Document, isObject } from "./document.ts";
import { ownCall } from "./own_command.ts";
import type { HookGroup, Key, SettingsEntry } from "./types.ts";

type Program = readonly string[];

/** Gives a note if the person's own setting is in the way. */
export function addEntry(
  document: Document,
  entry: SettingsEntry,
  program: Program,
): string | undefined {
  const { key } = entry;
  switch (entry.kind) {
    case "server":
      update(document, key, entry.value, program);
      return;
    case "hooks":
      setHooks(document, key, entry.value, program);
      return;
    case "items":
      for (const item of entry.value) {
        if (!document.list(key).includes(item)) document.push(key, item);
      }
      return;
    case "command": {
      const present = document.get(key);
      if (present === undefined || isOwn(present, entry.value, program)) {
        update(document, key, entry.value, program);
        return;
      }
      return `Your own ${key.join(".")} stays. To have logbook's as well, ${entry.toCombine}`;
    }
  }
}

export function removeEntry(document: Document, entry: SettingsEntry, program: Program): void {
  const { key } = entry;
  switch (entry.kind) {
    case "server":
      return document.remove(key);
    case "hooks":
      for (const hook of ownHooks(document, key, entry.value, program).reverse()) {
        removeHook(document, hook);
      }
      return;
    case "items":
      for (const [at, item] of [...document.list(key).entries()].reverse()) {
        if (entry.value.includes(item as string)) document.remove([...key, at]);
      }
      return;
    case "command":
      if (isOwn(document.get(key), entry.value, program)) document.remove(key);
  }
}

/** Sets the fields of an object, and keeps the other fields and the flags that a person added. */
function update(document: Document, key: Key, fields: Fields, program: Program): void {
  if (document.get(key) === undefined) return document.set(key, fields);
  const added = ownCall(commandIn(document.fields(key)), program)?.added ?? [];
  const wanted = { ...fields };
  const field = "args" in fields ? "args" : "command";
  const words = fields[field];
  wanted[field] = Array.isArray(words) ? [...words, ...added] : [words, ...added].join(" ");
  for (const [name, value] of Object.entries(wanted)) document.set([...key, name], value);
}

function setHooks(
  document: Document,
  key: Key,
  events: Record<string, HookGroup[]>,
  program: Program,
): void {
  const outdated = new Set(ownHooks(document, key, events, program));
  for (const [event, groups] of Object.entries(events)) {
    for (const group of groups) {
      const isInGroup = (hookKey: Key): boolean =>
        hookKey[key.length] === event &&
        (document.fields(groupKeyOf(hookKey)).matcher || "") === (group.matcher ?? "");
      const missing: Fields[] = [];
      for (const hook of group.hooks) {
        const present = [...outdated].find(isInGroup);
        if (present) {
          outdated.delete(present);
          update(document, present, hook, program);
        } else {
          missing.push(hook);
        }
      }
      if (missing.length > 0) document.push([...key, event], { ...group, hooks: missing });
    }
  }
  for (const hook of [...outdated].reverse()) removeHook(document, hook);
}

/** The keys of the hooks, for any event, that run the logbook commands that `events` run. */
function ownHooks(
  document: Document,
  key: Key,
  events: Record<string, HookGroup[]>,
  program: Program,
): Key[] {
  const wanted = Object.values(events).flat().flatMap(({ hooks }) => hooks);
  const keys: Key[] = [];
  for (const [event, groups] of Object.entries(document.fields(key))) {
    for (const [at, group] of asList(groups).entries()) {
      for (const [index, hook] of asList(asFields(group).hooks).entries()) {
        const isOurs = wanted.some((own) => isOwn(hook, own, program));
        if (isOurs) keys.push([...key, event, at, "hooks", index]);
      }
    }
  }
  return keys;
}

/** A hook's key is that of its group, then `hooks` and an index. */
function groupKeyOf(hookKey: Key): Key {
  return hookKey.slice(0, -2);
}

function removeHook(document: Document, key: Key): void {
  const isAlone = document.list(key.slice(0, -1)).length === 1;
  document.remove(isAlone ? groupKeyOf(key) : key);
}

/** Whether `present` runs the logbook command that `wanted` runs. */
function isOwn(present: unknown, wanted: unknown, program: Program): boolean {
  const call = ownCall(commandIn(present), program);
  return call !== undefined && call.name === ownCall(commandIn(wanted), program)?.name;
}

function commandIn(value: unknown): unknown {
  if (!isObject(value)) return value;
  return Array.isArray(value.args) ? [value.command, ...value.args] : value.command;
}
