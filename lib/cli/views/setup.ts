/** What `setup` prints. */
import type { SetupChange, SetupStep } from "../../connect/setup/types.ts";
import { type Line, styled } from "../output.ts";

const LABELS = {
  created: "Created",
  updated: "Updated",
  deleted: "Deleted",
  unchanged: "No change to",
};

export function stepLines(steps: readonly SetupStep[]): Line[] {
  return steps.flatMap(({ where, text }) => ["", styled("dim", `# ${where}:`), text]).slice(1);
}

export function changeLines(changes: readonly SetupChange[]): Line[] {
  return changes.flatMap(({ path, action, backup, notes }): Line[] => [
    `${LABELS[action]} ${path}`,
    ...backup ? [styled("dim", `  Backup: ${backup}`)] : [],
    ...notes.map((note) => styled("yellow", `  ${note}`)),
  ]);
}
