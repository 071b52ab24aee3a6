/** What `session list --long` prints: a stand-up note, with a paragraph for each session. */
import { liesIn } from "../../base/logged_path.ts";
import { oneLine, plural } from "../../base/text.ts";
import type { Digest, ListedSession } from "../../history/digest.ts";
import type { Logbook } from "../../logbook.ts";
import { hasSeveralOrigins, knownCostText, minute, spaced, withTilde } from "../format.ts";
import { type Line, stdout, styled } from "../output.ts";
import { fit, prepareToMeasure, wrapped } from "../table.ts";

const MAX_PROMPTS = 5;
const MAX_COMMITS = 8;
const MAX_FILES = 6;
const LABEL_WIDTH = "  committed  ".length;
const MIN_TEXT_WIDTH = 20;

export async function digestLines(
  logbook: Logbook,
  sessions: readonly ListedSession[],
): Promise<Line[]> {
  const ids = await logbook.shortIds(sessions.map(({ id }) => id));
  await prepareToMeasure(sessions.map((session) => JSON.stringify(session)));
  const showsOrigin = hasSeveralOrigins(sessions);
  return spaced(sessions.map((session): Line[] => {
    const { id, origin, source, name, preview, cwd, updated, digest } = session;
    const facts = [
      ids.get(id),
      showsOrigin && withTilde(origin),
      source,
      withTilde(cwd),
      digest?.branches.join(", "),
      minute(updated),
      digest && knownCostText(digest),
    ];
    const { columns } = stdout.size;
    return [
      styled("bold", fit(oneLine(name || preview || "(no title)"), columns)),
      ...wrapped(oneLine(facts.filter(Boolean).join(" · ")), Math.max(MIN_TEXT_WIDTH, columns - 2))
        .map((row) => `  ${row}`),
      ...digest ? workLines(digest, cwd) : [],
    ];
  }));
}

function workLines({ prompts, commits, files_changed, last_reply }: Digest, cwd: string): Line[] {
  const width = Math.max(MIN_TEXT_WIDTH, stdout.size.columns - LABEL_WIDTH);
  const labelled = (label: string, rows: readonly string[]): Line[] =>
    rows.filter(Boolean).map((row, at) => [
      styled("dim", `  ${at === 0 ? label : ""}`.padEnd(LABEL_WIDTH)),
      fit(oneLine(row), width),
    ]);
  const subjects = commits.map(({ hash, subject }) =>
    `${hash?.slice(0, 7) ?? ""} ${subject}`.trim()
  );
  const files = files_changed.map((path) =>
    cwd && liesIn(cwd, path) ? path.slice(cwd.length).replace(/^[\\/]/, "") : withTilde(path)
  );
  const more = files.length - MAX_FILES;
  const changed = files.slice(0, MAX_FILES).join(", ") + (more > 0 ? ` and ${more} more` : "");
  return [
    ...labelled("asked", abridged(prompts, MAX_PROMPTS, "prompt")),
    ...labelled("committed", abridged(subjects, MAX_COMMITS, "commit")),
    ...labelled("changed", wrapped(oneLine(changed), width)),
    ...labelled("said", wrapped(oneLine(last_reply), width)),
  ];
}

/** The first and the last of a long list, since those tell how the work began and ended. */
function abridged(items: readonly string[], most: number, noun: string): readonly string[] {
  if (items.length <= most + 1) return items;
  const [head, tail] = [Math.ceil(most / 2), Math.floor(most / 2)];
  const gap = `… ${plural(items.length - most, `more ${noun}`)} …`;
  return [...items.slice(0, head), gap, ...items.slice(-tail)];
}
