/** Traces a commit, or lines of a file, to the sessions that wrote them. */
import { pathFrom } from "../../base/logged_path.ts";
import { compare } from "../../base/text.ts";
import { formatUtc } from "../../base/time.ts";
import { readLogs } from "../../progress/overview.ts";
import { titleOf } from "../../progress/title.ts";
import { WRITTEN } from "../../progress/written/written.ts";
import { findEntries } from "../../store/catalog.ts";
import { mayHaveRecordsSince } from "../../store/entry.ts";
import { foldAll } from "../../store/fold.ts";
import type { Store } from "../../store/store.ts";
import { creditsForCommit, LOOK_BACK } from "./commit.ts";
import type { Author, Credit } from "./edits.ts";
import { creditsForLines } from "./file.ts";
import { readTarget } from "./target.ts";

/** A session that wrote some of what was asked about. */
export type BlameRow = {
  session: string;
  source: string;
  origin: string;
  title: string;
  /** The message with the call that wrote the most of those lines. */
  node: string;
  time: string | null;
  /** The start of the last prompt before that call. */
  prompt: string;
  /** How many of the lines it wrote. With 0, it only made the commit, or moved or removed files. */
  lines: number;
};

export async function blame(store: Store, name: string): Promise<BlameRow[]> {
  const target = await readTarget(store, name);
  const credits = target.kind === "commit"
    ? creditsForCommit(store, await authorsSince(store, target.authored - LOOK_BACK), target)
    : creditsForLines(store, await authorsSince(store), target);
  const sessions = [...Map.groupBy(credits, ({ author }) => author).values()].map((ofOne) => ({
    ...ofOne.sort(bestFirst)[0],
    lines: ofOne.reduce((sum, { lines }) => sum + lines, 0),
  })).sort(bestFirst);

  const entries = sessions.map(({ author }) => author.entry);
  const overviews = await readLogs(store, entries, { warnings: "unreadable" });
  const rows: BlameRow[] = [];
  for (const { author: { entry, written }, act, lines } of sessions) {
    const overview = overviews.find((one) => one.entry === entry);
    rows.push({
      session: entry.id,
      source: entry.source,
      origin: entry.origin,
      title: overview ? await titleOf(store, overview) : "",
      node: act.node,
      time: act.time ? formatUtc(act.time) : null,
      prompt: written.prompts[act.prompt],
      lines,
    });
  }
  return rows;
}

async function authorsSince(store: Store, since?: number): Promise<Author[]> {
  const entries = (await findEntries(store))
    .filter((entry) => since === undefined || mayHaveRecordsSince(entry, since));
  const logs = entries.flatMap(({ log }) => log ?? []);
  const readings = await foldAll(store, WRITTEN, logs, { warnings: "unreadable" });
  return entries.flatMap((entry) => {
    const written = entry.log && readings.get(entry.log)?.state;
    if (!written) return [];
    // Some tools record a session's directory outside its log, so its paths are still relative.
    const cwd = entry.log?.facts?.details?.cwd;
    if (!cwd) return { entry, written };
    const edits = written.edits.map((edit) => ({ ...edit, path: pathFrom(cwd, edit.path) }));
    return { entry, written: { ...written, edits } };
  });
}

function bestFirst(a: Credit, b: Credit): number {
  return b.lines - a.lines || b.act.time - a.act.time ||
    compare(a.author.entry.id, b.author.entry.id);
}
