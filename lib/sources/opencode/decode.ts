/**
 * Turns a session into events. Each event has the time at which it happened. What a reply gains
 * comes after what it already had, so that whoever follows the session can tell what is new.
 *
 * A reply still changes while it is written, so `subscribe` can give an event in an early form, or
 * repeat or miss one when calls run side by side. A prompt that 2.x has queued shows once it is
 * delivered.
 */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { later, toUtc } from "../../base/time.ts";
import { hasTokens, spokenText, textBlocks } from "../../events/content.ts";
import type { Block, Event, Role } from "../../events/types.ts";
import { interruption } from "../dialogs.ts";
import type { Emit } from "../source.ts";
import { stepsOf, toUniform, type UniformMessage } from "./message.ts";
import {
  announceAnswer,
  announceCall,
  blockOf,
  blocksOf,
  endOf,
  errorText,
  hasResultToSend,
  KNOWN_PARTS,
  resultOf,
  startOf,
  wasAbandoned,
  wasRefused,
} from "./parts.ts";
import type { Header, Session, StoredMessage } from "./session.ts";
import { usageOf } from "./usage.ts";

const PLACEHOLDER_TITLE = /^(New|Child) session - \d{4}-/;
const SUBAGENT_PREAMBLE = /^You are a subagent.*\n+/;
/** Instructions to the model, and changes of settings that show in the replies anyway. */
const BOOKKEEPING = new Set(["system", "agent-switched", "model-switched", "location-switched"]);

export function decode(
  { header, messages }: Session,
  emit: Emit,
  passOver: (type: string) => void = () => {},
): void {
  const decoder = new SessionDecoder(header, emit, passOver);
  let isReverted = false;
  for (const message of messages) {
    isReverted ||= message.id === header?.revertedFrom;
    decoder.add(message, isReverted);
  }
  decoder.finish();
}

class SessionDecoder {
  readonly #created: string;
  /** For each message, the node that is active after it. */
  readonly #ends = new Map<string, string | null>([["", null]]);
  readonly #nodes = new Set<string>();
  #node: string | null = null;
  /** The latest message that opencode has not deleted. */
  #lastKept = "";
  /** The latest message that is neither deleted nor undone. */
  #lastActive = "";
  #latestTime = "";
  #model = "";
  /** How the latest reply ended its turn, if badly. */
  #failure: "failed" | "interrupted" | undefined;
  #isAsking = false;
  /** The first message that the coming summary leaves as it is. */
  #keptFrom = "";

