/** How to start logbook, and the bare environment to start it in. */
import { fromFileUrl, join } from "@std/path";
import { PERMISSIONS } from "../../scripts/permissions.ts";

export const ROOT = fromFileUrl(new URL("../..", import.meta.url));

const info = new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync();
const { denoDir } = JSON.parse(new TextDecoder().decode(info.stdout));

/** The words that run a script with this project's imports. */
export function denoRun(script: string, permissions = ["-A"]): string[] {
  const config = join(ROOT, "deno.json");
  return [Deno.execPath(), "run", ...permissions, "--quiet", "--config", config, script];
}

/** The words that run a line of JavaScript: a small program that every system has. */
export function denoEval(code: string): string[] {
  return [Deno.execPath(), "eval", "--no-config", code];
}

/** `$LOGBOOK_BINARY` if that is set, else the source with a release's permissions. */
export const PROGRAM = Deno.env.has("LOGBOOK_BINARY")
  ? [Deno.env.get("LOGBOOK_BINARY")!]
  : denoRun(join(ROOT, "main.ts"), PERMISSIONS);

/** Nothing of the real user's but the way to find programs and packages. */
export function bareEnv(home: string): Record<string, string> {
  const kept = ["PATH", "PATHEXT", "SystemRoot", "NPM_CONFIG_REGISTRY"].filter((name) =>
    Deno.env.has(name)
  );
  return {
    ...Object.fromEntries(kept.map((name) => [name, Deno.env.get(name)!])),
    HOME: home,
    TZ: "UTC",
    DENO_DIR: denoDir,
    DENO_NO_UPDATE_CHECK: "1",
  };
}
