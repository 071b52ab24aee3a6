/** `LogbookSaver` beside LangGraph's SQLite saver, on the Node that is on the `PATH`. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import config from "../../deno.json" with { type: "json" };
import { bareEnv, ROOT } from "../support/program.ts";
import { decode, filesIn } from "../support/scratch.ts";
import { median } from "./measure.ts";
import { scratch } from "./program.ts";
import { once, run } from "./setup.ts";

const TURNS = 200;
const RESTARTS = 5;
const SAVERS = ["logbook", "logbook-nosync", "sqlite", "sqlite-sync"];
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

  console.log("| Saver | MB | Mean turn | Turns 1 to 20 | Last 20 | New process | synchronous |");
  for (const saver of SAVERS) {
    const dir = join(scratch, saver);
    Deno.mkdirSync(dir);
    let total = 0;
    const add = async (turns: number): Promise<{ times: number[]; synchronous?: number }> => {
      const args = [program, saver, dir, `${turns}`];
      const options = { args, cwd: scratch, clearEnv: true, env: bareEnv(scratch) };
      const { stdout } = await new Deno.Command("node", { ...options, stderr: "inherit" }).output();
      const result = JSON.parse(decode(stdout));
      assertEquals(result.messages, 4 * (total += turns));
      return result;
    };
    const { times, synchronous = "" } = await add(TURNS);
    const bytes = filesIn(dir).reduce((sum, path) => sum + Deno.statSync(path).size, 0);
    const firsts: number[] = [];
    while (firsts.length < RESTARTS) firsts.push(...(await add(1)).times);
    const mean = times.reduce((sum, time) => sum + time) / TURNS;
    const figures = [
      bytes / 1e6,
      mean,
      ...[times.slice(0, 20), times.slice(-20), firsts].map(median),
    ];
    console.log(`| ${[saver, ...figures.map((one) => one.toFixed(1)), synchronous].join(" | ")} |`);
  }
}

export const benches = { langgraph };
