/** Puts logbook's entries into a settings file, and takes them out. */
import type { Fields } from "../../base/json.ts";
import type { SettingsEntry } from "../../sources/settings.ts";
import type { Document } from "./document.ts";
import { isWrapped, namesStore, type OwnCall, ownCall, renewed } from "./own_command.ts";
import {
  commandIn,
  formOf,
  groupKeyOf,
  hooksOf,
  ownEntries,
  type OwnEntry,
} from "./own_entries.ts";
import type { Target } from "./types.ts";
import { isOutdated, wasWritten, withForm } from "./written.ts";

/** What a tool's settings hold before any of them is changed. */
export interface Findings {
  /** One of them has an entry that set-up wrote. */
  wasSetUp: boolean;
  /** The server named `logbook` is another program. */
  isNameTaken: boolean;
}

/** What a write tells of itself. */
export interface Additions {
  /** The entries that it added, or brought up to date. */
  added: string[];
  notes: string[];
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
): Additions {
  const added: string[] = [];
  const notes: string[] = [];
  const takenOut: string[] = [];
  const offer = (name: string, label: string, add: () => void): void => {
    if (wasWritten(written, name)) takenOut.push(label);
    else {
      add();
      added.push(name);
    }
  };
  for (const entry of entries) {
    const { key } = entry;
    const name = key.join(".");
    const own = ownEntries(document, entry, target);
    for (const present of own) renew(document, present, target);
    if (entry.kind === "hooks") {
      for (const { name, event, group, present } of hooksOf(document, entry, own)) {
        const label = `the ${event} hook${group.matcher ? ` for ${group.matcher}` : ""}`;
        const [hook] = group.hooks;
        if (!present) {
          offer(name, label, () => document.push([...key, event], group));
          continue;
        }
        const presentForm = formOf(document.fields(present.key), target);
        if (!isOutdated(written, name, formOf(hook, target), presentForm)) continue;
        document.set(present.key, inPlaceOf(present.call, hook, target));
        added.push(name);
        notes.push(replacedNote(label));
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
  if (takenOut.length > 0) notes.push(takenOutNote(takenOut));
  return { added, notes };
}

export function takenOutNote(labels: readonly string[]): string {
  const advice = "To have it all again, use --remove and then --write";
  return `What was taken out stays out: ${labels.join(", ")}. ${advice}`;
}

export function replacedNote(label: string): string {
  return `This release changes ${label}. If you had edited it, the backup has your edits`;
}

/** How the store remembers the entries that a file has. */
export function namesOfEntries(
  document: Document,
  entries: readonly SettingsEntry[],
  target: Target,
): string[] {
  return entries.flatMap((entry) => {
    const own = ownEntries(document, entry, target);
    if (entry.kind === "hooks") {
      return hooksOf(document, entry, own).filter(({ present }) => present)
        .map(({ name, group }) => withForm(name, formOf(group.hooks[0], target)));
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

function renew(document: Document, { key, call }: OwnEntry, target: Target): void {
  const command = renewed(call, target);
  if (!Array.isArray(document.fields(key).args)) return document.set([...key, "command"], command);
  document.set([...key, "command"], command[0]);
  document.set([...key, "args"], command.slice(1));
}

/** Today's hook, with any variables or pipe that the person has put around the older one. */
function inPlaceOf(older: OwnCall, hook: Fields, target: Target): Fields {
  const { args, isLine } = ownCall(commandIn(hook), target)!;
  return isLine && older.isLine ? { ...hook, command: renewed({ ...older, args }, target) } : hook;
}
