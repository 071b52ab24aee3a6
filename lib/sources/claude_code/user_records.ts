/** The records that are not the model's: prompts, tool results, commands and notices. */
import { asFields, type Fields } from "../../base/json.ts";
import { spokenText } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import { interruption, withdrawDialog } from "../dialogs.ts";
import {
  addCaveat,
  addLink,
  addMessage,
  addPrompt,
  followsCaveat,
  isLate,
  noteMessage,
  parentOfNotice,
} from "./chain.ts";
import { approvePlan, closeDialog, planToImplement } from "./dialogs.ts";
import { dropCommand, noteSent, showAbandoned, showSent, takeFromQueue } from "./queue.ts";
import type { ClaudeRecord } from "./state.ts";
import { titleByPrompt, titleBySender } from "./titles.ts";
import { readUserText, stopsTurn, type UserText } from "./user_text.ts";

const EXIT_COMMAND = /^\/(exit|quit|clear)\b/;

export function decodeUser(record: ClaudeRecord, content: Block[]): void {
  const { fields, state, emit, time, id } = record;
  if (content.some(({ type }) => type === "tool_result")) return decodeResults(record, content);
  if (fields.isCompactSummary === true) {
    const summary = spokenText(content);
    emit({ type: "compaction", time, id: `${id}-summary`, summary, before: state.kept });
    state.kept = undefined;
    noteMessage(record);
    return emit({ type: "link", time, id });
  }
  const said = withSender(readUserText(content, followsCaveat(record)), fields);
  if (said.kind === "prompt" || said.kind === "command") decodePrompt(record, said);
  else decodeNotice(record, said);
}

/** Something that was queued, and given to the model in mid-turn. */
export function decodeQueued(record: ClaudeRecord, attachment: Fields, content: Block[]): void {
  const { state, emit } = record;
  const said = withSender(readUserText(content), attachment);
  if (said.kind === "peer") return decodeNotice(record, said);
  const isTyped = (said.kind === "prompt" || said.kind === "command") &&
    (said.isSent || (attachment.commandMode ?? "prompt") === "prompt");
  if (!isTyped || !takeFromQueue(state.queue, said.content, true)) return addLink(record);
  showSent(state.queue, emit, false);
  state.turn = "prompt";
  addMessage(record, "user", said.content);
}

/** Newer versions write the commands that the model is not told of as system records. */
export function decodeLocalCommand(record: ClaudeRecord, content: Block[]): void {
  const said = readUserText(content);
  decodeNotice(record, {
    kind: said.kind === "command" ? "local" : "output",
    content: said.content,
  });
}

/** For the records that show a turn to be over, whatever its last message was. */
export function endTurn({ state, emit, time }: ClaudeRecord): void {
  // These were sent, but no record of their own is coming any more.
  const { sent, dequeued, dequeuedAt } = state.queue;
  const hasUnshown = sent.length > 0 && !(dequeued && dequeuedAt !== undefined);
  if (hasUnshown) showSent(state.queue, emit, true);
  if (state.turn || hasUnshown) emit({ type: "activity", time, phase: "open" });
  state.turn = undefined;
  state.calls = [];
}

/** Corrects the kind of a text that looks like a person's, if its record says otherwise. */
function withSender(said: UserText, { origin, isMeta }: Fields): UserText {
  if (said.kind === "peer" || said.kind === "caveat" || said.kind === "interruption") return said;
  if (said.kind === "prompt" && said.isSent) return said;
  const sender = asFields(origin).kind ?? "human";
  const text = spokenText(said.content);
  if (sender === "peer" && text) return { kind: "peer", subject: text, content: said.content };
  if (isMeta === true) {
    return { kind: text.startsWith("Caveat:") ? "caveat" : "context", content: [] };
  }
  return sender === "human" ? said : { kind: "notice", content: said.content };
}

function decodeResults(record: ClaudeRecord, blocks: Block[]): void {
  const { fields, state, emit, time, id } = record;
  // A person can add words as they allow a call.
  const texts = blocks.filter(({ type }) => type === "text");
  const added = texts.length > 0 ? withSender(readUserText(texts), fields) : undefined;
  const isAdded = added?.kind === "prompt";
  const content = isAdded ? blocks.filter(({ type }) => type !== "text") : blocks;
  noteMessage(record);
  emit({ type: "message", time, id, role: "tool_result", content });
  closeDialog(record, content);

  // A result can be written after the end of its turn, and starts no other.
  const isAfterEnd = !state.turn && state.calls.length === 0 && state.reply !== undefined;
  state.turn = "result";
  state.calls = state.calls.filter((call) =>
    !content.some((block) => block.type === "tool_result" && block.tool_use_id === call)
  );
  if (isAdded) noteSent(state.queue, added.content, time);
  if (state.calls.length === 0) showSent(state.queue, emit, false);
  if (!isAdded && (isAfterEnd || content.some(stopsTurn))) endTurn(record);
}

function decodePrompt(record: ClaudeRecord, { kind, content }: UserText): void {
  const { state, emit, time } = record;
  const isNew = takeFromQueue(state.queue, content, false);
  settleQueue(record);
  state.queue.shown = [];
  const isAnswered = isLate(record) && !state.turn;
  state.turn = kind === "command" ? "command" : "prompt";
  withdrawDialog(record);
  if (!isNew) {
    addLink(record);
    return emit({ type: "activity", time, phase: "running" });
  }
  const plan = planToImplement(spokenText(content));
  titleByPrompt(record, plan);
  if (plan === undefined) addPrompt(record, content);
  else {
    // "Approve and clear context" is logged as a rejection, and then a new root with the plan.
    approvePlan(record, plan);
    addMessage(record, "user", content);
  }
  if (isAnswered) endTurn(record);
}

/** Before a record that a person typed, makes messages of all that they queued earlier. */
function settleQueue({ state: { queue }, emit, time }: ClaudeRecord): void {
  showSent(queue, emit, true);
  showAbandoned(queue, time, emit);
  queue.dequeued = undefined;
}

function decodeNotice(record: ClaudeRecord, said: UserText): void {
  const { state, emit, time } = record;
  const { kind, content } = said;
  if (kind === "caveat") return addCaveat(record);
  if (kind === "interruption") {
    showSent(state.queue, emit, true);
    addLink(record);
    withdrawDialog(record);
    state.turn = undefined;
    state.calls = [];
    return emit(interruption(time));
  }

  const isExit = kind === "local" && EXIT_COMMAND.test(spokenText(content));
  if (kind === "local") takeFromQueue(state.queue, content, false);
  if (kind === "output") dropCommand(state.queue);
  if (isExit) {
    settleQueue(record);
    withdrawDialog(record);
  }
  if (content.length === 0) addLink(record);
  else {
    state.queue.dequeued = undefined;
    addMessage(record, "system", content, parentOfNotice(record));
  }

  if (said.kind === "peer") titleBySender(record, said.subject);
  // A command that prints something has been dealt with by the client.
  if (isExit || (kind === "output" && state.turn === "command")) endTurn(record);
  else if (kind === "peer" || (kind === "notice" && content.length > 0)) {
    state.turn = "prompt";
    emit({ type: "activity", time, phase: "running" });
  }
}
