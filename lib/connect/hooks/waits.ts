/** The hook's waits for a decision on a call and for the next prompt, in any tool that has them. */
import { asText, type Fields } from "../../base/json.ts";
import type { WaitOptions } from "../../base/wait.ts";
import { decisionIn, denialFor } from "../../events/permissions.ts";
import { isAlive, processRecord } from "../../progress/presence/liveness.ts";
import {
  awaitReply,
  type IsWanted,
  waitersFor,
  withdraw,
} from "../../progress/presence/waiters.ts";
import { claudeCode } from "../../sources/claude_code/mod.ts";
import type { Store } from "../../store/store.ts";
import { claudeAsks, claudeListens } from "./claude_waits.ts";
import type { HookCall } from "./state_hook.ts";

/** Gives the decision in the form of Claude Code's hook, or nothing if the dialog has to decide. */
export async function awaitDecision(
  store: Store,
  call: HookCall,
  payload: Fields,
  options: WaitOptions,
): Promise<Fields | undefined> {
  const { permission, waitingFor } = call.news;
  if (!permission) return undefined;
  const isWanted = call.source === claudeCode.kind
    ? await claudeAsks(store, call, payload)
    : agentLives(call);
  if (!isWanted) return undefined;
  const wish = { kind: "permission", text: asText(waitingFor), ...permission } as const;
  const answer = await awaitReply(store, call, wish, isWanted, options);
  if (answer === undefined) return undefined;
  const decision = decisionIn(answer);
  return decision.allowed
    ? { behavior: "allow" }
    : { behavior: "deny", message: denialFor(decision) };
}

export async function awaitPrompt(
  store: Store,
  call: HookCall,
  options: WaitOptions,
): Promise<string | undefined> {
  const isWanted = call.source === claudeCode.kind
    ? await claudeListens(store, call)
    : agentLives(call);
  if (!isWanted) return undefined;
  // A tool ends a hook after some time, so the newest is the one to keep.
  for (const older of await waitersFor(store, call, "prompt")) {
    withdraw(store, older);
  }
  return await awaitReply(store, call, { kind: "prompt" }, isWanted, options);
}

/** A hook that names no process does not wait, since nothing would end it if its agent died. */
function agentLives({ news: { pid } }: HookCall): IsWanted | undefined {
  const agent = typeof pid === "number" ? processRecord(pid) : undefined;
  return agent && (async () => !!await isAlive(agent));
}
