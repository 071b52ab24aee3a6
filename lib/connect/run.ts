/** Runs a command as a session, and records its process and how it ends. */
import { resolve } from "@std/path";
import { causeOf, InputError } from "../base/errors.ts";
import { fs, os } from "../base/platform/mod.ts";
import { withoutShim } from "../base/platform/npm_shim.ts";
import type { ChildProcess, Signal } from "../base/platform/types.ts";
import { quote } from "../base/text.ts";
import type { Ending } from "../events/types.ts";
import { processRecord } from "../progress/presence/liveness.ts";
import { SUMMARY } from "../progress/summary.ts";
import { createSession, type NewSession } from "../sessions/create.ts";
import type { Handle } from "../store/handle.ts";
import type { Draft } from "../store/journal_lines.ts";
import type { Store } from "../store/store.ts";
import { saveIfInProject } from "../transcripts/save.ts";
import { childEnvironment } from "./environment.ts";

/** A session for a command to run in. */
export type RunOptions = Omit<NewSession, "own"> & {
  /** Given a function that sends the command a signal, before anything is started. */
  onStart?: (kill: (signal: Signal) => void) => void;
  /** Secrets in the transcript that is saved at the end are masked, unless this is false. */
  redact?: boolean;
};

/** How a command ended. As in a shell, `code` is 127 if it is missing, or 128 plus a signal. */
export type RunResult = { session: string; code: number };

const CANCEL_SIGNALS: readonly (Signal | null)[] = ["SIGINT", "SIGTERM", "SIGHUP"];
// How Windows ends a program on Ctrl-C. Some runtimes give the code with a sign.
const CONTROL_C_EXIT = 0xC000013A;
const CANCEL_CODES = [129, 130, 143, CONTROL_C_EXIT, CONTROL_C_EXIT - 2 ** 32];

export async function run(
  store: Store,
  command: readonly string[],
  { onStart, redact, ...options }: RunOptions,
): Promise<RunResult> {
  const [program] = command;
  if (!program) throw new InputError("Cannot run nothing: give a command after --");
  const cwd = resolve(store.cwd, options.cwd ?? ".");
  if (!fs.exists(cwd, { isDirectory: true })) {
    throw new InputError(
      `Cannot run in ${quote(cwd)}: that folder does not exist, so check the path`,
    );
  }

  let child: ChildProcess | undefined;
  let sent: Signal | null = null;
  const kill = (signal: Signal): void => {
    sent = signal;
    child?.kill(signal);
  };
  onStart?.(kill);
  const handle = await createSession(store, options, [{
    type: "process",
    process: processRecord(os.pid),
  }]);
  const session = handle.entry.id;
  const warn = (what: string) => (error: unknown): void =>
    store.warn({ path: handle.journal.path, message: `${what}: ${causeOf(error)}` });

  let code: number;
  let reason: string;
  try {
    const env = childEnvironment(store.env, { LOGBOOK_SESSION: session, LOGBOOK_DIR: store.dir });
    child = await os.spawn(...withoutShim(command, { cwd, env }), { cwd, env });
    if (sent) kill(sent);
    // With the child on record, the session stays alive even if this process is killed.
    const process = processRecord(child.pid);
    await handle.append([{ type: "process", process }]).catch(
      warn("its process was not recorded"),
    );
    const status = await child.status;
    code = status.code;
    reason = status.signal ?? `exit code ${code}`;
  } catch (error) {
    code = os.codeOf(error) === "ENOENT" ? 127 : 126;
    const cause = code === 127 ? "there is no such command" : causeOf(error);
    reason = `cannot run ${quote(program)}: ${cause}`;
    store.warn({ path: handle.journal.path, message: reason });
  }
  const as = endingOf(code, sent);
  await finish(handle, { type: "ended", as, reason: code === 0 ? undefined : reason }).catch(
    warn("its end was not recorded"),
  );
  await saveIfInProject(handle, redact).catch(warn("its transcript was not saved"));
  return { session, code };
}

/** `sent` is the last signal that was passed on to the command. */
function endingOf(code: number, sent: Signal | null): Ending {
  if (CANCEL_SIGNALS.includes(sent) || CANCEL_CODES.includes(code)) return "canceled";
  return code === 0 ? "closed" : "failed";
}

function finish(handle: Handle, ending: Extract<Draft, { type: "ended" }>): Promise<void> {
  return handle.writeJournal(async ({ write, look }) => {
    // If the agent ended its own session and then exited with 0, its own ending stands.
    const hasEnded = ending.as === "closed" && (await look(SUMMARY)).progress.memory.ended;
    write([{ type: "process", process: null }, ...hasEnded ? [] : [ending]]);
  });
}
