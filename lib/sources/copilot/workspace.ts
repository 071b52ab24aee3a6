/** What a session's folder says beside its log: its title, and which processes have it open. */
import { readText } from "../../base/disk/documents.ts";
import type { Item } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { asFields, asText, type Fields } from "../../base/json.ts";
import { clip, collapseSpaces } from "../../base/text.ts";
import { toUtc } from "../../base/time.ts";
import type { Claim } from "../program.ts";

export interface Workspace {
  cwd?: string;
  /** What the user called the session. */
  name?: string;
  title?: string;
}

// Until a title has been generated, it is the start of the first prompt.
const TITLE_LENGTH = 72;

export async function readWorkspace(path: string | undefined): Promise<Workspace> {
  if (!path) return {};
  const { parse } = await import("@std/yaml");
  let fields: Fields;
  try {
    fields = asFields(parse(await readText(path), { schema: "failsafe" }));
  } catch {
    // The file is rewritten in place, so it may be half written. The log is enough without it.
    return {};
  }
  const cwd = asText(fields.cwd) || undefined;
  const name = collapseSpaces(asText(fields.name) || asText(fields.summary)).toWellFormed();
  if (!name) return { cwd };
  return fields.user_named === "true" ? { cwd, name } : { cwd, title: clip(name, TITLE_LENGTH) };
}

/** A process that has the session open keeps a file named `inuse.<pid>.lock` in its folder. */
export function claimsAmong(items: readonly Item[]): Claim[] | undefined {
  const claims: Claim[] = [];
  for (const { name, path } of items) {
    const pid = /^inuse\.(\d+)\.lock$/.exec(name)?.[1];
    const stamp = pid && stampIfReadable(path);
    if (stamp) claims.push({ process: { pid: Number(pid), seen: toUtc(stamp.modified) } });
  }
  return claims.length > 0 ? claims : undefined;
}
