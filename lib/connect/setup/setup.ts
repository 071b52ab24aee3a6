/** Connects other programs to logbook, by steps to follow or by changing their settings. */
import { InputError } from "../../base/errors.ts";
import { homeFolder, homeOf, isWithin } from "../../base/host.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { quote } from "../../base/text.ts";
import { SOURCES, TOOLS_WITH_SETTINGS } from "../../sources/mod.ts";
import type { SettingsFile } from "../../sources/settings.ts";
import type { Store } from "../../store/store.ts";
import { changeCrontab, cronSteps } from "./cron.ts";
import { type Adding, adding, findingsOf, namesIn, NOTHING_FOUND, removing } from "./edits.ts";
import { changeFile, type Edit, foreseeChange, settingsText, withLockFolder } from "./files.ts";
import { shellLine } from "./own_command.ts";
import type {
  SetupChange,
  SetupOptions,
  SetupStep,
  SetupTool,
  Target,
  WriteSetupOptions,
} from "./types.ts";
import { forgetWritten, readWritten, saveWritten, type Written } from "./written.ts";

export async function setupSteps(
  store: Store,
  tool: SetupTool,
  given: SetupOptions,
): Promise<SetupStep[]> {
  const target = targetOf(store, given);
  if (tool === "cron") return cronSteps(target);
  const home = target.system === "windows" ? undefined : homeOf(store.env);
  return (await filesOf(tool, target)).map(inUse).map((file) => {
    const path = home && isWithin(home, file.path) ? `~${file.path.slice(home.length)}` : file.path;
    const text = adding(file, target, NOTHING_FOUND)("").text!.trimEnd();
    return { where: `${verbFor(file)} ${path}`, text };
  });
}

export async function writeSetup(
  store: Store,
  tool: SetupTool,
  given: WriteSetupOptions,
): Promise<SetupChange[]> {
  const target = targetOf(store, given);
  if (tool === "cron") return [await changeCrontab(target, "write", given)];
  const { files, written, editOf } = await additionsTo(tool, target);
  // Saved first too, or after a write that failed halfway the rest would seem taken out.
  if (!given.dryRun) await saveWritten(store, tool, written);
  const changes = given.dryRun
    ? files.map((file) => foreseeChange(file.path, editOf(file)))
    : await changeAll(store, files, editOf);
  for (const [at, file] of files.entries()) {
    const { path, note } = file;
    if (note && changes[at].action !== "unchanged") changes[at].notes.push(note);
    const names = namesIn(file, target, settingsText(path));
    written[path] = [...new Set([...written[path] ?? [], ...names])];
  }
  if (!given.dryRun) await saveWritten(store, tool, written);
  return changes;
}

/** A tool's files, what set-up has written to each before, and the edit that writing now makes. */
export async function additionsTo(
  tool: SetupTool,
  target: Target,
): Promise<{ files: SettingsFile[]; written: Written; editOf: (file: SettingsFile) => Adding }> {
  const files = (await filesOf(tool, target)).map(inUse);
  const findings = findingsOf(files, target);
  const written = readWritten(target.store, tool);
  for (const file of files) {
    // With nothing of logbook's left in a tool, the person is starting afresh.
    if (!findings.wasSetUp) written[file.path] = [];
    else written[file.path] ??= writtenWithoutRecord(file);
  }
  return { files, written, editOf: (file) => adding(file, target, findings, written[file.path]) };
}

/** What release 0.1 wrote, or a person pasted. Every tool had its server from the start. */
function writtenWithoutRecord(file: SettingsFile): string[] {
  const servers = "text" in file ? [] : file.entries.filter(({ kind }) => kind === "server");
  return [...servers.map(({ key }) => key.join(".")), ...file.firstEntries ?? []];
}

export async function removeSetup(
  store: Store,
  tool: SetupTool,
  given: SetupOptions,
): Promise<SetupChange[]> {
  const target = targetOf(store, given);
  if (tool === "cron") return [await changeCrontab(target, "remove")];
  const files = (await filesOf(tool, target))
    .flatMap((file) =>
      file.otherPath && fs.exists(file.otherPath) ? [file, { ...file, path: file.otherPath }] : file
    );
  const findings = findingsOf(files, target);
  const changes = await changeAll(store, files, (file) => removing(file, target, findings));
  forgetWritten(store, tool);
  return changes;
}

async function changeAll(
  { disk }: Store,
  files: SettingsFile[],
  editOf: (file: SettingsFile) => Edit,
): Promise<SetupChange[]> {
  // A trial, so that a file that has to be refused is found before any is changed.
  for (const file of files) editOf(file)(settingsText(file.path));
  const changes: SetupChange[] = [];
  for (const file of files) {
    const change = (): Promise<SetupChange> => changeFile(disk, file.path, editOf(file));
    const isShared = file.hasLockFolder && fs.exists(file.path);
    changes.push(await (isShared ? withLockFolder(disk, file.path, change) : change()));
  }
  return changes;
}

export function targetOf(
  store: Store,
  { command = ["logbook"], system = os.name }: SetupOptions,
): Target {
  if (command.length === 0) throw new InputError("Cannot set up: the command has no words");
  return { store, command, system };
}

export async function filesOf(
  tool: SetupTool,
  { store, command, system }: Target,
): Promise<SettingsFile[]> {
  const source = SOURCES.find(({ kind }) => kind === tool);
  if (!source?.settings) {
    const known = TOOLS_WITH_SETTINGS.join(", ");
    throw new InputError(`Cannot set up ${quote(tool)}: choose one of ${known} or cron`);
  }
  // Clients pass on little of the user's environment, so every command names the store.
  const words = (...args: string[]): string[] => [...command, ...args, "--dir", store.dir];
  return await source.settings({
    words,
    line: (...args) => shellLine(words(...args), system),
    server: (more, table = "mcpServers") => ({
      kind: "server",
      key: [table, "logbook"],
      value: { command: command[0], args: words("mcp").slice(1), ...more },
    }),
    folder(variable, ...path) {
      const [folder] = homeFolder(store, variable, ...path);
      if (folder) return folder;
      const cause = `HOME is not set, so set it or ${variable}`;
      throw new InputError(`Cannot find the settings of ${tool}: ${cause}`, { code: "no_home" });
    },
  });
}

/** The file under the name that the tool reads it by. If it reads both, the one with the entry. */
export function inUse(file: SettingsFile): SettingsFile {
  const { path, otherPath } = file;
  if (!otherPath || !fs.exists(otherPath)) return file;
  const hasEntry = (path: string): boolean => !!settingsText(path)?.includes('"logbook"');
  return hasEntry(path) && !hasEntry(otherPath) ? file : { ...file, path: otherPath };
}

function verbFor(file: SettingsFile): string {
  if ("text" in file) return "Save as";
  return file.path.endsWith(".toml") ? "Add to" : "Merge into";
}
