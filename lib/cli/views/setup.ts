import type { SetupChange, SetupStep, ToolSetup } from "../../connect/setup/types.ts";
import { spaced } from "../format.ts";
import { type Line, styled } from "../output.ts";

const DONE = {
  created: "Created",
  updated: "Updated",
  deleted: "Deleted",
  unchanged: "No change to",
};
const FORESEEN = { ...DONE, created: "Would create", updated: "Would update" };

export function stepLines(steps: readonly SetupStep[]): Line[] {
  return spaced(steps.map(({ where, text }) => [styled("dim", `# ${where}:`), text]));
}

export function changeLines(changes: readonly SetupChange[], labels = DONE, indent = ""): Line[] {
  return changes.flatMap(({ path, action, backup, notes }): Line[] => [
    `${indent}${labels[action]} ${path}`,
    ...backup ? [styled("dim", `${indent}  Backup: ${backup}`)] : [],
    ...notes.map((note) => styled("yellow", `${indent}  ${note}`)),
  ]);
}

/** What became of each tool. With no `change`, what would. */
export function toolLines(results: readonly ToolSetup[], change?: "write" | "remove"): Line[] {
  const found = results.filter(({ found }) => found);
  const missing = results.filter(({ found }) => !found);
  return [
    ...found.flatMap(({ tool, changes, problems }): Line[] => {
      const told = changes.filter(({ action, notes }) => action !== "unchanged" || notes.length);
      if (told.length + problems.length === 0) return [`${tool}: no change`];
      return [
        `${tool}:`,
        ...changeLines(told, change ? DONE : FORESEEN, "  "),
        ...problems.map((problem) => styled("red", `  ${problem}`)),
      ];
    }),
    ...missing.length > 0 ? [styled("dim", `Not found: ${namesOf(missing)}`)] : [],
    "",
    outcome(found, change),
  ];
}

function outcome(found: readonly ToolSetup[], change?: "write" | "remove"): Line {
  const failed = found.filter(({ problems }) => problems.length > 0);
  const changed = found.filter(({ changes }) =>
    changes.some(({ action }) => action !== "unchanged")
  );
  const restart = changed.filter(({ tool, problems }) => tool !== "cron" && problems.length === 0);
  const next = restart.length > 0 ? ` Restart what is running of: ${namesOf(restart)}.` : "";
  if (found.length === 0 && change !== "remove") {
    return "No tool was found. Install one, or name it: `logbook setup TOOL --write`.";
  }
  if (!change) {
    return "Nothing was changed. `logbook setup --write` does this, " +
      "and `logbook setup TOOL` prints the entries.";
  }
  if (failed.length > 0) return styled("red", `It failed for ${namesOf(failed)}.${next}`);
  if (change === "remove") return `Done. The store stays as it is.${next}`;
  return styled("green", `It works: each entry starts logbook.${next}`);
}

function namesOf(results: readonly ToolSetup[]): string {
  return results.map(({ tool }) => tool).join(", ");
}
