/** Claude Code does not tell a hook that it is no longer needed. Its claim and its log show that. */
import { dirname, join } from "@std/path";
import { hashText } from "../../base/hash.ts";
import { asText, type Fields } from "../../base/json.ts";
import { fs } from "../../base/platform/mod.ts";
import { compareTimes, sleep } from "../../base/time.ts";
import { gistOf } from "../../events/content.ts";
import { openCalls, type Pairing, startPairing, stepPairing } from "../../events/pairing.ts";
import { hasStarted } from "../../progress/presence/dialogs.ts";
import { isAlive, processesSince, processRecord } from "../../progress/presence/liveness.ts";
import { type IsWanted, type Waiter, waitersFor } from "../../progress/presence/waiters.ts";
import { claudeCode, sessionAt } from "../../sources/claude_code/mod.ts";
import type { Claim } from "../../sources/program.ts";
import { fold, ON_THE_SIDE } from "../../store/fold.ts";
import type { Store } from "../../store/store.ts";
import type { View } from "../../store/view.ts";
import type { HookCall } from "./state_hook.ts";

/** How long a claim may lag behind the hook. */
const CLAIM_LAG_MS = 1000;
const MAX_RESULTS = 100;

/** The calls that have no result, and the latest results. A call is known by `likenessOf`. */
const CALLS: View<{ pairing: Pairing<number>; results: { call: number; time: string }[] }> = {
  name: "calls",
  depth: "outline",
  start: () => ({ pairing: startPairing(), results: [] }),
  step({ pairing, results }, event) {
    if (event.type !== "message") return;
    const { calls } = stepPairing(pairing, event, ({ name, input }) => likenessOf(name, input));
    if (event.role === "assistant") return;
    for (const call of calls.values()) results.push({ call, time: event.time });
    results.splice(0, results.length - MAX_RESULTS);
  },
};

/** Gives nothing if no dialog shows, as under `claude -p`, where waiting would hold the agent up. */
export async function claudeAsks(
  store: Store,
  call: HookCall,
  payload: Fields,
): Promise<IsWanted | undefined> {
  if (store.env.CLAUDE_CODE_SESSION_ATTENDED === "0") return undefined;
  // Older versions do not say what they are doing, so only their log shows the end of a dialog.
  const dialog = (await claimOnce(store, call, (claim) => !claim?.doing || isWaiting(claim)))
    ?.doing;
  if (dialog ? dialog.phase !== "waiting" : !fs.exists(asText(payload.transcript_path))) {
    return undefined;
  }
  const agent = processRecord(Number(store.env.CLAUDE_PID));
  const isVisible = await isAlive(agent);
  let goesByLog = !dialog;

  return async (own, hasReply) => {
    if (isVisible && !await isAlive(agent)) return false;
    if (dialog && (await claimOn(store, call))?.doing?.since !== dialog.since) return false;
    const waiters = await waitersFor(store, call, "permission");
    // The claim stays as it is from one dialog to the next that was waiting behind it.
    goesByLog ||= waiters.length > 1;
    if (!goesByLog) return true;
    const all = hasReply ? (await processesSince(Date.now())).all : [];
    return !hasStarted({ since: own.since, command: call.news.command }, all) &&
      !await hasResult(store, payload, own as Waiter<"permission">, waiters);
  };
}

/** Only in its own terminal does Claude Code run this hook in the background. */
export async function claudeListens(store: Store, call: HookCall): Promise<IsWanted | undefined> {
  const { CLAUDE_CODE_SESSION_ATTENDED, CLAUDE_CODE_ENTRYPOINT, CLAUDE_PID } = store.env;
  if (CLAUDE_CODE_SESSION_ATTENDED !== "1" || CLAUDE_CODE_ENTRYPOINT !== "cli") return undefined;
  const isOurs = (claim?: Claim): boolean => claim?.process.pid === Number(CLAUDE_PID);
  if (!isOurs(await claimOnce(store, call, isOurs))) return undefined;
  // After `/clear`, the process lives on with another session.
  return async () => isOurs(await claimOn(store, call));
}

function isWaiting({ doing }: Claim): boolean {
  return doing?.phase === "waiting";
}

async function claimOn(store: Store, { id }: HookCall): Promise<Claim | undefined> {
  const [root] = claudeCode.roots(store);
  const claims = root && (await claudeCode.program!.claimsIn!(root)).get(id) || [];
  const pid = Number(store.env.CLAUDE_PID);
  for (const claim of claims) {
    if ((!pid || claim.process.pid === pid) && await isAlive(claim.process)) return claim;
  }
}

/** The session's claim as soon as it passes the test, or as it is if it has had time to. */
async function claimOnce(
  store: Store,
  call: HookCall,
  test: (claim: Claim | undefined) => boolean,
): Promise<Claim | undefined> {
  const deadline = performance.now() + CLAIM_LAG_MS;
  while (true) {
    const claim = await claimOn(store, call);
    if (test(claim) || performance.now() > deadline) return claim;
    await sleep(50);
  }
}

/** The hook is not told its call's id. Of calls that look alike, the oldest is asked about first. */
async function hasResult(
  store: Store,
  { session_id, transcript_path, agent_id }: Fields,
  own: Waiter<"permission">,
  waiters: readonly Waiter<"permission">[],
): Promise<boolean> {
  const [id, path] = [asText(session_id), asText(transcript_path)];
  const subagent = `agent-${asText(agent_id)}`;
  const log = agent_id
    ? sessionAt(subagent, join(dirname(path), id, "subagents", `${subagent}.jsonl`))
    : sessionAt(id, path);
  const state = path ? await fold(store, CALLS, log, ON_THE_SIDE) : undefined;
  const call = likenessOf(own.tool, own.input);
  const isSince = (time: string): boolean => compareTimes(time, own.since) > 0;
  if (!state?.results.some((result) => result.call === call && isSince(result.time))) return false;
  const later = waiters.filter(({ tool, input, since }) =>
    likenessOf(tool, input) === call && isSince(since)
  );
  return later.length >= openCalls(state.pairing).filter((open) => open === call).length;
}

/** The hook gets an input with its defaults filled in, so only the gist is compared. */
function likenessOf(tool: string, input: unknown): number {
  return hashText(`${tool} ${gistOf(input)}`);
}
