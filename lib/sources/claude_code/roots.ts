/** Where Claude Code keeps its logs, on its own and inside Claude Desktop. */
import { join, resolve } from "@std/path";
import { subfoldersOf } from "../../base/disk/folders.ts";
import { homeFolder, homeOf, type Host } from "../../base/host.ts";

/** Desktop's tasks are under an organisation and an account, and some in one more folder. */
const TASK_DEPTH = 3;

export function roots(host: Host): string[] {
  const own = homeFolder(host, "CLAUDE_CONFIG_DIR", ".claude");
  const home = homeOf(host.env);
  if (!home) return own;
  const older = host.env.CLAUDE_CONFIG_DIR ? [] : [join(home, ".config/claude")];
  const desktop = [...dataFolders(host, resolve(host.cwd, home))].flatMap((folder) =>
    taskRoots(join(folder, "Claude", "local-agent-mode-sessions"), TASK_DEPTH)
  );
  return [...own, ...older, ...desktop];
}

/** Those of every system, since a home may be a copy from another machine. */
function dataFolders(host: Host, home: string): Set<string> {
  const fromWindowsStore = homeFolder(host, "LOCALAPPDATA", "AppData", "Local")
    .flatMap((local) => subfoldersOf(join(local, "Packages"), () => {}))
    .filter(({ name }) => /(^|\.)Claude_/.test(name))
    .map(({ path }) => join(path, "LocalCache", "Roaming"));
  return new Set([
    join(home, "Library", "Application Support"),
    join(home, ".config"),
    ...homeFolder(host, "XDG_CONFIG_HOME", ".config"),
    ...homeFolder(host, "APPDATA", "AppData", "Roaming"),
    ...fromWindowsStore,
  ]);
}

/** Each task has a root of its own, beside files of the user's that are not to be walked. */
function taskRoots(folder: string, depth: number): string[] {
  return subfoldersOf(folder, () => {}).flatMap(({ name, path }) => {
    if (name.startsWith("local_")) return join(path, ".claude");
    return depth > 0 ? taskRoots(path, depth - 1) : [];
  });
}
