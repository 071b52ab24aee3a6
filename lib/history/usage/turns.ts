/** Which turn of a session each reply belongs to, and which replies rewrote the prompt cache. */
import { promptTokens, roundCost } from "../../events/content.ts";
import { previewOf } from "../../progress/preview.ts";
import { startProgress, type State, stepProgress } from "../../progress/progress.ts";
import type { View } from "../../store/view.ts";
import type { Reply } from "./each_reply.ts";
import { checkOf } from "./replies.ts";
import type { SessionUsage } from "./scope.ts";

/** A turn, and what the replies in a row of a usage report did. */
export type TurnUsage = {
  /** As in `status`. What came before the first prompt is turn 0. */
  number: number;
  time: string | null;
  /** The prompt's node, and its start. */
  node: string | null;
  prompt: string;
  replies: number;
  /** The replies that found less than half of their context in the cache, and wrote it again. */
  cache_rewrites: number;
  /** What those replies cost, estimates included. */
  rewrites_usd: number;
};

type Prompt = Pick<TurnUsage, "node" | "prompt">;

/** `checks` tells the session's own replies in it. */
export type Turn = Pick<TurnUsage, "number" | "time"> & Prompt & { checks: number[] };

interface Turns {
  progress: State;
  turns: Turn[];
  /** A prompt that has had no reply. A log may mark its turn before it or after. */
  unanswered?: Prompt;
}

const NO_PROMPT: Prompt = { node: null, prompt: "" };
const BEFORE_ALL: Turn = { number: 0, time: null, ...NO_PROMPT, checks: [] };

export const TURNS: View<Turns> = {
  name: "turns",
  depth: "outline",
  start: () => ({ progress: startProgress(), turns: [] }),
  step(state, event) {
    const { progress, turns } = state;
    stepProgress(progress, event);
    if (event.type === "inherited") turns.length = 0;
    if (progress.turn > (turns.at(-1)?.number ?? 0)) {
      const prompt = event.type !== "message" && state.unanswered || NO_PROMPT;
      turns.push({ number: progress.turn, time: event.time || null, ...prompt, checks: [] });
      state.unanswered = undefined;
    }
    const turn = turns.at(-1);
    if (event.type === "message" && event.role === "user") {
      const prompt = { node: event.id, prompt: previewOf(event.content) };
      if (turn?.node === null) Object.assign(turn, prompt);
      else state.unanswered = prompt;
    } else if (event.type === "message" && event.role === "assistant") state.unanswered = undefined;
    if (!turn || !("usage" in event)) return;
    const check = checkOf(event);
    if (turn.checks.at(-1) !== check) turn.checks.push(check);
  },
};

/** Counts replies into their turns. */
export class TurnCounter {
  readonly #turns: readonly Turn[];
  readonly #byCheck = new Map<number, Turn>();
  readonly #rewrites: Set<number>;

  constructor(turns: readonly Turn[], replies: Iterable<Reply<SessionUsage>>) {
    this.#turns = turns;
    // A record that is written again later stays with its first turn.
    for (const turn of turns.toReversed()) {
      for (const check of turn.checks) this.#byCheck.set(check, turn);
    }
    this.#rewrites = rewritesAmong(replies);
  }

  /** A subagent's reply counts for the turn that was going on at its time. */
  turnOf({ check, time }: Reply<SessionUsage>): Turn {
    return this.#byCheck.get(check) ??
      this.#turns.findLast((turn) => Date.parse(turn.time ?? "") <= time) ?? BEFORE_ALL;
  }

  add(sum: TurnUsage | undefined, reply: Reply<SessionUsage>): TurnUsage {
    if (!sum) {
      const { checks: _, ...turn } = this.turnOf(reply);
      sum = { ...turn, replies: 0, cache_rewrites: 0, rewrites_usd: 0 };
    }
    sum.replies++;
    if (!this.#rewrites.has(reply.check)) return sum;
    sum.cache_rewrites++;
    sum.rewrites_usd = roundCost(sum.rewrites_usd + (reply.cost ?? reply.estimate));
    return sum;
  }
}

/** The `check` of each reply that rewrote the cache. A session's first reply has none to lose. */
function rewritesAmong(replies: Iterable<Reply<SessionUsage>>): Set<number> {
  const inOrder = Array.from(replies, (reply) => ({ ...reply, usage: { ...reply.usage } }))
    .sort((a, b) => a.time - b.time);
  const contexts = new Map<SessionUsage, number>();
  const rewrites = new Set<number>();
  for (const { session, usage, check } of inOrder) {
    const hasLostCache = usage.cache_read < (contexts.get(session) ?? 0) / 2;
    if (hasLostCache && usage.cache_write > usage.cache_read) rewrites.add(check);
    contexts.set(session, promptTokens(usage));
  }
  return rewrites;
}
