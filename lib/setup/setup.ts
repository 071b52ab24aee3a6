/** Connects other programs to logbook, by steps to follow or by changing their settings. */
import { commandLine } from "../base/command_line.ts";
import { InputError } from "../base/errors.ts";
import { homeFolder, homeOf, isWithin } from "../base/host.ts";
import { quote } from "../base/text.ts";
import { fs, os } from "../platform/mod.ts";
import type { Store } from "../store/store.ts";
import { changeCrontab, cronSteps } from "./cron.ts";
import { adding, removing } from "./edits.ts";
import { changeFile, type Edit, readSettings, withLockFolder } from "./files.ts";
import { SETTINGS_FILES } from "./tools.ts";
import type { SettingsFile, SetupChange, SetupOptions, SetupStep, SetupTool } from "./types.ts";

export function setupSteps(store: Store, tool: SetupTool, given: SetupOptions): SetupStep[] {
  const options = withDefaults(given);
  if (tool === "cron") return cronSteps(store, options);
  const home = options.system === "windows" ? undefined : homeOf(store.env);
  return filesOf(store, tool, options).map(inUse).map((file) => {
    const path = home && isWithin(home, file.path) ? `~${file.path.slice(home.length)}` : file.path;
    const text = adding(file, options.command)("").text!.trimEnd();
    return { where: `${verbFor(file)} ${path}`, text };
  });
}

export async function writeSetup(
  store: Store,
  tool: SetupTool,
  given: SetupOptions,
): Promise<SetupChange[]> {
  const options = withDefaults(given);
  if (tool === "cron") return [await changeCrontab(store, options, true)];
  const files = filesOf(store, tool, options).map(inUse);
  const changes = await changeAll(store, files, (file) => adding(file, options.command));
  for (const [at, { note }] of files.entries()) {
    if (note && changes[at].action !== "unchanged") changes[at].notes.push(note);
  }
  return changes;
}

export async function removeSetup(
  store: Store,
  tool: SetupTool,
  given: SetupOptions,
): Promise<SetupChange[]> {
  const options = withDefaults(given);
  if (tool === "cron") return [await changeCrontab(store, options, false)];
  const files = filesOf(store, tool, options)
    .flatMap((file) => inUse(file) === file ? [file] : [file, inUse(file)]);
  return await changeAll(store, files, (file) => removing(file, options.command));
}

async function changeAll(
  { disk }: Store,
  files: SettingsFile[],
  editOf: (file: SettingsFile) => Edit,
): Promise<SetupChange[]> {
  // A trial, so that a file that has to be refused is found before any is changed.
  for (const file of files) editOf(file)(readSettings(file.path));
  const changes: SetupChange[] = [];
  for (const file of files) {
    const change = (): Promise<SetupChange> => changeFile(disk, file.path, editOf(file));
    const isShared = file.hasLockFolder && fs.exists(file.path);
    changes.push(await (isShared ? withLockFolder(disk, file.path, change) : change()));
  }
  return changes;
}

function withDefaults(
  { command = ["logbook"], system = os.name }: SetupOptions,
): Required<SetupOptions> {
  if (command.length === 0) throw new InputError("Cannot set up: the command has no words");
  return { command, system };
}

function filesOf(
  store: Store,
  tool: keyof typeof SETTINGS_FILES,
  { command, system }: Required<SetupOptions>,
): SettingsFile[] {
  if (!Object.hasOwn(SETTINGS_FILES, tool)) {
    const known = Object.keys(SETTINGS_FILES).join(", ");
    throw new InputError(`Cannot set up ${quote(tool)}: choose one of ${known} or cron`);
  }
  // Clients pass on little of the user's environment, so every command names the store.
  const words = (...args: string[]): string[] => [...command, ...args, "--dir", store.dir];
  // On Windows a hook may go to Git Bash, which takes a backslash for an escape.
  const slashed = (word: string): string =>
    system === "windows" ? word.replaceAll("\\", "/") : word;
  return SETTINGS_FILES[tool]({
    words,
    line: (...args) => commandLine(words(...args).map(slashed), system),
    server: { command: command[0], args: words("mcp").slice(1) },
    folder(variable, ...path) {
      const [folder] = homeFolder(store, variable, ...path);
      if (folder) return folder;
      const cause = `HOME is not set, so set it or ${variable}`;
      throw new InputError(`Cannot find the settings of ${tool}: ${cause}`, { code: "no_home" });
    },
  });
}

/** The file under the name that the tool reads it by. */
function inUse(file: SettingsFile): SettingsFile {
  return file.otherPath && fs.exists(file.otherPath) ? { ...file, path: file.otherPath } : file;
}

function verbFor(file: SettingsFile): string {
  if ("text" in file) return "Save as";
  return file.path.endsWith(".toml") ? "Add to" : "Merge into";
}
