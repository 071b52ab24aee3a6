/** Finds the tmux pane that a process runs in, on whichever server. */
import { type Env, realPath } from "../../base/host.ts";
import { environmentOf } from "../../base/platform/processes.ts";
import { outputOf } from "../../base/platform/run_program.ts";
import { childEnvironment } from "../environment.ts";

export interface Pane {
  /** Such as `%3`. */
  id: string;
  socket: string;
}

/**
 * `claimed` is the pane that the process says it is in, as `session:@window.%pane`. That names no
 * server, so it counts only where there is no `ps` to tell the process's terminal.
 */
export async function paneOf(pid: number, env: Env, claimed?: string): Promise<Pane | undefined> {
  const terminals = await terminalsOf(pid);
  // The process's own server, then ours, then the default one. On a clash, the earlier one wins.
  // Its `$TMUX` is the only way to find a server whose socket is not the usual one.
  const sockets = new Set([socketIn((await environmentOf(pid)).TMUX), socketIn(env.TMUX), ""]);
  const key = terminals ? "#{pane_tty}" : "#{session_name}:#{window_id}.#{pane_id}";
  const format = `${key} #{pane_id} #{socket_path}`;
  const panes = new Map<string | undefined, Pane>();
  for (const socket of [...sockets].reverse()) {
    const args = ["-u", ...socket ? ["-S", socket] : [], "list-panes", "-a", "-F", format];
    const listed = await outputOf("tmux", args, childEnvironment(env, { TMUX: undefined }));
    for (const [, key, id, socket] of listed.matchAll(/^(.+?) (%\d+) (.+)$/gm)) {
      panes.set(key, { id, socket });
    }
  }
  return (terminals ?? [claimed]).map((key) => panes.get(key)).find(Boolean);
}

/** The command that shows a pane. Only a client of its own server can be switched to it. */
export function commandToShow({ id, socket }: Pane, env: Env): string[] {
  const own = socketIn(env.TMUX);
  const isInside = own !== "" && realPath(own) === realPath(socket);
  return ["tmux", "-S", socket, isInside ? "switch-client" : "attach-session", "-t", id];
}

/** `$TMUX` is the socket, the server's process and the session, with commas between. */
function socketIn(variable = ""): string {
  return variable.replace(/,\d+,-?\d+$/, "");
}

/**
 * The terminal of a process, and then those of its ancestors, since an editor or a sandbox makes
 * one of its own. A process that has none is in no pane, wherever it was started.
 */
async function terminalsOf(pid: number): Promise<string[] | undefined> {
  const listed = await outputOf("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "tty="]);
  if (!listed) return undefined;
  const processes = new Map(
    [...listed.matchAll(/^ *(\d+) +(\d+) +([^\s?]+)/gm)]
      .map(([, own, parent, terminal]) => [Number(own), { parent: Number(parent), terminal }]),
  );
  const terminals: string[] = [];
  for (let at = processes.get(pid); at; at = processes.get(at.parent)) {
    terminals.push(`/dev/${at.terminal}`);
  }
  return terminals;
}
