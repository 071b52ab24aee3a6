/** What `sweep`, `archive` and `check` print. */
import { oneLine, plural, withCommas } from "../../base/text.ts";
import type { ArchiveReport } from "../../history/upkeep/archive.ts";
import type { CheckReport } from "../../history/upkeep/check.ts";
import type { SweepReport } from "../../history/upkeep/sweep.ts";
import { bytes } from "../format.ts";
import { type Line, type Style, styled } from "../output.ts";

export function sweepLines({ removed, kept }: SweepReport, isDryRun: boolean): Line[] {
  const items = `${plural(removed.length, "item")} (${totalSize(removed)})`;
  if (isDryRun) {
    return [
      ...kept.map(({ path, reason }) => fileLine("dim", "keep", path, reason)),
      ...removed.map(({ path, reason }) => fileLine("red", "would remove", path, reason)),
      `Would remove ${items} and keep ${kept.length}.`,
    ];
  }
  return [
    ...removed.map(({ path, reason }) => fileLine("red", "removed", path, reason)),
    `Removed ${items} and kept ${kept.length}.`,
  ];
}

export function archiveLines({ copied, unchanged }: ArchiveReport): Line[] {
  const rewritten = copied.filter(({ kept }) => kept);
  return [
    ...rewritten.map(({ path, kept }) =>
      fileLine("yellow", "rewritten", path, `its earlier copy is now ${kept}`)
    ),
    `Copied ${plural(copied.length, "file")} (${totalSize(copied)}); ${unchanged} unchanged.`,
  ];
}

export function checkSummaryLines({ sessions, problems, passed_over }: CheckReport): Line[] {
  const passed = [...Map.groupBy(passed_over, ({ source }) => source)].map(([source, types]) => {
    const counts = types.map(({ type, count }) => `${oneLine(type)} (${withCommas(count)})`);
    return styled("dim", `Passed over in ${source}: ${counts.join(", ")}`);
  });
  return [
    ...passed,
    `Checked ${plural(sessions, "session")}: ${plural(problems.length, "problem")}.`,
  ];
}

function fileLine(style: Style, verb: string, path: string, reason: string): Line {
  return [styled(style, verb), ` ${path}`, styled("dim", ` (${reason})`)];
}

function totalSize(files: readonly { bytes: number }[]): string {
  return bytes(files.reduce((sum, file) => sum + file.bytes, 0));
}
