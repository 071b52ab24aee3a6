/** Looks at the tmux pane of an agent, and writes to it. */
import type { Env } from "../../base/host.ts";
import { outputOf, runProgram } from "../../base/platform/run_program.ts";
import { childEnvironment } from "../environment.ts";
import type { Pane } from "../open/tmux.ts";
import type { Screen } from "./input_box.ts";

const TIMEOUT_MS = 10_000;
const FORMAT = "#{pane_tty} #{pane_in_mode} #{pane_input_off} #{cursor_x} #{cursor_y}";

export class AgentTerminal {
  readonly #env: Record<string, string>;

  constructor(readonly pane: Pane, readonly pid: number, env: Env) {
    this.#env = childEnvironment(env, { TMUX: undefined });
  }

  /** The screen, or else the reason why what is written now would not reach the agent. */
  async look(): Promise<Screen | string> {
    const { id } = this.pane;
    const ask = ["display-message", "-p", "-t", id, FORMAT, ";", "capture-pane", "-ep", "-t", id];
    const columns = ["tty", "stat", "pgid", "tpgid"].flatMap((name) => ["-o", `${name}=`]);
    const [shown, process] = await Promise.all([
      outputOf("tmux", this.#args(ask), this.#env),
      outputOf("ps", [...columns, "-p", `${this.pid}`]),
    ]);
    const [facts, ...rows] = shown.split("\n");
    const [paneTerminal, modes, inputOff, x, y] = facts.split(" ");
    const [terminal, state, group, foreground] = process.trim().split(/\s+/);
    if (!state || state.startsWith("Z") || !facts) return "its process or its pane has gone";
    if (`/dev/${terminal}` !== paneTerminal) return "another program stands between it and tmux";
    if (/^t/i.test(state) || group !== foreground) return "it is suspended or in the background";
    if (modes !== "0") return "its pane is in copy mode, or shows a list of tmux's";
    if (inputOff !== "0") return "its pane's input is turned off";
    return { rows, cursor: { x: Number(x), y: Number(y) } };
  }

  /** The text is marked as a paste, so that no character of it acts as a key. */
  paste(text: string): Promise<void> {
    return this.#write(text, "-p");
  }

  /** `send-keys` would also press it in every pane that is synchronized with this one. */
  pressEnter(): Promise<void> {
    return this.#write("\r", "");
  }

  /** Whether it arrived shows on the screen. The text goes by stdin, where tmux reads none of it. */
  async #write(text: string, flag: string): Promise<void> {
    const { id } = this.pane;
    const buffer = `logbook-${crypto.randomUUID()}`;
    const paste = `paste-buffer -dr ${flag} -b ${buffer} -t ${id}`;
    // A paste into a dead pane crashes tmux 3.3, with all of its sessions.
    const unlessDead = ["if-shell", "-F", "-t", id, "#{pane_dead}", `delete-buffer -b ${buffer}`];
    const args = this.#args(["load-buffer", "-b", buffer, "-", ";", ...unlessDead, paste]);
    await runProgram("tmux", args, { input: [text], env: this.#env, timeoutMs: TIMEOUT_MS });
  }

  #args(command: string[]): string[] {
    return ["-u", "-S", this.pane.socket, ...command];
  }
}
