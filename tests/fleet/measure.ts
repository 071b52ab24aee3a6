/** Times the recipe in docs/fleet.md on made-up rows: `deno run -A tests/fleet/measure.ts [ROWS]`. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { seeded } from "../support/builders.ts";
import { DAY, jsonLines, Scratch } from "../support/scratch.ts";
import { clickhouse, duckdb, recipe } from "./engines.ts";

const ROWS = Number(Deno.args[0] ?? 10_000_000);
const MACHINES = 200;
const MODELS = ["claude-sonnet-4-5", "claude-opus-4-1", "gpt-5", "gemini-2.5-pro"];
const START = Date.parse("2026-01-01");

const random = seeded(1);
const hex = (parts: number) =>
  Array.from({ length: parts }, () => random(2 ** 28).toString(16).padStart(7, "0")).join("");

function rowsOf(origin: string, count: number) {
  const sessions = Array.from({ length: Math.ceil(count / 100) }, () => hex(5));
  return Array.from({ length: count }, (_, at) => ({
    reply: hex(4),
    time: new Date(START + at / count * 365 * DAY).toISOString(),
    origin,
    source: "claude-code",
    session: sessions[Math.floor(at / 100)],
    repo: `/home/dev/repo-${random(20)}`,
    model: MODELS[random(MODELS.length)],
    input: random(5000),
    output: random(2000),
    cache_read: random(200_000),
    cache_write: random(10_000),
    cost_usd: random(200_000) / 1e6,
    estimated_usd: 0,
  }));
}

async function time(name: string, work: () => Promise<unknown>): Promise<void> {
  const start = performance.now();
  await work();
  console.log(`${name}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
}

await using s = new Scratch();
let [output, bytes] = [0, 0];
for (let machine = 0; machine < MACHINES; machine++) {
  const rows = rowsOf(`machine-${machine}`, ROWS / MACHINES);
  const text = rows.map((row) => jsonLines(row)).join("");
  s.write(join(s.cwd, "rows", `${machine}.jsonl`), text);
  output += rows.reduce((sum, row) => sum + row.output, 0);
  bytes += text.length;
}
console.log(`${ROWS} rows, ${(bytes / 1e9).toFixed(1)} GB`);

for (const start of [duckdb, clickhouse]) {
  const engine = await start(s);
  for (const round of ["first", "second"]) {
    await time(`${start.name}, ${round} load`, engine.load);
    await time(`${start.name}, query`, () => engine.query(recipe("Asking")));
    const [sums] = await engine.query("SELECT count(*) AS n, sum(output) AS tokens FROM replies");
    assertEquals([Number(sums.n), Number(sums.tokens)], [ROWS, output]);
  }
}
