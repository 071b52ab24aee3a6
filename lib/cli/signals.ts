import { os, terminal } from "../base/platform/mod.ts";
import type { Signal } from "../base/platform/types.ts";

const SIGNALS = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const;

/** Passes signals on to a command that has the terminal. */
export function forwardSignals(kill: (signal: Signal) => void): void {
  const signals = os.name === "windows" ? ["SIGINT"] as const : SIGNALS;
  for (const signal of signals) {
    // A terminal sends these two to the command as well, and many take a second one as "quit now".
    const isSentByTerminal = (signal === "SIGINT" || signal === "SIGQUIT") &&
      terminal.stdin.isTerminal();
    os.onSignal(signal, () => {
      if (!isSentByTerminal) kill(signal);
    });
  }
}
