/** Sets up, or takes logbook out of, every tool that is on this machine. */
import { dirname, join } from "@std/path";
import { LogbookError } from "../../base/errors.ts";
import { homeOf } from "../../base/host.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { sourceNamed, TOOLS_WITH_SETTINGS } from "../../sources/mod.ts";
import type { Store } from "../../store/store.ts";
import { tryEntries } from "./check.ts";
import { foldersOnPath } from "./lasting_command.ts";
import { filesOf, removeSetup, targetOf, writeSetup } from "./setup.ts";
import type {
  SetupChange,
  SetupOptions,
  SetupTool,
  Target,
  ToolSetup,
  WriteSetupOptions,
} from "./types.ts";

const PROGRAM_ENDINGS = os.name === "windows" ? [".exe", ".cmd"] : [""];

/** It leaves cron out: jobs that copy logs and delete files are for the person to ask for. */
export async function writeEverySetup(
  store: Store,
  options: WriteSetupOptions,
): Promise<ToolSetup[]> {
  const target = targetOf(store, options);
  const write = (tool: SetupTool): Promise<SetupChange[]> => writeSetup(store, tool, options);
  const results = await eachFound(TOOLS_WITH_SETTINGS, target, write);
  if (options.dryRun) return results;
  const written = results.filter(({ changes }) => changes.length > 0);
  const faults = await tryEntries(written.map(({ tool }) => tool), target);
  for (const { changes, problems } of written) {
    const own = faults.filter(({ path }) => changes.some((change) => change.path === path));
    problems.push(...own.map(({ path, message }) => `${path}: ${message}`));
  }
  return results;
}

export function removeEverySetup(store: Store, options: SetupOptions): Promise<ToolSetup[]> {
  const remove = (tool: SetupTool): Promise<SetupChange[]> => removeSetup(store, tool, options);
  return eachFound([...TOOLS_WITH_SETTINGS, "cron"], targetOf(store, options), remove);
}

async function eachFound(
  tools: readonly SetupTool[],
  target: Target,
  change: (tool: SetupTool) => Promise<SetupChange[]>,
): Promise<ToolSetup[]> {
  const results: ToolSetup[] = [];
  for (const tool of tools) {
    const found = await isFound(tool, target);
    try {
      results.push({ tool, found, changes: found ? await change(tool) : [], problems: [] });
    } catch (error) {
      if (!(error instanceof LogbookError) && !os.codeOf(error)) throw error;
      results.push({ tool, found, changes: [], problems: [(error as Error).message] });
    }
  }
  return results;
}

async function isFound(tool: SetupTool, target: Target): Promise<boolean> {
  const { store, system } = target;
  if (tool === "cron") return system !== "windows" && isOnPath("crontab", store);
  const source = sourceNamed(tool);
  const files = await filesOf(tool, target);
  const places = [...source.roots(store), ...files.flatMap(({ path }) => [path, dirname(path)])];
  return places.some((place) => place !== homeOf(store.env) && fs.exists(place)) ||
    (!!source.program && isOnPath(source.program.name, store));
}

function isOnPath(program: string, { env }: Store): boolean {
  return foldersOnPath(env)
    .some((folder) => PROGRAM_ENDINGS.some((ending) => fs.exists(join(folder, program + ending))));
}
