import { causeOf, ConflictError, LogbookError, NotFoundError } from "../base/errors.ts";
import { os } from "../base/platform/mod.ts";
import { quote } from "../base/text.ts";
import { overviewWithPeers } from "../progress/overview.ts";
import { aliveBy } from "../progress/presence/presence.ts";
import { refuseOtherMachine } from "../store/entry.ts";
import { Handle } from "../store/handle.ts";

/** Asks a session's agent to end, and gives the id of its process. */
export async function stop(handle: Handle): Promise<number> {
  refuseOtherMachine(handle.entry, "stop");
  const { overview: { entry, presence, phase, summary }, peers } = await overviewWithPeers(handle);
  const { process } = presence;
  const action = `Cannot stop session ${quote(entry.id)}`;
  if (!process) {
    const cause = aliveBy(presence) === false
      ? "its agent has exited already"
      : "its process is not known, so end it in its own window";
    throw new NotFoundError(`${action}: ${cause}`, { code: "process_not_found" });
  }

  const { pid } = process;
  const sharers = peers.filter((other) => other.presence.process?.pid === pid);
  // A loop over a set also visits what it adds, so this finds subagents at any depth.
  const family = new Set([entry.id]);
  for (const id of family) {
    for (const other of sharers) if (other.details.parent === id) family.add(other.entry.id);
  }
  // Its subagents may end with it, but no other session in that process may be cut off.
  const other = sharers.find(({ entry }) => !family.has(entry.id));
  if (other || pid === os.pid) {
    const cause = other ? `also runs the session ${quote(other.entry.id)}` : "is this very program";
    const message = `${action}: its process ${pid} ${cause}, so end it from within`;
    throw new ConflictError(message, { code: "shared_process" });
  }

  if (presence.viaDaemon && phase === "running") {
    const cause = "a daemon would go on with its turn unwatched, so interrupt that from within";
    throw new ConflictError(`${action}: ${cause}`, { code: "shared_process" });
  }

  // It is noted first, so that no watcher sees the agent die for no known reason.
  if (phase === "running" || phase === "waiting") {
    const { turn } = summary.progress;
    await new Handle(handle.store, entry).append([{ type: "stopped", pid, turn }]);
  }
  try {
    os.kill(pid, "SIGTERM");
  } catch (cause) {
    throw new LogbookError(`${action}: process ${pid}: ${causeOf(cause)}`, { cause });
  }
  return pid;
}
