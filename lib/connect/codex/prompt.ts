/**
 * Gives Codex its next prompt, by starting a turn in its daemon. `codex queue` would not do: it
 * holds a prompt back after an interrupted turn, and keeps it for a session that nobody has open.
 */
import { causeOf, LogbookError } from "../../base/errors.ts";
import { realPath } from "../../base/host.ts";
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import type { Overview } from "../../progress/overview.ts";
import { surveyAgents } from "../../progress/presence/agent_processes.ts";
import { folderOf } from "../../progress/presence/matching.ts";
import { codex } from "../../sources/codex/mod.ts";
import type { Handle } from "../../store/handle.ts";
import type { Attempt } from "../send/attempt.ts";
import { Daemon, DaemonRefusal } from "./daemon.ts";

const AT_DIALOG = "it waits at a dialog";
const IN_TURN = "it is in the middle of a turn";
const IN_DOUBT = "its terminal may have left it, which shows within a minute";

export async function byCodexDaemon(
  { store }: Handle,
  overview: Overview,
  text: string,
): Promise<Attempt | undefined> {
  const { entry } = overview;
  if (entry.source !== codex.kind) return undefined;
  const known = whyNotByLog(overview);
  if (known) return { refusal: known };
  const daemon = await Daemon.of(store, entry);
  if ("refusal" in daemon) return daemon;
  try {
    const refusal = await whyNotNow(daemon, entry.id)
      .catch((error) => `Codex's daemon cannot tell of it (${causeOf(error)})`);
    if (refusal) return { refusal };
    await daemon.call("turn/start", { threadId: entry.id, input: [{ type: "text", text }] });
    return "sent";
  } catch (cause) {
    if (cause instanceof DaemonRefusal) return { refusal: `Codex refused it (${cause.message})` };
    throw new LogbookError(
      `Cannot tell if Codex's daemon took the prompt: ${causeOf(cause)}; ` +
        "look at the session before you send it again",
      { cause },
    );
  } finally {
    await daemon.close();
  }
}

function whyNotByLog({ needs, phase, presence }: Overview): string | undefined {
  // The daemon does not know of the dialog after a plan, which would stay open over the new turn.
  if (needs.some(({ kind }) => kind === "prompt")) return AT_DIALOG;
  if (presence.viaDaemon) return undefined;
  if (phase === "running") return IN_TURN;
  if (presence.kind === "in_doubt") return IN_DOUBT;
  return "no terminal is known to run it through Codex's daemon";
}

async function whyNotNow(daemon: Daemon, id: string): Promise<string | undefined> {
  const loaded = asList((await daemon.call("thread/loaded/list", {})).data).map(asText);
  if (!loaded.includes(id)) return "Codex's daemon does not have it";
  const threads = await Promise.all(loaded.map((other) => daemon.thread(other)));
  const own = threads[loaded.indexOf(id)];
  const { type, activeFlags } = asFields(own.status);
  // A prompt that joins a turn is held until the next step, and an interruption would drop it.
  if (type === "active") return asList(activeFlags).length > 0 ? AT_DIALOG : IN_TURN;
  return await hasSpareThread(threads, asText(own.cwd)) ? IN_DOUBT : undefined;
}

/** After `/new` the daemon keeps the old thread for a minute, and the new one has no log yet. */
async function hasSpareThread(threads: Fields[], cwd: string): Promise<boolean> {
  const here = threads.filter((one) => one.cwd === cwd && !one.ephemeral && !one.parentThreadId);
  if (here.length < 2) return false;
  const terminals = ((await surveyAgents())?.agents ?? []).filter((agent) =>
    agent.source === codex.kind && !agent.isDaemon && folderOf(agent) === realPath(cwd)
  );
  return here.length > terminals.length;
}
