/** `LogbookSaver` beside LangGraph's SQLite saver, on the Node that is on the `PATH`. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import config from "../../deno.json" with { type: "json" };
import { bareEnv, ROOT } from "../support/program.ts";
import { decode, filesIn } from "../support/scratch.ts";
import { median } from "./measure.ts";
import { scratch, wipe } from "./program.ts";
import { once, run } from "./setup.ts";

const TURNS = 200;
const ROUNDS = 3;
const RESTARTS = 3;
const SAVERS = ["logbook", "sqlite", "sqlite-sync"];
const PACKAGES = [
  config.imports["@langchain/core"].slice("npm:".length),
  config.imports["@langchain/langgraph"].slice("npm:".length),
  "@langchain/langgraph-checkpoint-sqlite@1.0.4",
];

async function langgraph(): Promise<void> {
  const app = await once(
    "langgraph",
    (path) => run(["npm", "install", "--prefix", path, ...PACKAGES]),
  );
  await run([Deno.execPath(), "task", "pack"], ROOT);
  await run([
    "npm",
    "install",
    "--prefix",
    app,
    "--ignore-scripts",
    join(ROOT, "dist/logbook.tgz"),
  ]);
  const program = join(app, "langgraph.mjs");
  Deno.copyFileSync(join(ROOT, "tests/bench/programs/langgraph.mjs"), program);

  const rows = new Map(SAVERS.map((saver) => [saver, [] as number[][]]));
  const firsts = new Map(SAVERS.map((saver) => [saver, [] as number[]]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const saver of SAVERS) {
      const dir = join(scratch, saver);
      wipe(dir);
      Deno.mkdirSync(dir);
      const times = await addTurns(program, saver, 0, TURNS);
      const bytes = filesIn(dir).reduce((sum, path) => sum + Deno.statSync(path).size, 0);
      const mean = times.reduce((sum, time) => sum + time) / TURNS;
      rows.get(saver)!.push([
        bytes / 1e6,
        mean,
        median(times.slice(0, 20)),
        median(times.slice(-20)),
      ]);
    }
    for (let turn = TURNS; turn < TURNS + RESTARTS; turn++) {
      for (const saver of SAVERS) {
        firsts.get(saver)!.push(...await addTurns(program, saver, turn, 1));
      }
    }
  }
  console.log("| Saver | MB | Mean turn | First 20 | Last 20 | New process |");
  for (const [saver, rounds] of rows) {
    const figures = [...rounds[0].map((_, at) => rounds.map((row) => row[at])), firsts.get(saver)!];
    console.log(`| ${[saver, ...figures.map((all) => median(all).toFixed(1))].join(" | ")} |`);
  }
}

/** Gives the wall time of each turn, in a process of its own. */
async function addTurns(
  program: string,
  saver: string,
  before: number,
  turns: number,
): Promise<number[]> {
  const args = [program, saver, join(scratch, saver), `${turns}`];
  const options = { args, cwd: scratch, clearEnv: true, env: bareEnv(scratch) };
  const { stdout } = await new Deno.Command("node", { ...options, stderr: "inherit" }).output();
  const { times, messages } = JSON.parse(decode(stdout));
  assertEquals(messages, 4 * (before + turns));
  return times;
}

export const benches = { langgraph };
