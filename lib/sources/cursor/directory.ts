/**
 * No record names a session's directory. Its project's folder is named for it, with a dash for
 * each run of other characters than letters and digits. That cannot be decoded, but a path in a
 * call can be checked against it.
 */
import { asFields, asText } from "../../base/json.ts";
import { isWindowsPath } from "../../base/logged_path.ts";
import type { ToolUse } from "../../events/content.ts";

const PATH_FIELDS = ["working_directory", "target_directory", "path", "file_path", "target_file"];
const PATH_IN_PATCH = /^\*\*\* \w+ File: (.+)/m;

/**
 * For each path in these calls, the folders above it that `project` could be named for. A name with
 * no Latin letter or digit leaves no trace, so there may be several.
 */
export function foldersThatFit(calls: readonly ToolUse[], project: string): string[][] {
  const paths = calls.flatMap(pathsOf).filter((path) => path[0] === "/" || isWindowsPath(path));
  return paths.map((path) =>
    [...path.matchAll(/[\\/]|$/g)]
      .map(({ index }) => path.slice(0, index))
      .filter((folder) => !/[\\/]\.{0,2}$/.test(folder) && isNamedFor(project, folder))
  );
}

function pathsOf({ input }: ToolUse): string[] {
  if (typeof input === "string") return PATH_IN_PATCH.exec(input)?.slice(1) ?? [];
  return PATH_FIELDS.map((name) => asText(asFields(input)[name]));
}

function isNamedFor(project: string, folder: string): boolean {
  const name = folder.replace(/[^A-Za-z0-9]+/g, "-").replace(/^-|-$/g, "");
  return isWindowsPath(folder) ? name.toLowerCase() === project.toLowerCase() : name === project;
}
