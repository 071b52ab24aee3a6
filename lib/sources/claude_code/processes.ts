/** Each running Claude Code describes itself in `sessions/<pid>.json`. */
import { join } from "@std/path";
import { readDocument } from "../../base/disk/documents.ts";
import { listFolder, type Warn } from "../../base/disk/folders.ts";
import { isBeingWritten, stampIfReadable } from "../../base/disk/read.ts";
import { asAmount, asText, type Fields } from "../../base/json.ts";
import { sleep, toUtc } from "../../base/time.ts";
import { dialogIn } from "../permission_hook.ts";
import type { Claim, Claims, Doing, Program } from "../program.ts";
import { DIALOG_TOOLS } from "./dialogs.ts";

const PHASES = new Map<unknown, Doing["phase"]>([
  ["busy", "running"],
  ["idle", "open"],
  ["waiting", "waiting"],
]);
const ATTEMPTS = 10;
const PAUSE_MS = 10;

/** The last whole reading of each file. */
const lastStates = new Map<string, Fields>();

export const program: Program = {
  name: "claude",
  claimsIn: (root) => readClaims(root, () => {}),
  alwaysClaims: true,
  placeholders: ["permission prompt", "input needed"],
  variable: "CLAUDECODE",
  promptHook: {
    note: "It went by a hook, so Claude Code tells its model that it is a notice, " +
      "which cannot stand for your consent",
  },
  inputBox: {
    mark: /^❯\s/,
    pasted: /^\[Pasted text #\d+( \+\d+ lines?)?\]$/,
    // A subagent's view and the list of sessions have the same box.
    otherUse: /esc to interrupt|^❯\s(Message @|describe a task)|◯ main$/m,
  },
  readHook(payload) {
    const news = dialogIn(payload);
    const [tool, input] = [asText(payload.tool_name), payload.tool_input ?? {}];
    const isPermission = news.waitingFor && !DIALOG_TOOLS.includes(tool);
    return isPermission ? { ...news, permission: { tool, input } } : news;
  },
};

export async function readClaims(root: string, warn: Warn): Promise<Claims> {
  const claims: Claims = new Map();
  for (const { name, path } of listFolder(join(root, "sessions"), warn)) {
    const state = /^\d+\.json$/.test(name) ? await readState(path) : undefined;
    if (!state || !asAmount(state.pid)) continue;
    const id = asText(state.sessionId);
    claims.set(id, [...claims.get(id) ?? [], claimIn(state)]);
  }
  return claims;
}

/** The file is rewritten in place, so it is often met half written. */
async function readState(path: string): Promise<Fields | undefined> {
  for (let attempt = 1;; attempt++) {
    const state = await readDocument(path).catch(() => undefined);
    if (state) lastStates.set(path, state);
    if (state || attempt === ATTEMPTS || !isBeingWritten(stampIfReadable(path))) {
      return lastStates.get(path);
    }
    await sleep(PAUSE_MS);
  }
}

function claimIn(state: Fields): Claim {
  const ticks = /^\d+$/.test(asText(state.procStart)) ? Number(state.procStart) : undefined;
  const phase = PHASES.get(state.status);
  const since = toUtc(state.statusUpdatedAt);
  const isInTerminal = state.kind === "interactive" && state.entrypoint === "cli";
  return {
    process: { pid: asAmount(state.pid), seen: toUtc(state.startedAt), ticks },
    doing: phase && { phase, since, waitingFor: asText(state.waitingFor) },
    terminalIn: isInTerminal ? asText(state.cwd) : "",
    pane: asText(state.tmux) || undefined,
  };
}
