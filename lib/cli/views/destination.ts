/** What `open --print` prints: the command that opens a session, for each kind of shell. */
import { commandLine, powerShellText } from "../../base/command_line.ts";
import { shellWord } from "../../base/text.ts";
import type { Destination } from "../../connect/open/open.ts";

export function shellLine({ cwd, env, command }: Destination): string {
  const variables = Object.entries(env).map(([name, value = ""]) => `${name}=${shellWord(value)}`);
  const line = [...variables, ...command.map(shellWord)].join(" ");
  return cwd === null ? line : `cd ${shellWord(cwd)} && ${line}`;
}

/** Windows PowerShell has no `&&`, so a folder that is gone has to stop the line by an error. */
export function powerShellLine({ cwd, env, command }: Destination): string {
  const move = cwd === null ? [] : [`cd -LiteralPath ${powerShellText(cwd)} -ErrorAction Stop`];
  const variables = Object.entries(env).map(([name, value = ""]) =>
    `$env:${name} = ${powerShellText(value)}`
  );
  return [...move, ...variables, commandLine(command, "windows")].join("; ");
}
