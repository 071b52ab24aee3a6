/** Finds a session's directory. Its log has only the SHA-256, but other files have the path. */
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { readDocument, readText } from "../../base/disk/documents.ts";
import { listFolder, pathNamed } from "../../base/disk/folders.ts";
import { asFields } from "../../base/json.ts";
import { toBytes } from "../../base/text.ts";
import { projectsIn } from "./chats.ts";

export const PROJECT_LIST = "projects.json";
export const PROJECT_ROOT = ".project_root";

/** The directories that a root knows, by hash, and by the path of the project's own folder. */
export async function directoriesIn(root: string): Promise<Map<string, string>> {
  const directories = new Map<string, string>();
  for (const project of projectsIn(root, () => {})) {
    const marker = fileIn(project, PROJECT_ROOT);
    const cwd = marker && (await readText(marker).catch(() => "")).trim();
    if (cwd) directories.set(project, cwd);
  }
  const list = fileIn(root, PROJECT_LIST);
  const listed = list ? await readDocument(list).catch(() => undefined) : undefined;
  const known = new Set([...directories.values(), ...Object.keys(asFields(listed?.projects))]);
  for (const cwd of known) directories.set(bytesToHex(sha256(toBytes(cwd))), cwd);
  return directories;
}

function fileIn(folder: string, name: string): string | undefined {
  return pathNamed(listFolder(folder, () => {}), name);
}
