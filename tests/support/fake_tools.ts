/** Small programs in the place of the agents. */
import { DELIMITER, join } from "@std/path";
import { ClaudeLog } from "./builders.ts";
import { IS_WINDOWS, type Scratch } from "./scratch.ts";

const PROGRAMS = ["claude", "codex", "pi", "gemini", "qwen", "copilot", "opencode"];

/**
 * Puts the tools on `PATH`. Each records how it was started, and exits with 7. The returned
 * function gives the latest such record.
 */
export function fakeTools(s: Scratch) {
  const words = join(s.root, "words");
  const variables = join(s.root, "variables");
  const script = `#!/bin/sh
printf '%s\\0' "$(pwd -P)" "\${0##*/}" "$@" > '${words}'
env > '${variables}'
exit 7
`;
  const scriptForWindows = (name: string) => `
const words = [Deno.cwd(), "${name}", ...Deno.args, ""];
Deno.writeTextFileSync(${JSON.stringify(words)}, words.join("\\0"));
const lines = Object.entries(Deno.env.toObject()).map((pair) => pair.join("="));
Deno.writeTextFileSync(${JSON.stringify(variables)}, lines.join("\\n"));
Deno.exit(7);
`;
  for (const name of PROGRAMS) {
    if (IS_WINDOWS) installAsNpmDoes(s, name, scriptForWindows(name));
    else s.write(`bin/${name}`, script, { mode: 0o755 });
  }
  s.env.PATH = join(s.home, "bin") + DELIMITER + s.env.PATH;
  return () => {
    const [cwd, ...command] = Deno.readTextFileSync(words).split("\0").slice(0, -1);
    const pairs = Deno.readTextFileSync(variables).matchAll(/^(\w+)=(.*)$/gm);
    return { cwd, command, env: Object.fromEntries([...pairs].map((pair) => pair.slice(1))) };
  };
}

/** A script, and a `.cmd` file that starts it in the words of those that npm writes on Windows. */
function installAsNpmDoes(s: Scratch, name: string, script: string): void {
  s.write(`bin/scripts/${name}.js`, script);
  const lines = [
    "@ECHO off",
    "SET dp0=%~dp0",
    `SET "_prog=${Deno.execPath()}"`,
    `"%_prog%" run -A "%dp0%\\scripts\\${name}.js" %*`,
  ];
  s.write(`bin/${name}.cmd`, `${lines.join("\r\n")}\r\n`);
}

/** A Claude Code session with one finished turn. */
export function claudeSession(s: Scratch, id: string, cwd = s.cwd): ClaudeLog {
  const log = new ClaudeLog(id, cwd).user("Fix the tax").reply("Done", { stop_reason: "end_turn" });
  s.write(log.path, log.text);
  return log;
}

/** Writes the file by which a Claude Code process says which session it runs. */
export function claim(s: Scratch, sessionId: string, pid: number, more = {}, name = pid): void {
  const state = { pid, sessionId, startedAt: Date.now(), status: "idle", ...more };
  s.write(`.claude/sessions/${name}.json`, JSON.stringify(state));
}
