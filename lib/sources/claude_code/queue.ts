/**
 * Prompts that were typed during a turn. `enqueue` has the text. After `dequeue` it comes again as
 * a user record. After `remove` it went to the model in mid-turn, and only newer versions write it
 * again, as an attachment. The queue's records are written at once, so messages may lag behind
 * them.
 */
import { asText, type Fields } from "../../base/json.ts";
import { compareTimes } from "../../base/time.ts";
import { spokenText } from "../../events/content.ts";
import { anthropicBlocks } from "../../events/formats/anthropic.ts";
import type { Block } from "../../events/types.ts";
import type { Emit } from "../source.ts";
import { readUserText } from "./user_text.ts";

export interface Queue {
  waiting: Prompt[];
  /** The model was given these. They become messages once no call is waiting for its result. */
  sent: Prompt[];
  /** The texts that became messages since the last prompt, in case their own records still come. */
  shown: string[];
  /** The next user record comes from the queue. */
  dequeued?: boolean;
  /** The time of that `dequeue`, until the prompt that it took is known. */
  dequeuedAt?: string;
  /** How many prompts have been queued, which gives each an id. */
  count: number;
}

interface Prompt {
  id: string;
  time: string;
  content: Block[];
  /** Its own record is about to come. */
  announced?: boolean;
  /** It was waiting at a `dequeue`, which does not say what it takes. */
  offered?: boolean;
}

const MAX_PROMPTS = 64;
const COMMAND = /^\/[\w:-]+(\s|$)/;
const PASTE = /\[Pasted text #\d+[^\]]{0,40}\]/;

export function stepQueue(queue: Queue, record: Fields, time: string): void {
  const { kind, content } = readUserText(anthropicBlocks(record.content));
  const isTyped = kind === "prompt" || kind === "command";
  // Some versions do not say which prompt an operation is about.
  const hasText = kind !== "context";
  const { waiting } = queue;
  const match = waiting.findIndex((prompt) => textOf(prompt) === textOf({ content }));
  switch (record.operation) {
    case "enqueue":
      // Some versions put a prompt back when they cannot send it yet.
      if (!isTyped || waiting[match]?.offered) return;
      waiting.push(newPrompt(queue, content, time));
      if (waiting.length > MAX_PROMPTS) waiting.shift();
      return;
    case "dequeue":
      queue.dequeued = true;
      queue.dequeuedAt = time;
      for (const prompt of waiting) prompt.offered = true;
      return;
    case "remove": {
      // Prompts go ahead of notices, and commands wait for the turn to end.
      const at = hasText ? match : waiting.findIndex((prompt) => !COMMAND.test(textOf(prompt)));
      if (at < 0) return;
      const [prompt] = waiting.splice(at, 1);
      const reason = asText(record.reason);
      if (reason && !reason.startsWith("absorbed")) return;
      queue.sent.push({ ...prompt, announced: record.commandUuid !== undefined });
      return;
    }
    case "popOne":
      if (match >= 0) waiting.splice(match, 1);
      else if (!hasText) waiting.pop();
      return;
    case "popAll":
      queue.waiting = [];
  }
}

/** For words that reached the model in some other way than the queue, but in mid-turn too. */
export function noteSent(queue: Queue, content: Block[], time: string): void {
  if (takeFromQueue(queue, content, true)) queue.sent.push(newPrompt(queue, content, time));
}

/**
 * Takes a prompt that has a record of its own out of the queue. Gives false if it is a message
 * already. `isMidTurn` is for a record that never follows a `dequeue`.
 */
export function takeFromQueue(queue: Queue, content: Block[], isMidTurn: boolean): boolean {
  const text = textOf({ content });
  const isFromQueue = isMidTurn || queue.dequeued;
  for (const prompts of [queue.sent, queue.waiting]) {
    const at = prompts.findIndex((prompt) => textOf(prompt) === text);
    if (at < 0) continue;
    prompts.splice(at, 1);
    // The queue keeps its order, so those ahead of this one have left it with no record.
    if (prompts === queue.waiting && !isMidTurn) send(queue, prompts.slice(0, at).filter(isTaken));
    return true;
  }
  if (!isFromQueue) return true;
  const shownAt = queue.shown.indexOf(text);
  if (shownAt >= 0) {
    queue.shown.splice(shownAt, 1);
    return false;
  }
  const isOther = (prompt: Prompt): boolean => !isPartOf(text, textOf(prompt));
  // A prompt that is none of the queue's was typed afresh, so what was dequeued gets no record.
  // Commands prove nothing, since some are queued without their text.
  const isFresh = !isMidTurn && !/^[/!#]/.test(text) &&
    [...queue.waiting, ...queue.sent].every(isOther);
  if (isFresh) send(queue, queue.waiting.filter(isTaken).slice(0, 1));
  queue.waiting = queue.waiting.filter(isOther);
  queue.sent = queue.sent.filter(isOther);
  return true;
}

/**
 * For a record at `time` that shows the work on a prompt. If the last `dequeue` came before it and
 * no user record has followed, the prompt that it took gets none.
 */
export function sendDequeued(queue: Queue, time: string): void {
  if (!queue.dequeued || !queue.dequeuedAt || compareTimes(queue.dequeuedAt, time) >= 0) return;
  const prompt = queue.waiting.find(isTaken);
  if (!prompt) return;
  send(queue, [prompt]);
  queue.dequeuedAt = undefined;
}

/** A command that the client cannot run leaves the queue with no record but the complaint. */
export function dropCommand({ dequeued, waiting }: Queue): void {
  const at = waiting.findIndex((prompt) => prompt.offered && COMMAND.test(textOf(prompt)));
  if (dequeued && at >= 0) waiting.splice(at, 1);
}

/** Makes messages of the prompts that were sent. Until the `lastChance`, announced ones wait. */
export function showSent(queue: Queue, emit: Emit, lastChance: boolean): void {
  while (queue.sent.length > 0 && (lastChance || !queue.sent[0].announced)) {
    const prompt = queue.sent.shift()!;
    show(prompt, emit);
    queue.shown.push(textOf(prompt));
    if (queue.shown.length > MAX_PROMPTS) queue.shown.shift();
  }
}

/** A prompt that was typed afresh shows that older ones were never sent, as after a crash. */
export function showAbandoned(queue: Queue, time: string, emit: Emit): void {
  if (queue.dequeued) return;
  while (queue.waiting.length > 0 && compareTimes(queue.waiting[0].time, time) < 0) {
    const prompt = queue.waiting.shift()!;
    show(prompt, emit);
    emit({ type: "hidden", time: prompt.time, node: prompt.id });
  }
}

function isTaken(prompt: Prompt): boolean {
  return !!prompt.offered && !COMMAND.test(textOf(prompt));
}

function send(queue: Queue, prompts: Prompt[]): void {
  queue.waiting = queue.waiting.filter((prompt) => !prompts.includes(prompt));
  queue.sent.push(...prompts);
}

/** Several prompts may be joined into one record, and a paste is filled in only as it is sent. */
function isPartOf(sent: string, queued: string): boolean {
  if (PASTE.test(queued)) return queued.split(PASTE).every((part) => sent.includes(part));
  return `\n${sent}\n`.includes(`\n${queued}\n`);
}

function show({ id, time, content }: Prompt, emit: Emit): void {
  emit({ type: "message", time, id, role: "user", content });
}

function newPrompt(queue: Queue, content: Block[], time: string): Prompt {
  queue.count++;
  return { id: `queued-${queue.count}`, time, content };
}

function textOf({ content }: Pick<Prompt, "content">): string {
  return spokenText(content).trim();
}
