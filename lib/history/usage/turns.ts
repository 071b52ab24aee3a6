/** The cached fold behind `usage --by turn`: a session's turns, with their prompts and replies. */
import { sideRequestsOf } from "../../events/content.ts";
import { previewOf } from "../../progress/preview.ts";
import { startProgress, type State, stepProgress } from "../../progress/progress.ts";
import type { View } from "../../store/view.ts";
import { checkOf } from "./replies.ts";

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
    if (event.type === "message") {
      turn.checks.push(...sideRequestsOf(event).map((one) => checkOf(one)));
    }
  },
};
