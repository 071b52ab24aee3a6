/** Tries the entries that set-up wrote for this store, and finds those that it would add. */
import { isAbsolute } from "@std/path";
import type { Warning } from "../../base/disk/folders.ts";
import { causeOf, LogbookError } from "../../base/errors.ts";
import { type Env, homeOf } from "../../base/host.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { withoutShim } from "../../base/platform/npm_shim.ts";
import { runProgram } from "../../base/platform/run_program.ts";
import { clip, fromBytes, quote, shellWord } from "../../base/text.ts";
import { TOOLS_WITH_SETTINGS } from "../../sources/mod.ts";
import type { SettingsFile } from "../../sources/settings.ts";
import type { Store } from "../../store/store.ts";
import { atHome, existing, leftOut, rootsOf, rootsOfJob } from "./cron_sources.ts";
import { type Job, jobsIn, listsAllKinds, readCrontab } from "./crontab.ts";
import { withDocument } from "./edits.ts";
import { callInExtension } from "./extension.ts";
import { settingsText } from "./files.ts";
import { commandInShell } from "./lasting_command.ts";
import { namesStore, type OwnCall, usesStore, valuesOf } from "./own_command.ts";
import { ownEntries } from "./own_entries.ts";
import { additionsTo, filesOf, inUse, targetOf } from "./setup.ts";
import type { SetupTool, Target } from "./types.ts";

const TIMEOUT_MS = 10_000;

/** Entries of one file, or one job, that start logbook in the same way. */
interface Trial {
  place: Pick<Warning, "path" | "line">;
  names: string[];
  program: string[];
  env: Env;
  advice: string;
}

/** Names each entry that cannot start logbook or is out of date, and each source that cron omits. */
export async function checkSetup(store: Store): Promise<Warning[]> {
  if (!homeOf(store.env) || !store.readsLocal || store.scope) return [];
  const target = targetOf(store, {});
  const jobs = await jobsOf(target);
  const problems = await tryEntries(TOOLS_WITH_SETTINGS, target, jobs);
  for (const tool of TOOLS_WITH_SETTINGS) problems.push(...await outdatedIn(tool, target));
  return [...problems, ...sourcesLeftOut(jobs, store)];
}

/** Names each entry of these tools, and each of these jobs, that cannot start logbook. */
export async function tryEntries(
  tools: readonly SetupTool[],
  target: Target,
  jobs: readonly Job[] = [],
): Promise<Warning[]> {
  const trials: Trial[] = [];
  for (const tool of tools) {
    for (const file of await filesOf(tool, target)) trials.push(...trialsIn(file, tool, target));
  }
  trials.push(...jobs.map((job) => trialOf(job, target.store)));
  const alike = Map.groupBy(trials, ({ program, env }) => JSON.stringify([program, env.PATH]));
  const warnings = await Promise.all([...alike.values()].map(async (group) => {
    const fault = await faultOf(group[0]);
    return !fault ? [] : group.map(({ place, names, advice }): Warning => ({
      ...place,
      message: `${names.join(", ")} cannot run: ${fault}; ${advice}`,
    }));
  }));
  return warnings.flat();
}

/** The files that writing again would add to, if the tool is set up for this store. */
async function outdatedIn(tool: SetupTool, target: Target): Promise<Warning[]> {
  const calls = (await filesOf(tool, target)).flatMap((file) => callsIn(file, target));
  if (!calls.some(({ call }) => namesStore(call) && usesStore(call, target))) return [];
  try {
    const { files, editOf } = await additionsTo(tool, target);
    return files.flatMap((file) => {
      const { added } = editOf(file)(settingsText(file.path));
      if (added.length === 0) return [];
      const advice = `run ${setupCommand(tool, target.store)}`;
      return {
        path: file.path,
        message: `the set-up is out of date (${added.join(", ")}); ${advice}`,
      };
    });
  } catch (error) {
    if (!(error instanceof LogbookError)) throw error;
    return []; // The tool itself reports settings that it cannot read.
  }
}

async function jobsOf(target: Target): Promise<Job[]> {
  if (target.system === "windows") return [];
  // Who has no crontab, or may not use it, has no job in it.
  const text = await readCrontab(target.store).catch(() => "");
  return jobsIn(text.split("\n"), target).filter(({ isOn, usesStore }) => isOn && usesStore);
}

