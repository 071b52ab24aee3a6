/** What is true of a corpus, counted while it is written. */

export type Place = "prompt" | "reply" | "toolResult";

export const PLANTED_WORD = "quokkazephyr";

export interface Tokens {
  input: number;
  output: number;
  cacheCreation: number;
  cacheRead: number;
}

export interface SessionTruth {
  path: string;
  /** The session that started this subagent. */
  parent?: string;
  bytes: number;
  prompts: number;
  toolCalls: number;
  /** With those of the subagents that have no log of their own. */
  tokens: Tokens;
}

/** The contents of truth.json. */
export interface Truth {
  tokens: Tokens;
  planted: { word: string; sessions: Record<string, Place> };
  byModel: Record<string, Tokens>;
  byDay: Record<string, Tokens>;
  bySession: Record<string, SessionTruth>;
}

export function emptyTruth(): Truth {
  const planted = { word: PLANTED_WORD, sessions: {} };
  return { tokens: noTokens(), planted, byModel: {}, byDay: {}, bySession: {} };
}

/** Adds one reply to the totals that cut across sessions. */
export function countReply(truth: Truth, model: string, time: number, tokens: Tokens): void {
  const day = new Date(time).toISOString().slice(0, 10);
  truth.byModel[model] ??= noTokens();
  truth.byDay[day] ??= noTokens();
  for (const total of [truth.tokens, truth.byModel[model], truth.byDay[day]]) {
    addTokens(total, tokens);
  }
}

/** With its keys in the order of logbook's reports. */
export function sorted({ tokens, planted, byModel, byDay, bySession }: Truth): Truth {
  return {
    tokens,
    planted: { ...planted, sessions: sortedByKey(planted.sessions) },
    byModel: sortedByKey(byModel),
    byDay: sortedByKey(byDay),
    bySession: sortedByKey(bySession),
  };
}

export function noTokens(): Tokens {
  return { input: 0, output: 0, cacheCreation: 0, cacheRead: 0 };
}

export function addTokens(total: Tokens, more: Tokens): void {
  total.input += more.input;
  total.output += more.output;
  total.cacheCreation += more.cacheCreation;
  total.cacheRead += more.cacheRead;
}

function sortedByKey<T>(record: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1)));
}
