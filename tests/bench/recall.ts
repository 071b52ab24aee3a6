/** How often `recall` finds the session that was meant, and how long it takes. */
import { assertEquals } from "@std/assert";
import { walkSync } from "@std/fs";
import { join, resolve } from "@std/path";
import { openLogbook } from "../../lib/mod.ts";
import { busyHome, grow, type Home, usageOf } from "./home.ts";
import { type Contender, race, runToEnd } from "./measure.ts";
import { options } from "./options.ts";
import { limitRow, logbook, row, scratch, wipe } from "./program.ts";

const QUERIES = new URL("recall_queries.tsv", import.meta.url);
const COMMON_WORDS = "why the test failed with an error";
const TARGET_SHARE = 0.9;

export const benches: Record<string, () => Promise<void>> = {
  async recall() {
    if (options.logs) await quality(resolve(options.logs));
    await speed(await busyHome());
  },
};

/** Asks the queries whose session is in the home, among the logs of every tool there. */
async function quality(home: string): Promise<void> {
  const dir = join(scratch, "quality");
  Deno.mkdirSync(dir);
  // Nothing in a `home` origin is ever changed, so it needs no copy.
  Deno.writeTextFileSync(join(dir, "config.json"), JSON.stringify({ origins: { logs: { home } } }));
  const book = openLogbook({ dir, cwd: dir, env: { HOME: dir }, onWarning() {} });
  const ids = new Set((await book.list()).map(({ id }) => id));
  const queries = Deno.readTextFileSync(QUERIES).split("\n").filter((line) => /^[^#]/.test(line))
    .map((line) => line.split("\t"))
    .map(([set, kind, _repository, session, words]) => ({ set, kind, session, words }))
    .filter(({ session }) => ids.has(session));
  if (queries.length === 0) console.log("No session of recall_queries.tsv is in these logs.");
  for (const [group, asked] of Map.groupBy(queries, ({ set, kind }) => `${kind}, set "${set}"`)) {
    const places: number[] = [];
    for (const { words, session } of asked) {
      const hits = await book.recall(words, { limit: 5 });
      places.push(hits.findIndex((hit) => hit.session === session));
    }
    const found = places.filter((place) => place >= 0).length;
    const first = places.filter((place) => place === 0).length;
    limitRow(
      `\`recall\` among ${ids.size} sessions, model-written queries: ${group}`,
      `${found} of ${asked.length} in the first five, ${first} first`,
      `${100 * TARGET_SHARE}%`,
      found >= TARGET_SHARE * asked.length,
    );
  }
  wipe(dir);
}

async function speed(home: Home): Promise<void> {
  const before = () => grow(home);
  const recallOf = (words: string, path = home.path): Contender => ({
    command: [...logbook, "recall", words],
    home: path,
    before,
    check: (stdout) => assertEquals(stdout.match(/^ {2}logbook read /gm)?.length, 10),
  });
  const usage = { ...usageOf(home.path, home.tokens), before };
  const logs = [...walkSync(join(home.path, ".claude"), { exts: [".jsonl"] })]
    .map(({ path }) => path).sort();

  const tenth = join(home.path, "tenth");
  Deno.mkdirSync(tenth);
  // A link grows with its log.
  const few = new Set([home.atWork[0].log, ...logs.filter((_, at) => at % 10 === 0)]);
  for (const log of few) {
    const link = log.replace(home.path, tenth);
    Deno.mkdirSync(join(link, ".."), { recursive: true });
    Deno.linkSync(log, link);
  }
  const [all, misspelled, small, next] = await race(
    9,
    recallOf(COMMON_WORDS),
    recallOf(COMMON_WORDS.replace("failed", "falied")),
    recallOf(COMMON_WORDS, tenth),
    usage,
  );
  row(`Next \`recall\`, ${home.label}`, all, "a next `usage`", next, { cpu: 1.3 });
  row("The same, with a misspelled word", misspelled, "a next `usage`", next, { cpu: 1.3 });
  row(`Next \`recall\`, ${home.label}`, all, "on a tenth of the logs", small, { cpu: 5 });

  await runToEnd({ command: [...logbook, "archive"], home: home.path });
  for (const log of logs) if (log !== home.atWork[0].log) Deno.removeSync(log);
  const [archived, nextArchived] = await race(9, recallOf(COMMON_WORDS), usage);
  const work = `Next \`recall\`, all but one log only in the archive, ${home.label}`;
  row(work, archived, "a next `usage`", nextArchived, { cpu: 1.3 });
}
