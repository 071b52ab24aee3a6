/** A real terminal to run the program in: a tmux server of the test's own. */
import { join } from "@std/path";
import { decode, posixTest, type Scratch, sleep, test } from "./scratch.ts";

const PATIENCE_MS = 30_000;

export function tmuxTest(name: string, body: (scratch: Scratch) => unknown): void {
  if (!hasTmux()) return test(`${name} (needs tmux, which is not installed)`, body, true);
  posixTest(name, (s) => {
    // logbook also asks the default server, so that one has to be the test's own too.
    s.env.TMUX_TMPDIR = s.root;
    return body(s);
  });
}

function hasTmux(): boolean {
  try {
    return new Deno.Command("tmux", { args: ["-V"] }).outputSync().success;
  } catch {
    return false;
  }
}

export class Tmux {
  constructor(
    readonly socket: string,
    readonly env: Record<string, string>,
    readonly cwd = env.HOME,
  ) {}

  /** Starts a server in `folder`, with a shell command whose output is kept for `written()`. */
  static async start(folder: string, env: Record<string, string>, command: string): Promise<Tmux> {
    const tmux = new Tmux(join(folder, "tmux"), env);
    // In one call, so that the first bytes are kept too.
    await tmux.newSession("sh", "-c", command, ";", "pipe-pane", `cat > '${tmux.socket}.out'`);
    return tmux;
  }

  /** Runs a command of tmux's, and gives what it prints. */
  async run(...args: string[]): Promise<string> {
    const { stdout } = await new Deno.Command("tmux", {
      args: ["-u", "-f", "/dev/null", "-S", this.socket, ...args],
      env: { ...this.env, LANG: "C.UTF-8", SHELL: "/bin/sh" },
      clearEnv: true,
      cwd: this.cwd,
    }).output();
    return decode(stdout);
  }

  /** Runs a program in a new terminal of 80 by 24. */
  async newSession(...command: string[]): Promise<{ pane: string; pid: number }> {
    const options = ["-d", "-x", "80", "-y", "24", "-P", "-F", "#{pane_id} #{pane_pid}"];
    const [pane, pid] = (await this.run("new-session", ...options, ...command)).split(" ");
    return { pane, pid: Number(pid) };
  }

  press(...keys: string[]): Promise<string> {
    return this.run("send-keys", ...keys);
  }

  async format(name: string): Promise<string> {
    return (await this.run("display-message", "-p", `#{${name}}`)).trim();
  }

  /** Every byte that the program has sent to the terminal. */
  written(): string {
    return Deno.readTextFileSync(`${this.socket}.out`);
  }

  /** Waits until the screen has this, and gives the screen. */
  async shows(wanted: string | RegExp): Promise<string> {
    const deadline = Date.now() + PATIENCE_MS;
    while (true) {
      const screen = await this.run("capture-pane", "-p");
      if (typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen)) return screen;
      if (Date.now() > deadline) throw new Error(`The screen never showed ${wanted}:\n${screen}`);
      await sleep(20);
    }
  }

  async [Symbol.asyncDispose]() {
    await this.run("kill-server");
  }
}
