/** Each running Claude Code describes itself in `sessions/<pid>.json`. */
import { join } from "@std/path";
import { readDocument } from "../../base/disk/documents.ts";
import { listFolder, type Warn } from "../../base/disk/folders.ts";
import type { Host } from "../../base/host.ts";
import { asAmount, asText } from "../../base/json.ts";
import { os } from "../../base/platform/mod.ts";
import { toUtc } from "../../base/time.ts";
import type { Process } from "../../events/types.ts";
import type { Claim } from "../source.ts";

const PHASES = new Map<unknown, Claim["phase"]>([
  ["busy", "running"],
  ["idle", "open"],
  ["waiting", "waiting"],
]);

/** The claims of the running processes, by the id of their session. */
export async function readClaims(root: string, warn: Warn): Promise<Map<string, Claim[]>> {
  const claims = new Map<string, Claim[]>();
  for (const { name, path } of listFolder(join(root, "sessions"), warn)) {
    if (!/^\d+\.json$/.test(name)) continue;
    // The file is rewritten in place and removed on exit. Without it, the log alone decides.
    const state = await readDocument(path).catch(() => undefined);
    if (!state || !asAmount(state.pid)) continue;
    const id = asText(state.sessionId);
    const ticks = /^\d+$/.test(asText(state.procStart)) ? Number(state.procStart) : undefined;
    const claim: Claim = {
      process: { pid: asAmount(state.pid), seen: toUtc(state.startedAt), ticks },
      phase: PHASES.get(state.status),
      since: toUtc(state.statusUpdatedAt),
      waitingFor: asText(state.waitingFor),
      pane: asText(state.tmux) || undefined,
    };
    claims.set(id, [...claims.get(id) ?? [], claim]);
  }
  return claims;
}

export async function claimants(root: string): Promise<Process[]> {
  const claims = await readClaims(root, () => {});
  return [...claims.values()].flat().map(({ process }) => process);
}

/**
 * Gives a look-up of the current session of the Claude Code that started this process. After
 * `/clear` its file has the new id and its variable the old, so the variable only finds the file.
 */
export function followCaller(
  { env }: Host,
  root: string | undefined,
): () => Promise<string | undefined> {
  // pi passes its whole environment on, which may be that of a Claude Code further out.
  const firstId = env.AI_AGENT === "pi" ? undefined : env.CLAUDE_CODE_SESSION_ID;
  const read = async (): Promise<Map<string, Claim[]>> =>
    root ? await readClaims(root, () => {}) : new Map();
  const atStart = read();
  return async () => {
    const firstClaims = (await atStart).get(firstId ?? "") ?? [];
    const pids = [os.parentPid(), ...firstClaims.map(({ process }) => process.pid)];
    const current = await read();
    for (const pid of pids) {
      const id = sessionOfProcess(pid, current);
      if (id) return id;
    }
    return firstId;
  };
}

function sessionOfProcess(
  pid: number,
  claims: Map<string, Claim[]>,
): string | undefined {
  for (const [id, ofSession] of claims) {
    if (ofSession.some(({ process }) => process.pid === pid)) return id;
  }
}