function trialOf({ call, env, index, isOurs }: Job, store: Store): Trial {
  return {
    place: { path: "crontab", line: index + 1 },
    names: [`the ${call.name} job`],
    program: programOf(call),
    env: { ...store.env, PATH: env.PATH },
    advice: isOurs
      ? `run ${setupCommand("cron", store)}`
      : "give it the path that `logbook setup cron` prints, with `crontab -e`",
  };
}

function trialsIn(file: SettingsFile, tool: SetupTool, target: Target): Trial[] {
  const { store } = target;
  const calls = callsIn(file, target).filter(({ call }) => usesStore(call, target));
  return [...Map.groupBy(calls, ({ call }) => `${programOf(call)}`).values()].map((group) => ({
    place: { path: group[0].path },
    names: [...new Set(group.map(({ name }) => name))],
    program: programOf(group[0].call),
    env: store.env,
    advice: `run ${setupCommand(tool, store)}`,
  }));
}

function callsIn(
  given: SettingsFile,
  target: Target,
): { path: string; name: string; call: OwnCall }[] {
  try {
    const file = inUse(given);
    const { path } = file;
    const text = settingsText(path);
    if (!text?.includes("logbook")) return [];
    if ("text" in file) {
      const call = callInExtension(file, text, target);
      return call ? [{ path, name: "the extension", call }] : [];
    }
    const own = withDocument(
      path,
      text,
      (document) => file.entries.flatMap((entry) => ownEntries(document, entry, target)),
    );
    return own.map(({ key, call }) => ({ path, name: key.slice(0, 2).join("."), call }));
  } catch {
    return []; // The tool itself reports settings that it cannot read.
  }
}

function programOf({ program }: OwnCall): string[] {
  return program.map(({ value }) => value);
}

/** Asks a program for its version, which reads no store and changes nothing. */
async function faultOf({ program, env }: Trial): Promise<string | undefined> {
  const paths = commandInShell(program) ?? program;
  // Only the tool or its shell knows what such a variable holds.
  if (paths.some((word) => /^\$|\$\{|^%\w+%/.test(word))) return undefined;
  let cause: string;
  try {
    const options = { ...atHome(env), env: env as Record<string, string>, timeoutMs: TIMEOUT_MS };
    const command = withoutShim([...program, "--version"], options);
    const { code, output, errors } = await runProgram(...command, options);
    if (code === 0 && /^logbook \d/.test(fromBytes(output))) return undefined;
    const said = errors.split("\n").find((line) => /error/i.test(line)) ?? errors;
    cause = code === 0
      ? "it does not answer as logbook"
      : `it ends with code ${code}${said && ` (${clip(causeOf(said), 200)})`}`;
  } catch (error) {
    const isNotFound = os.codeOf(error) === "ENOENT" && !isAbsolute(program[0]);
    cause = isNotFound ? `it is not on the PATH ${env.PATH ?? ""}` : causeOf(error);
  }
  const gone = paths.find((word) => isAbsolute(word) && !fs.exists(word));
  return gone ? `${gone} is gone` : `${quote(paths[0])} does not start logbook, as ${cause}`;
}

/** Only where set-up has been used: else a job for some sources is all that the person wants. */
function sourcesLeftOut(jobs: readonly Job[], store: Store): Warning[] {
  const archives = jobs.filter(({ call }) => call.name === "archive");
  const job = archives.find(({ isOurs }) => isOurs) ?? archives[0];
  if (!job || !jobs.some(({ isOurs }) => isOurs)) return [];
  const roots = leftOut(existing(rootsOf(atHome(store.env))), archives.flatMap(rootsOfJob));
  const hasOwnList = valuesOf(job.call, "--from").length > 0 && !listsAllKinds(job);
  const write = `run ${setupCommand("cron", store)}`;
  return roots.map(({ kind, path }) => ({
    path: "crontab",
    line: job.index + 1,
    message: `the archive job leaves out ${kind} in ${path}; ` +
      (hasOwnList ? `take its --from flags out with \`crontab -e\`, then ${write}` : write),
  }));
}

function setupCommand(tool: SetupTool, store: Store): string {
  return `\`logbook setup ${tool} --write --dir ${shellWord(store.dir)}\``;
}
