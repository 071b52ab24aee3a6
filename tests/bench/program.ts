/** The program under test, and the rows that are printed about it. */
import { existsSync } from "@std/fs";
import { basename, join } from "@std/path";
import { compile } from "../../scripts/compile.ts";
import { MANIFEST } from "../../scripts/pack/manifest.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { describe, type Sample } from "./measure.ts";
import { options } from "./options.ts";
import { run, WORK } from "./setup.ts";

const NPM_PROJECT = join(WORK, "npm");
// The one on the PATH, since conda's has no snapshot, and so is slow even on an empty program.
const NODE = options.npm
  ? new TextDecoder().decode(
    new Deno.Command("node", { args: ["-p", "process.execPath"] }).outputSync().stdout,
  ).trim()
  : "";

Deno.mkdirSync(WORK, { recursive: true });
export const scratch = join(WORK, "scratch");
export const logbook = await builtLogbook();

async function builtLogbook(): Promise<string[]> {
  if (options.npm) return await installedPackage();
  if (options.source) return denoRun(join(ROOT, "main.ts"));
  return [Deno.env.get("LOGBOOK_BINARY") ?? await compiled("main.ts")];
}

async function installedPackage(): Promise<string[]> {
  await run([Deno.execPath(), "task", "pack"], ROOT);
  wipe(NPM_PROJECT);
  const tarball = join(ROOT, "dist/logbook.tgz");
  await run(["npm", "install", "--prefix", NPM_PROJECT, "--ignore-scripts", tarball]);
  return [NODE, join(NPM_PROJECT, "node_modules/.bin/logbook")];
}

async function compiled(entry: string): Promise<string> {
  const output = join(WORK, `bin-${basename(entry, ".ts")}`);
  await compile(entry, output, true);
  return output;
}

/** The command for a file of `programs`, which then runs in the same way as logbook. */
export async function built(name: string): Promise<string[]> {
  const entry = join(ROOT, "tests/bench/programs", name);
  if (options.source) return denoRun(entry);
  if (!options.npm) return [await compiled(entry)];

  const code = Deno.readTextFileSync(entry)
    .replace("../../../lib/mod.ts", MANIFEST.name)
    .replace("./workload.mjs", import.meta.resolve("./programs/workload.mjs"))
    .replace("Deno.args", "process.argv.slice(2)");
  const script = join(NPM_PROJECT, `${name}.mjs`);
  Deno.writeTextFileSync(script, code);
  return [NODE, script];
}

export function wipe(path: string): void {
  if (existsSync(path)) Deno.removeSync(path, { recursive: true });
}

const LABELS = { cpu: "", wall: "wall ", mib: "memory " };

/** `targets` holds the highest ratio that is allowed, for each measure that has one. */
export function row(
  work: string,
  ours: Sample,
  peer: string,
  theirs: Sample,
  targets: Partial<Sample>,
): void {
  const measures = Object.entries(targets).map(([name, target]) => (
    { label: LABELS[name], ratio: ours[name] / theirs[name], target }
  ));
  const cells = [
    work,
    describe(ours),
    peer,
    describe(theirs),
    measures.map(({ label, ratio }) => label + ratio.toFixed(ratio < 0.2 ? 3 : 2)).join(", "),
    measures.map(({ label, target }) => label + target).join(", "),
    verdict(measures.every(({ ratio, target }) => ratio <= target)),
  ];
  console.log(`| ${cells.join(" | ")} |`);
}

/** A row for work that has no peer. */
export function limitRow(work: string, figures: string, target: string, isMet: boolean): void {
  console.log(`| ${work} | ${figures} | | | | ${target} | ${verdict(isMet)} |`);
}

function verdict(isMet: boolean): string {
  return isMet ? "met" : "**missed**";
}
