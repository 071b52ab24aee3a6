import { join } from "@std/path";
import { pluginFile } from "../plugin_file.ts";
import type { SettingsFile, SetupContext } from "../settings.ts";
import { PLUGIN } from "./plugin.ts";

export function settings({ folder, words }: SetupContext): SettingsFile[] {
  const home = join(folder("XDG_CONFIG_HOME", ".config"), "opencode");
  const value = { type: "local", command: words("mcp") };
  return [{
    path: join(home, "opencode.json"),
    otherPath: join(home, "opencode.jsonc"),
    entries: [{ kind: "server", key: ["mcp", "logbook"], value }],
  }, {
    path: join(home, "plugins", "logbook.js"),
    ...pluginFile("opencode", words("hook"), PLUGIN),
  }];
}
