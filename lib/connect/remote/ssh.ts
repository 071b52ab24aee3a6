/** How the user's `ssh` is started, and what its failures mean. */
import { commandWord } from "../../base/command_line.ts";
import { causeOf, LogbookError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import { os } from "../../base/platform/mod.ts";
import type { ChildProcess } from "../../base/platform/types.ts";
import { clip, oneLine } from "../../base/text.ts";
import type { SshOrigin } from "../../store/config.ts";
import { childEnvironment } from "../environment.ts";

/** What ssh exits with when the fault is its own. */
const SSH_FAILED = 255;
/** What a shell exits with for an unknown command. */
const NOT_FOUND = 127;

/** A failure of the way to a machine, and not of what was asked there. */
export function unreachable({ name }: SshOrigin, cause: string): LogbookError {
  return new LogbookError(`Cannot reach ${name}: ${cause}`, { code: "unreachable", subject: name });
}

/** The command that runs logbook there on this terminal. A shell will read the `words`. */
export function terminalCommand(origin: SshOrigin, words: readonly string[]): string[] {
  return ["ssh", "-t", ...commandArgs(origin, words)];
}

export async function startSsh(origin: SshOrigin, env: Env): Promise<ChildProcess> {
  const settings = [
    "BatchMode=yes",
    `ConnectTimeout=${Math.ceil(origin.timeoutMs / 1000)}`,
    // The ports of a LocalForward are likely to be taken by the user's own login.
    "ClearAllForwardings=yes",
  ].flatMap((setting) => ["-o", setting]);
  // No terminal, compression, and neither the agent nor the display is forwarded.
  const args = ["-T", "-C", "-a", "-x", ...settings, ...commandArgs(origin, ["remote"])];
  // BatchMode does not reach a jump host's ssh, which would ask for a password on the terminal.
  const neverAsk = { SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force" };
  return await spawnSsh(origin, args, { ...env, ...neverAsk }, "piped");
}

export async function spawnSsh(
  origin: SshOrigin,
  args: readonly string[],
  env: Env,
  streams: "piped" | "inherit",
): Promise<ChildProcess> {
  const stdio = { stdin: streams, stdout: streams, stderr: streams };
  try {
    return await os.spawn("ssh", args, { env: childEnvironment(env, {}), ...stdio });
  } catch (error) {
    const isMissing = os.codeOf(error) === "ENOENT";
    const cause = isMissing ? "there is no ssh on PATH, so install OpenSSH" : causeOf(error);
    throw unreachable(origin, cause);
  }
}

function commandArgs({ ssh, command }: SshOrigin, words: readonly string[]): string[] {
  // ssh refuses a command if its configuration has one too.
  return ["-o", "RemoteCommand=none", "--", ssh, [command, ...words].join(" ")];
}

/** Why ssh ended before logbook had said anything, and the way forward. */
export function whyEnded(origin: SshOrigin, code: number, stderr: string): string {
  const { name, command } = origin;
  const login = loginOf(origin);
  const lastLine = oneLine(stderr.trim().split("\n").at(-1)!).trim();
  const said = clip(lastLine.replace(/\.$/, ""), 200);
  if (code === SSH_FAILED) {
    if (/IDENTIFICATION HAS CHANGED/.test(stderr)) {
      return `its host key has changed, so see what ${login} says`;
    }
    if (/Host key verification failed/.test(stderr)) {
      return `its host key is not known, so check and accept it with ${login}`;
    }
    if (/Permission denied \(|Too many authentication failures/.test(stderr)) {
      return `it wants a password or another key, so make ${login} work without asking, ` +
        "with ssh-copy-id or ssh-add";
    }
    return `${said || "ssh failed"}; check it with ${login}`;
  }
  if (/unknown command "remote"/i.test(stderr)) {
    return "its logbook is too old to be asked, so upgrade it there";
  }
  const setting = `origins.${name}.command in config.json`;
  if (code === NOT_FOUND || /not found|not recognized/.test(said)) {
    return `it has no \`${command}\`, so install logbook there, or give its path as ${setting}`;
  }
  return `\`${command} remote\` exited with code ${code}${said && ` (${said})`}; check ${setting}`;
}

export function whySilent(origin: SshOrigin, ms: number): string {
  return `it gave no answer for ${ms / 1000}s; check it with ${loginOf(origin)}`;
}

export function whySlow({ name, timeoutMs }: SshOrigin): string {
  return `it took over ${timeoutMs / 1000}s; wait for it with --origin ${name}, ` +
    `or raise origins.${name}.timeout in config.json`;
}

export function whyLate({ timeoutMs }: SshOrigin): string {
  return `it has not answered in ${timeoutMs / 1000}s, and is added when it does`;
}

function loginOf({ ssh }: SshOrigin): string {
  return `\`ssh ${commandWord(ssh)}\``;
}
