/** Runs git. A log can name any folder, so git must run no program named there. */
import type { Env } from "../../base/host.ts";
import { fs } from "../../base/platform/mod.ts";
import { runProgram } from "../../base/platform/run_program.ts";
import { fromBytes } from "../../base/text.ts";

/** Runs git in a folder with some settings overridden. Gives its output, or nothing if it fails. */
export type Git = (
  folder: string,
  args: readonly string[],
  overrides?: ReadonlyMap<string, string>,
) => Promise<string | undefined>;

// In a git hook, variables such as GIT_DIR would point every run at one repository.
// GIT_CONFIG would hide a repository's filters from `git config`, and not from `git status`.
const DROPPED_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|CONFIG)$/;
const VARIABLES = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  // A partial clone fetches what it lacks, through programs that it names.
  GIT_NO_LAZY_FETCH: "1",
  // The same for older git. An empty list would allow a remote helper whose name is empty.
  GIT_ALLOW_PROTOCOL: "no_protocol",
};

/** All the runs of the result share one deadline, `allowedMs` from now. */
export function safeGit(given: Env, allowedMs: number): Git {
  const deadline = performance.now() + allowedMs;
  const kept = Object.entries(given).filter((pair): pair is [string, string] =>
    pair[1] !== undefined && !DROPPED_VARIABLES.test(pair[0])
  );
  return async (folder, args, overrides = new Map()) => {
    const timeoutMs = deadline - performance.now();
    if (timeoutMs <= 0 || !folder || !fs.exists(folder)) return undefined;
    const env: Record<string, string> = { ...Object.fromEntries(kept), ...VARIABLES };
    const options = ["-c", "core.fsmonitor=", "-C", folder, "-c", "core.hooksPath=/dev/null"];
    for (const [index, [key, value]] of [...overrides].entries()) {
      // `-c` would cut a key at an "=" in the filter's name.
      options.push(`--config-env=${key}=LOGBOOK_GIT_VALUE_${index}`);
      env[`LOGBOOK_GIT_VALUE_${index}`] = value;
    }
    const result = await runProgram("git", [...options, "--no-pager", ...args], {
      env,
      stderr: "null",
      timeoutMs,
    }).catch(() => undefined);
    return result?.code === 0 ? fromBytes(result.output) : undefined;
  };
}
