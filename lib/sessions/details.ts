/** Checks and changes a session's details, such as its name, model and parent. */
import { resolve } from "@std/path";
import { InputError } from "../base/errors.ts";
import { isBlank, quote } from "../base/text.ts";
import { Flaw, recordOf, text } from "../events/rules.ts";
import { DETAIL_NAMES } from "../events/stored.ts";
import type { Details } from "../events/types.ts";
import type { Handle } from "../store/handle.ts";
import { findParent, noteChild } from "./children.ts";

const SIMPLE_DETAILS = [...DETAIL_NAMES, "pinned", "parent"] as const;
export const DETAIL_OPTIONS = [...SIMPLE_DETAILS, "metadata"] as const;

export async function setDetails(handle: Handle, given: Details): Promise<void> {
  const { details, parent } = await checkDetails(handle, given);
  if (Object.keys(details).length === 0) {
    throw new InputError("Cannot change the session: name at least one detail to set");
  }
  await handle.append([{ type: "details", ...details }]);
  if (parent) await noteChild(parent, handle);
}

/** The details in `given`, checked, and the parent that they name. */
export async function checkDetails(
  handle: Handle,
  given: Details,
): Promise<{ details: Details; parent?: Handle }> {
  const details: Record<string, unknown> = {};
  for (const name of SIMPLE_DETAILS) {
    const value = given[name];
    // `info` gives `null` for no parent.
    if (value === undefined || (name === "parent" && value === null)) continue;
    const isFlag = name === "pinned";
    const hasRightType = isFlag ? typeof value === "boolean" : typeof value === "string";
    if (!hasRightType) {
      const wanted = isFlag ? "true or false" : "text";
      throw new InputError(`Cannot set ${name} to ${quote(value)}: give ${wanted}`);
    }
    details[name] = value;
  }
  // git would take it as an option.
  if (given.base?.startsWith("-")) {
    throw new InputError(
      `Cannot use ${quote(given.base)} as the base: give a branch, tag or commit`,
    );
  }
  if (given.cwd) details.cwd = resolve(handle.store.cwd, given.cwd.trim());
  const metadata = checkMetadata(given.metadata);
  if (Object.keys(metadata).length > 0) details.metadata = metadata;
  if (!given.parent) return { details };
  const parent = await findParent(handle, given.parent);
  return { details: { ...details, parent: parent.entry.id }, parent };
}

export function checkMetadata(given: unknown): Record<string, string> {
  try {
    const metadata = recordOf(text)(given ?? {}, "caller") as Record<string, string>;
    // Every key has to be one that `KEY=VALUE` on the command line can name.
    const bad = Object.keys(metadata).find((key) => isBlank(key) || key.includes("="));
    if (bad === undefined) return metadata;
    throw new Flaw('give a key that is not blank and has no "="', [bad]);
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    const key = error.path.length > 0 ? ` ${quote(error.path[0])}` : "";
    throw new InputError(`Cannot use the metadata${key}: ${error.message}`);
  }
}
