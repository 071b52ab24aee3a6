/** Flags that several commands have, and their readers. */
import { InputError } from "../../base/errors.ts";
import { isChosenId } from "../../base/ids.ts";
import type { WaitOptions } from "../../base/wait.ts";
import { DETAIL_NAMES } from "../../events/stored.ts";
import type { Details, Usage } from "../../events/types.ts";
import type { Where } from "../../progress/select.ts";
import type { NewSession } from "../../sessions/create.ts";
import { notFound } from "../../store/names.ts";
import type { Flag } from "../command.ts";
import type { Flags } from "../flags.ts";

export const DETAIL_FLAGS: Record<(typeof DETAIL_NAMES)[number] | "parent" | "meta", Flag> = {
  name: { value: "TEXT", help: "A title" },
  agent: { value: "NAME", help: "Who is working, as status and tail show it" },
  assignment: { value: "TEXT", help: "What the work is, such as a ticket" },
  provider: { value: "NAME", help: "The model's provider" },
  model: { value: "NAME", help: "The model" },
  effort: { value: "TEXT", help: "The reasoning effort" },
  cwd: { value: "DIR", help: "The working directory (for a new session, this one)" },
  base: { value: "REF", help: "The git revision to count commits ahead of" },
  conversation: { value: "ID", help: "Marks sessions that share a prompt cache" },
  parent: { value: "ID", help: "The session that this one is a subagent of" },
  meta: { value: "KEY=VALUE", repeats: true, help: "A label of your own; may be repeated" },
};

export const NO_REDACT_FLAG: Flag = { help: "Leave secrets in the transcript as they are" };

export const ID_FLAG: Flag = {
  value: "ID",
  help: "The id of the new session (default: a random one)",
};
export const NEW_SESSION_FLAGS: Record<string, Flag> = {
  id: ID_FLAG,
  ...DETAIL_FLAGS,
  resume: { help: "Reopen the session if the id is in use, unless its process still runs" },
};
export const WHERE_FLAGS: Record<string, Flag> = {
  here: { help: "Only sessions in this directory" },
  repo: { help: "Only sessions in this repository, in any subfolder or worktree" },
};
export const SINCE_FLAG: Flag = {
  value: "D",
  help: "From this date, time or age on, as in 2026-03-01 or 2h",
};
export const UNTIL_FLAG: Flag = {
  value: "D",
  help: "Up to this time or age, or to the end of this date",
};
export const KEY_FLAG: Flag = {
  value: "K",
  help: "Make it safe to repeat: with the same key, it only prints the first result",
};
export const TIMEOUT_FLAG: Flag = {
  value: "AGE",
  help: "Stop waiting after this long, as in 90s or 1h, with exit code 5",
};

export function detailsIn(flags: Flags): Details {
  const texts = [...DETAIL_NAMES, "parent"].map((name) => [name, flags.text(name)]);
  return { ...Object.fromEntries(texts), metadata: flags.pairs("meta") };
}

export function newSessionIn(flags: Flags): NewSession {
  return { ...detailsIn(flags), id: flags.text("id"), ...flags.on("resume") && { resume: true } };
}

export function whereIn(flags: Flags): Where {
  flags.oneOf("here", "repo");
  return { cwd: flags.on("here") ? "." : undefined, repo: flags.on("repo") ? "." : undefined };
}

export function waitIn(flags: Flags): WaitOptions {
  return { timeoutMs: flags.age("timeout") };
}

/** How to wait, or nothing if the call does not ask to. */
export function optionalWaitIn(flags: Flags): WaitOptions | undefined {
  if (flags.on("wait")) return waitIn(flags);
  if (flags.text("timeout") === undefined) return undefined;
  throw new InputError("Cannot use --timeout without --wait: give both or neither");
}

export const USAGE_FLAGS: Record<string, Flag> = {
  model: { value: "NAME", help: "The model, if not the session's" },
  input: { value: "N", help: "Input tokens, without the cached ones" },
  output: { value: "N", help: "Output tokens" },
  "cache-read": { value: "N", help: "Tokens read from the prompt cache" },
  "cache-write": { value: "N", help: "Tokens written to the prompt cache" },
  cost: { value: "USD", help: "What the reply cost" },
};

export function usageIn(flags: Flags): { model?: string; usage?: Partial<Usage> } {
  const counts = Object.entries({
    input: flags.count("input"),
    output: flags.count("output"),
    cache_read: flags.count("cache-read"),
    cache_write: flags.count("cache-write"),
    cost_usd: flags.amount("cost"),
  }).filter(([, count]) => count !== undefined);
  return {
    model: flags.text("model"),
    usage: counts.length > 0 ? Object.fromEntries(counts) : undefined,
  };
}

/** For a command that acts on a session which it finds as a reader does, by any start of its id. */
export function requireWholeIfChosen(name: string, { id }: { id: string }): void {
  if (name !== "." && isChosenId(id) && !name.endsWith(id)) throw notFound({ id: name }, "whole");
}