  constructor(
    readonly header: Header | undefined,
    readonly output: Emit,
    readonly passOver: (type: string) => void,
  ) {
    this.#created = toUtc(header?.created);
    if (!header) return;
    this.#emit({
      type: "details",
      time: this.#created,
      cwd: header.directory,
      title: PLACEHOLDER_TITLE.test(header.title) ? undefined : header.title,
      parent: header.parent || undefined,
    });
  }

  add(stored: StoredMessage, isReverted: boolean): void {
    const isDeleted = stored.deletedAfter !== undefined;
    const message = toUniform(stored, isDeleted || isReverted);
    this.#goTo(stored.deletedAfter ?? this.#lastKept, message.time);
    if (stored.data) this.#decode(message);
    this.#ends.set(message.id, this.#node);
    if (!isDeleted) this.#lastKept = message.id;
    if (!message.isUndone) this.#lastActive = message.id;
    if (this.#isCopied(message)) this.#emit({ type: "inherited", time: this.#created });
  }

  finish(): void {
    const time = this.#latestTime;
    if (this.#goTo(this.#lastActive, time)) this.#emit({ type: "activity", time, phase: "open" });
  }

  readonly #emit = (event: Event): void => {
    this.#latestTime = later(this.#latestTime, event.time);
    if (event.type === "message") this.#nodes.add(event.id);
    if (event.type === "question") this.#isAsking = true;
    if (event.type === "answer" || event.type === "dismissed") this.#isAsking = false;
    this.output(event);
  };

  /** Goes back to the end of a message, and says whether that left a branch. */
  #goTo(messageId: string, time: string): boolean {
    const node = this.#ends.get(messageId);
    if (node === undefined || node === this.#node) return false;
    this.#withdrawQuestion(time);
    this.#emit({ type: "fork", time, node });
    this.#node = node;
    return true;
  }

  /** A fork gives its parent's messages new ids, and keeps their times. */
  #isCopied({ time }: UniformMessage): boolean {
    return time !== "" && time < this.#created;
  }

  #decode(message: UniformMessage): void {
    const { id, type, data, time } = message;
    for (const part of message.parts) {
      if (!KNOWN_PARTS.has(asText(part.type))) this.passOver(`part/${asText(part.type)}`);
    }
    switch (type) {
      case "user":
        return this.#addPrompt(message);
      case "assistant":
        return this.#addReply(message);
      case "compaction":
        if (data.status === "completed") {
          this.#addSummary(message, asText(data.summary), asText(asFields(data.metadata).keepID));
        }
        return this.#addUsage(message, data);
      case "idle":
        if (data.outcome === "failed") return this.#fail(message);
        if (data.outcome === "interrupted") return this.#interrupt(time);
        return this.#endTurn(time);
      case "synthetic":
      case "skill":
        return this.#addMessage(id, time, "system", textBlocks(asText(data.text)));
      case "shell": {
        const text = `$ ${asText(data.command)}\n${asText(asFields(data.output).output)}`;
        return this.#addMessage(id, time, "system", textBlocks(text));
      }
      default:
        if (!BOOKKEEPING.has(type)) this.passOver(type);
    }
  }

  #addMessage(id: string, time: string, role: Role, content: Block[], model?: string): void {
    if (content.length === 0) return;
    this.#emit({ type: "message", time, id, role, content, model });
    this.#node = id;
  }

  #addPrompt({ id, time, data, parts, isV2 }: UniformMessage): void {
    this.#failure = undefined;
    this.#withdrawQuestion(time);
    if (isV2) {
      const text = asText(data.text);
      const typed = this.header?.parent ? text.replace(SUBAGENT_PREAMBLE, "") : text;
      const files = asList(data.files).map((file) => ({ ...asFields(file), type: "file" }));
      return this.#addMessage(id, time, "user", [...textBlocks(typed), ...blocksOf(files)]);
    }
    // opencode and its plugins add reminders, notices and the text of files to what was typed.
    const isAdded = (part: Fields): boolean => part.synthetic === true || part.ignored === true;
    const typed = blocksOf(parts.filter((part) => !isAdded(part)));
    this.#addMessage(id, time, "user", typed);
    const added = blocksOf(parts.filter(isAdded));
    this.#addMessage(typed.length > 0 ? `${id}-added` : id, time, "system", added);
    this.#keptFrom = asText(parts.find(({ type }) => type === "compaction")?.tail_start_id);
  }

  #addReply(message: UniformMessage): void {
    const { data, parts, time, completed, model, provider } = message;
    this.#failure = undefined;
    this.#withdrawQuestion(time);
    this.#emit({ type: "activity", time, phase: "running" });
    if (model && this.#model !== `${provider} ${model}`) {
      this.#emit({ type: "details", time, provider, model });
      this.#model = `${provider} ${model}`;
    }

    // Some providers give another reason, such as `stop` or `unknown`, for a reply with calls.
    const goesOn = data.finish === "tool-calls" ||
      (!!data.finish && stepsOf(parts).at(-1)!.some(hasResultToSend));
    const endsTurn = completed !== "" && !data.error && !goesOn;
    if (data.summary === true && endsTurn) this.#addSummaryReply(message);
    else this.#addSteps(message, endsTurn);

    const { name, type } = asFields(data.error);
    const end = completed || later(time, this.#latestTime);
    if (name === "MessageAbortedError" || type === "aborted") this.#interrupt(end);
    else if (data.error) this.#fail(message);
    else if (completed && parts.some(wasRefused)) this.#interrupt(end);
    else if (!completed && parts.some(wasAbandoned)) this.#interrupt(end);
    else if (endsTurn) this.#endTurn(end);
  }

  /** In 1.x, the summary of a compaction is a reply. */
  #addSummaryReply(message: UniformMessage): void {
    const { id, data, parts, time, model } = message;
    const blocks = blocksOf(parts);
    const thoughts = blocks.filter(({ type }) => type === "thinking");
    const node = `${id}-thinking`;
    this.#addMessage(node, time, "assistant", thoughts, model);
    if (thoughts.length > 0) this.#emit({ type: "hidden", time, node });
    this.#addSummary(message, spokenText(blocks), this.#keptFrom);
    this.#addUsage(message, data);
  }

  #addSteps(message: UniformMessage, endsTurn: boolean): void {
    const steps = stepsOf(message.parts);
    for (const [at, parts] of steps.entries()) {
      const id = at === 0 ? message.id : `${message.id}-step${at + 1}`;
      this.#addStep({ ...message, id, parts }, endsTurn && at === steps.length - 1);
      // A message of several requests has the counts of only the last.
      const counts = steps.length > 1
        ? parts.find(({ type }) => type === "step-finish")
        : message.data;
      if (counts) this.#addUsage(message, counts, at);
    }
  }

  /** One request's blocks, and the results of its calls. */
  #addStep({ id, parts, time: began, completed, model }: UniformMessage, endsTurn: boolean): void {
    const blocks = parts.flatMap((part) => {
      const block = blockOf(part);
      return block ? { part, block } : [];
    });
    let time = began;
    for (const [at, { part, block }] of blocks.entries()) {
      const ends_turn = endsTurn && at === blocks.length - 1 && block.type !== "tool_use";
      time = later(time, ends_turn ? completed : startOf(part));
      this.#emit({
        type: "message",
        time,
        id: at === 0 ? id : `${id}-${at + 1}`,
        role: "assistant",
        content: [block],
        model: model || undefined,
        continues: at > 0 || undefined,
        ends_turn,
      });
      this.#node = id;
      if (block.type === "tool_use") announceCall(block, time, this.#emit);
    }
    for (const [at, { part, block }] of blocks.entries()) {
      if (block.type !== "tool_use") continue;
      const result = resultOf(part);
      if (!result) continue;
      const ended = endOf(part) || time;
      this.#addMessage(`${id}-result${at + 1}`, ended, "tool_result", [result]);
      if (block.name === "question") announceAnswer(part, ended, this.#emit);
    }
  }

  #addSummary(
    { id, time, completed, isUndone }: UniformMessage,
    summary: string,
    keptFrom: string,
  ): void {
    // An undone summary must not come between messages that are still on the path.
    const before = !isUndone && this.#nodes.has(keptFrom) ? keptFrom : undefined;
    this.#emit({ type: "compaction", time: completed || time, id, summary, before });
    if (!before) this.#node = id;
  }

  #addUsage(message: UniformMessage, counts: Fields, step = 0): void {
    const { time, model, provider, isV2 } = message;
    const usage = usageOf(counts, { isV2, provider, version: this.header?.version ?? "" });
    if (!usage.cost_usd && !hasTokens(usage)) {
      const isWhole = message.completed && message.data.finish && !message.data.error;
      if (isWhole && !this.#isCopied(message)) {
        this.#emit({ type: "tokens_missing", time, replies: 1 });
      }
      return;
    }
    this.#emit({
      type: "usage",
      time,
      // A fork changes a reply's id, and an import its time of completion, so neither is used.
      reply: [time, step, model, usage.input, usage.output, usage.cache_read].join(" "),
      model,
      provider: provider || undefined,
      usage,
      copied: this.#isCopied(message),
    });
  }

  #fail({ id, time, completed, data, model }: UniformMessage): void {
    // 2.x tells of one failure in the reply, and again when it goes idle.
    if (this.#failure !== "failed") {
      const content = textBlocks(errorText(data.error) || "the turn failed");
      this.#addMessage(`${id}-error`, completed || time, "error", content, model || undefined);
    }
    this.#failure = "failed";
    this.#withdrawQuestion(completed || time);
  }

  #interrupt(time: string): void {
    if (this.#failure !== "interrupted") this.#emit(interruption(time));
    this.#failure = "interrupted";
    this.#withdrawQuestion(time);
  }

  #endTurn(time: string): void {
    this.#emit({ type: "activity", time, phase: "open" });
    this.#withdrawQuestion(time);
  }

  #withdrawQuestion(time: string): void {
    if (this.#isAsking) this.#emit({ type: "dismissed", time });
  }
}
