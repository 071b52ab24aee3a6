import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import type { Log } from "../source.ts";
import { claudeCode } from "./mod.ts";

const { roots, folders, discover, belongings } = claudeCode;

const uuids: FileSource<null> = {
  kind: "claude-code uuids",
  roots,
  folders,
  discover,
  belongings,
  decode({ uuid }, _, emit) {
    if (typeof uuid === "string") emit({ type: "activity", time: "", key: uuid });
  },
};

/** A file of Claude Code's records, read as nothing but a key for each `uuid`. */
export function uuidsIn(path: string): Log {
  return new FileLog(uuids, { id: path, lines: [path], begin: () => ({ state: null }) });
}
