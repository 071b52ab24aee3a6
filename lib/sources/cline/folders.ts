/** Tells by their names what the files in each session's folder are. */
import { join } from "@std/path";
import {
  filesUnder,
  type Item,
  pathNamed,
  subfoldersOf,
  type Warn,
} from "../../base/disk/folders.ts";

export interface SessionFolder {
  id: string;
  path: string;
  manifest?: string;
  compaction?: string;
  messages?: string;
  /** Each is named for its agent, and a teammate's also for its task. */
  subagents: { id: string; path: string }[];
  /** All of the above. */
  files: Item[];
}

const MESSAGES = ".messages.json";

export function foldersIn(root: string, warn: Warn): SessionFolder[] {
  const folders = subfoldersOf(join(root, "sessions"), warn);
  return folders.map(({ name: id, path }) => {
    const ownNames = [`${id}.json`, `${id}.compaction.json`, id + MESSAGES];
    const files = filesUnder(path, 0, warn)
      .filter(({ name }) => ownNames.includes(name) || name.endsWith(MESSAGES));
    const [manifest, compaction, messages] = ownNames.map((name) => pathNamed(files, name));
    const subagents = files.filter(({ name }) => !ownNames.includes(name))
      .map(({ name, path }) => ({ id: name.slice(0, -MESSAGES.length), path }));
    return { id, path, manifest, compaction, messages, subagents, files };
  });
}
