/** Where Qwen Code keeps its logs. */
import { join, resolve } from "@std/path";
import { isReachable } from "../../base/disk/folders.ts";
import { expandTilde, homeFolder, type Host, upward } from "../../base/host.ts";
import { asFields, asText } from "../../base/json.ts";
import { settingsIn } from "../settings.ts";

/** The setting that moves them may be the user's or a project's, and relative to each project. */
export function roots(host: Host): string[] {
  if (host.env.QWEN_RUNTIME_DIR) return homeFolder(host, "QWEN_RUNTIME_DIR");
  const homes = homeFolder(host, "QWEN_HOME", ".qwen");
  const ofUser = homes[0] && outputSetting(host, homes[0]);
  const moved = [...upward(host.cwd)].flatMap((project) => {
    const setting = outputSetting(host, join(project, ".qwen")) || ofUser;
    return setting ? resolve(project, setting) : [];
  });
  return [...new Set([...moved.filter(isReachable), ...homes])];
}

function outputSetting({ env }: Host, folder: string): string {
  const path = asText(asFields(settingsIn(folder).advanced).runtimeOutputDir);
  return expandTilde(env, path.replace(/\$\{?(\w+)\}?/g, (text, name) => env[name] ?? text));
}
