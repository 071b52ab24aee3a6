/**
 * The store remembers which entries set-up has written, by name. Only that tells an entry that the
 * person took out from one that is new in this release.
 */
import { readDocumentSync } from "../../base/disk/documents.ts";
import { removeFile, replaceFile } from "../../base/disk/write.ts";
import { attempt } from "../../base/errors.ts";
import { asList, asText, isSameJson, stringify } from "../../base/json.ts";
import type { Store } from "../../store/store.ts";
import type { SetupTool } from "./types.ts";

/** The entries, by the path of their settings file. A name, once released, never changes. */
export type Written = Record<string, readonly string[] | undefined>;

/** A hook or an extension is remembered with its form, which a later release may change. */
export function withForm(name: string, form: string): string {
  return `${name}: ${form}`;
}

export function wasWritten(written: readonly string[], name: string): boolean {
  return written.some((one) => one === name || one.startsWith(withForm(name, "")));
}

/** If today's form was written before, an entry that differs from it was edited by the person. */
export function isOutdated(
  written: readonly string[],
  name: string,
  today: string,
  present: string,
): boolean {
  return present !== today && wasWritten(written, name) && !written.includes(withForm(name, today));
}

/** A record that is missing or damaged tells nothing, and the next write replaces it. */
export function readWritten(store: Store, tool: SetupTool): Written {
  const files = Object.entries(attempt(() => readDocumentSync(pathOf(store, tool))) ?? {});
  return Object.fromEntries(files.map(([path, names]) => [path, asList(names).map(asText)]));
}

export async function saveWritten(store: Store, tool: SetupTool, written: Written): Promise<void> {
  if (isSameJson(written, readWritten(store, tool))) return;
  await replaceFile(store.disk, pathOf(store, tool), `${stringify(written, 2)}\n`);
}

export function forgetWritten(store: Store, tool: SetupTool): void {
  removeFile(store.disk, pathOf(store, tool));
}

function pathOf(store: Store, tool: SetupTool): string {
  return store.path("setup", `${tool}.json`);
}
