/** Diffs between the texts of a plan. */
import { formatPatch, structuredPatch } from "diff";
import { InputError } from "../base/errors.ts";

// Finding the shortest diff is quadratic. Past this, all of one text replaces all of the other.
const DIFF_TIMEOUT_MS = 2000;

export function unifiedDiff(from: number, before: string, to: number, after: string): string {
  if (before === after) return "";
  const [a, b] = [`revision ${from}`, `revision ${to}`];
  const patch = structuredPatch(a, b, before, after, undefined, undefined, {
    context: 3,
    timeout: DIFF_TIMEOUT_MS,
  });
  if (patch) return formatPatch(patch).replace(/^=+\n/, "");
  const [old, fresh] = [before, after].map((text) => text.replace(/\n$/, "").split("\n"));
  const lines = [...old.map((line) => `-${line}`), ...fresh.map((line) => `+${line}`)];
  return `--- ${a}\n+++ ${b}\n@@ -1,${old.length} +1,${fresh.length} @@\n${lines.join("\n")}\n`;
}

/** What a person wrote into a plan, with the lines around it, as a comment for the agent. */
export function inlineComments(plan: string, annotated: string): string {
  // An editor may add a last line feed, which is no comment.
  const diff = unifiedDiff(0, `${plan.trimEnd()}\n`, 0, `${annotated.trimEnd()}\n`);
  if (!diff) throw new InputError("Cannot reject the plan: the copy has no comments, so add some");
  const hunks = diff.slice(diff.indexOf("@@"));
  return `The user commented in the plan. They wrote the lines with + and removed those with -.\n\n${hunks}`;
}
