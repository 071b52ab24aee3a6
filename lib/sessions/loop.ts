/** What an agent's loop asks of its session: to store a prompt once, and what to do next. */
import { hashText } from "../base/hash.ts";
import { randomId } from "../base/ids.ts";
import { canonicalJson } from "../base/json.ts";
import { requireText } from "../base/text.ts";
import { spokenText, type ToolUse } from "../events/content.ts";
import { checkEvent, type NewMessage } from "../events/input.ts";
import {
  callsToRun,
  endsTurn,
  followCalls,
  type OpenCall,
  openCallsOn,
  type Pairing,
  startPairing,
} from "../events/pairing.ts";
import type { Node } from "../events/tree.ts";
import type { Block, EventOf } from "../events/types.ts";
import { packValues, unpackValues } from "../events/values.ts";
import type { Handle } from "../store/handle.ts";
import { plainCheckpoint, type View } from "../store/view.ts";
import { lazyPath, treeOf } from "./nodes.ts";
import { contextOf, countedTokens, estimateTokens } from "./tokens.ts";

/** What an agent's loop has to do now. */
export type Next = {
  /**
   * `call_model` follows a prompt, a result, or a reply that is to go on, as after `pause_turn`.
   * `done` follows any other reply, even an empty one, an error, or no message at all.
   */
  action: "run_tools" | "call_model" | "done";
  /** The calls to run, oldest first. It is empty unless the action is `run_tools`. */
  calls: OpenCall[];
  /** The words of the reply or the error that the conversation ends with, or else "". */
  text: string;
  /** Why that reply stopped, in its provider's words. It is `error` for an error. */
  stop_reason: string | null;
  /** As in `info()`. */
  context_tokens: number;
};

/** What the last message says of the turn. */
type Last = Pick<Next, "text" | "stop_reason"> & { isOver: boolean };

/** The end of the active path. After a rewind or a compaction, only the path has what is missing. */
interface PathEnd {
  /** Each call is packed, so that it survives JSON and no caller can change it. */
  calls?: Pairing<string>;
  last?: Last;
  tokens?: number;
  /** A rewind came after the latest compaction. */
  isRewound?: boolean;
  /** The latest prompt, until the session is ended or rewound. */
  prompt?: { node: string; hash: number; hasNewProcess?: boolean };
}

const NOTHING_SAID: Last = { isOver: true, text: "", stop_reason: null };

const PATH_END: View<PathEnd> = {
  checkpoint: plainCheckpoint("end"),
  depth: "full",
  start: () => ({ calls: startPairing(), last: NOTHING_SAID, tokens: 0 }),
  step(end, event) {
    end.calls = followCalls(end.calls, event, pack);
    switch (event.type) {
      case "message":
        return stepMessage(end, event);
      case "fork":
        end.last = end.tokens = end.prompt = undefined;
        end.isRewound = true;
        return;
      case "compaction":
        end.tokens = end.isRewound = undefined;
        return;
      case "ended":
      case "inherited":
        end.prompt = undefined;
        return;
      case "process":
        if (end.prompt && event.process) end.prompt.hasNewProcess = true;
    }
  },
};

function stepMessage(end: PathEnd, message: EventOf<"message">): void {
  const { id, role, content, dequeued } = message;
  const estimated = end.tokens === undefined ? undefined : end.tokens + estimateTokens(message);
  end.tokens = countedTokens(message) ?? estimated;
  if (role !== "system") end.last = lastOf(message);
  // A message from the queue is part of the run that took it.
  if (role === "user" && !dequeued) end.prompt = { node: id, hash: hashOf(content) };
}

function lastOf(message: Node | EventOf<"message">): Last {
  const { role, content, stop_reason = null, compacted_count } = message;
  if (role === "error") return { isOver: true, text: spokenText(content), stop_reason: "error" };
  if (role !== "assistant" || compacted_count) return { ...NOTHING_SAID, isOver: false };
  return { isOver: endsTurn(message), text: spokenText(content), stop_reason };
}

function pack({ id, name, input }: ToolUse): string {
  return packValues({ id, name, input })!;
}

function hashOf(content: readonly Block[]): number {
  return hashText(canonicalJson(content));
}

export async function nextStep(handle: Handle): Promise<Next> {
  handle.refuseForeign("go on with");
  const { calls: pairing, last, tokens, isRewound } = await handle.readJournal(PATH_END);
  const known = pairing && callsToRun(pairing).map((call) => unpackValues(call) as OpenCall);
  const needsPath = !known || !last || tokens === undefined;
  const path = needsPath ? [...await lazyPath(handle)] : [];
  const calls = known ?? openCallsOn(path, callsToRun);
  const { isOver, text, stop_reason } = last ?? lastOn(path);
  const context_tokens = tokens ?? await tokensOn(handle, path, isRewound);
  const withoutCalls = isOver ? "done" : "call_model";
  const action = calls.length > 0 ? "run_tools" : withoutCalls;
  return { action, calls, text, stop_reason, context_tokens };
}

function lastOn(path: readonly Node[]): Last {
  const node = path.findLast(({ role }) => role !== "system");
  return node ? lastOf(node) : NOTHING_SAID;
}

async function tokensOn(handle: Handle, path: Node[], isRewound?: boolean): Promise<number> {
  // No reply has been counted since the compaction.
  if (!isRewound) return path.reduce((sum, node) => sum + estimateTokens(node), 0);
  const hasSummary = path.some(({ compacted_count }) => compacted_count > 0);
  const nodes = hasSummary ? (await treeOf(handle, { lazy: true })).nodes : path;
  return contextOf({ nodes }, path).tokens;
}

/** Only the first prompt of a run can be that of the run before it. */
const prompted = new WeakSet<Handle>();

/** Stores a prompt, unless it is the latest one and the work on it was broken off. */
export async function addPrompt(handle: Handle, given: NewMessage["content"]): Promise<string> {
  if (!Array.isArray(given)) requireText(given, "add a prompt");
  const message = { type: "message", role: "user", content: given };
  const { content } = checkEvent(message, () => "the prompt") as { content: Block[] };
  return await handle.writeConversation("add to", async ({ write, look }) => {
    const { prompt, last } = await look(PATH_END);
    // A process that died after its last reply may never have passed that reply on.
    const isRestart = prompt?.hasNewProcess && !prompted.has(handle);
    const isRepeat = prompt?.hash === hashOf(content) && (!last?.isOver || isRestart);
    const id = isRepeat ? prompt.node : randomId();
    write(isRepeat ? [] : [{ type: "message", id, role: "user", content }]);
    prompted.add(handle);
    return id;
  }, { views: [PATH_END] });
}
