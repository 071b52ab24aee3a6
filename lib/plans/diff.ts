import { formatPatch, structuredPatch } from "diff";

// Finding the shortest diff is quadratic. Past this, all of one text replaces all of the other.
const PATIENCE_MS = 2000;

export function unifiedDiff(from: number, before: string, to: number, after: string): string {
  if (before === after) return "";
  const [a, b] = [`revision ${from}`, `revision ${to}`];
  const patch = structuredPatch(a, b, before, after, undefined, undefined, {
    context: 3,
    timeout: PATIENCE_MS,
  });
  if (patch) return formatPatch(patch).replace(/^=+\n/, "");
  const [old, fresh] = [before, after].map((text) => text.replace(/\n$/, "").split("\n"));
  const lines = [...old.map((line) => `-${line}`), ...fresh.map((line) => `+${line}`)];
  return `--- ${a}\n+++ ${b}\n@@ -1,${old.length} +1,${fresh.length} @@\n${lines.join("\n")}\n`;
}
