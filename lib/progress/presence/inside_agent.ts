/** Tells an agent's command from a person's, since only a person may give consent. */
import { ConflictError } from "../../base/errors.ts";
import { os } from "../../base/platform/mod.ts";
import { quote } from "../../base/text.ts";
import { SOURCES } from "../../sources/mod.ts";
import { findEntries } from "../../store/catalog.ts";
import { ON_THE_SIDE } from "../../store/fold.ts";
import { Store } from "../../store/store.ts";
import { overviews } from "../overview.ts";
import { agentsAmong, lineageOf } from "./agent_processes.ts";
import { processesSince } from "./liveness.ts";
import { mayBeLive } from "./may_be_live.ts";
import { aliveBy } from "./presence.ts";

const VARIABLES = [
  "LOGBOOK_SESSION",
  "AI_AGENT",
  ...SOURCES.flatMap(({ sessionVariable = [], program }) =>
    [sessionVariable, program?.variable ?? []].flat()
  ),
];

export async function refuseInsideAgent(store: Store, action: string): Promise<void> {
  const sign = await signOfAgent(store);
  if (sign) throw insideAgent(action, sign);
}

export function insideAgent(action: string, sign: string): ConflictError {
  return new ConflictError(
    `Cannot ${action}: only a person may, and ${sign}, so do it in a terminal of your own`,
    { code: "inside_agent" },
  );
}

/** What shows that an agent started this process, if anything does. */
export async function signOfAgent(store: Store): Promise<string | undefined> {
  const variable = VARIABLES.find((name) => store.env[name]);
  if (variable) return `$${variable} shows that this runs inside an agent`;

  const { all } = await processesSince(Date.now());
  const ancestors = lineageOf(os.parentPid(), all);
  // A tool's process counts even where it is not known which of its sessions it has.
  const tools = agentsAmong(all).filter(({ pid }) => ancestors.has(pid));
  // No scope, `--from` or `--origin` may hide the caller's own session.
  const whole = new Store({ dir: store.outerDir, env: store.env, cwd: store.cwd }, store.disk);
  const entries = await mayBeLive(whole, await findEntries(whole));
  const owner = (await overviews(whole, entries, { ...ON_THE_SIDE, beside: [] }))
    .find(({ entry, presence }) =>
      presence.process
        ? ancestors.has(presence.process.pid)
        : aliveBy(presence) && tools.some(({ source }) => source === entry.source)
    );
  return owner && `this runs under the agent of the session ${quote(owner.entry.id)}`;
}
