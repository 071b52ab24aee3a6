/** Plays out one session or subagent, and counts what it puts in its log. */
import type { Filler } from "./filler.ts";
import { type Envelope, type Json, Log, type Stamp } from "./log.ts";
import { BASE62, HEX, type Random, times } from "./random.ts";
import { type ToolCall, Tools } from "./tools.ts";
import {
  addTokens,
  countReply,
  noTokens,
  type Place,
  PLANTED_WORD,
  type Tokens,
  type Truth,
} from "./truth.ts";

export const DAY_MS = 86_400_000;
const MODELS = [
  "claude-sonnet-4-5-20250929",
  "claude-sonnet-4-5-20250929",
  "claude-opus-4-5-20251101",
  "claude-opus-4-5-20251101",
  "claude-haiku-4-5-20251001",
];

/** What a session shares with its subagents. */
export interface Setting {
  out: string;
  random: Random;
  filler: Filler;
  truth: Truth;
}

type Message = Json & Stamp;

export class Session {
  private readonly random: Random;
  private readonly filler: Filler;
  private readonly tools: Tools;
  private readonly log: Log;
  private readonly counts = { prompts: 0, toolCalls: 0, tokens: noTokens() };
  private readonly hasPlaceholders: boolean;
  private readonly hasHooks: boolean;
  private readonly turnEnds: string[] = [];
  private model: string;
  private context = 0;
  private subagentBytes = 0;

  constructor(
    private readonly setting: Setting,
    envelope: Envelope,
    private clock: number,
    private plantIn?: Place,
  ) {
    this.random = setting.random;
    this.filler = setting.filler;
    this.tools = new Tools(this.random, this.filler, envelope.cwd);
    this.log = new Log(envelope);
    this.model = this.random.pick(MODELS);
    this.hasPlaceholders = this.random.chance(1 / 3);
    this.hasHooks = this.random.chance(0.2);
  }

  /** The size of its log and its subagents' logs. */
  get bytes(): number {
    return this.log.bytes + this.subagentBytes;
  }

  /** Adds whole turns, at least one, until there are about `budget` bytes. */
  fill(budget: number): void {
    const r = this.random;
    for (let left = r.chance(0.21) ? 3 : 0; left > 0; left--) this.warmUp();
    do {
      this.startTurn();
      for (let steps = r.skewed(3, 1.2, 80); steps > 0 && this.bytes < budget; steps--) {
        const hasRoom = budget - this.bytes > 100_000;
        if (hasRoom && r.chance(0.05)) this.delegate();
        else this.useTools();
      }
      if (this.takeWord("toolResult")) this.runCalls([this.tools.bash(PLANTED_WORD)]);
      this.endTurn();
    } while (this.bytes < budget);

    const title = this.filler.prose(5);
    this.log.add(
      this.log.isLate
        ? { type: "ai-title", aiTitle: title, sessionId: this.log.envelope.sessionId }
        : { type: "summary", summary: title, leafUuid: this.log.leaf },
    );
  }

  /** Writes the log, dated by its last record, and enters it in the truth. */
  save(): void {
    const { cwd, sessionId, agentId } = this.log.envelope;
    const id = agentId ? `agent-${agentId}` : sessionId;
    const project = `.claude/projects/${cwd.replace(/[^A-Za-z0-9]/g, "-")}`;
    const path = `${agentId ? `${project}/${sessionId}/subagents` : project}/${id}.jsonl`;
    this.log.save(`${this.setting.out}/${path}`, new Date(this.clock));
    const parent = agentId && sessionId;
    this.setting.truth.bySession[id] = { path, parent, bytes: this.log.bytes, ...this.counts };
  }

  /** Some versions start each session with idle subagents, whose logs are many and tiny. */
  private warmUp(): void {
    const agentId = `a${this.random.chars(HEX, 16)}`;
    const subagent = new Session(this.setting, { ...this.log.envelope, agentId }, this.clock);
    subagent.prompt("Warmup");
    subagent.respond([{ type: "text", text: this.filler.prose(30) }], "end_turn");
    subagent.save();
    this.subagentBytes += subagent.bytes;
  }

  private startTurn(): void {
    const { random: r, filler, log } = this;
    if (this.turnEnds.length > 1 && r.chance(0.05)) log.leaf = r.pick(this.turnEnds.slice(-4, -1));
    if (r.chance(0.04)) this.model = r.pick(MODELS);
    const { uuid: messageId, timestamp } = this.stamp(r.skewed(90_000, 1.5, DAY_MS / 2));
    const backups = times(r.skewed(2, 1.1, 40), () => [filler.file(), {
      backupFileName: `${r.chars(HEX, 16)}@v1`,
      version: 1,
      backupTime: timestamp,
    }]);
    const snapshot = { messageId, trackedFileBackups: Object.fromEntries(backups), timestamp };
    log.add({ type: "file-history-snapshot", messageId, snapshot, isSnapshotUpdate: false });
    this.prompt(this.text("prompt", r.skewed(40, 2, 20_000)));
  }

  private prompt(content: string): void {
    this.log.chain({ type: "user", message: { role: "user", content }, ...this.stamp(1) });
    this.counts.prompts++;
  }

  private endTurn(): void {
    const text = this.text("reply", this.random.skewed(80, 1.1, 5000));
    const [reply] = this.respond([{ type: "text", text }], "end_turn");
    this.turnEnds.push(reply.uuid);
    const durationMs = this.random.skewed(45_000, 1, 3_600_000);
    const stamp = this.stamp(20);
    this.log.chain({ type: "system", subtype: "turn_duration", durationMs, ...stamp });
  }

  private useTools(): Message[] {
    const count = this.random.chance(0.22) ? this.random.int(2, 4) : 1;
    return this.runCalls(times(count, () => this.tools.any()));
  }

  /** One reply that makes these calls, and their results. Returns the lines of both. */
  private runCalls(calls: ToolCall[], whileRunning?: (callId: string) => void): Message[] {
    const { random: r, filler } = this;
    const blocks: Json[] = [];
    if (r.chance(0.4)) {
      const thinking = filler.prose(r.skewed(45, 1.4, 8000));
      blocks.push({
        type: "thinking",
        thinking,
        signature: filler.base64(300 + thinking.length / 2),
      });
    }
    if (r.chance(0.5)) blocks.push({ type: "text", text: filler.prose(r.skewed(16, 0.6, 99)) });
    const uses = calls.map(({ name, input }) => {
      const id = `toolu_01${r.chars(BASE62, 22)}`;
      return { type: "tool_use", id, name, input, caller: { type: "direct" } };
    });
    const asked = this.respond([...blocks, ...uses], "tool_use").slice(blocks.length);
    const results = calls.map((call, at) => {
      whileRunning?.(uses[at].id);
      this.reportProgress(call, uses[at].id);
      return this.result(call, uses[at].id, asked[at].uuid);
    });
    return [...asked, ...results];
  }

  private result({ content, detail, failed }: ToolCall, id: string, askedIn: string): Message {
    const block = { tool_use_id: id, type: "tool_result", content, is_error: failed };
    const line = {
      type: "user",
      message: { role: "user", content: [block] },
      ...this.stamp(this.random.skewed(400, 1.6, 120_000)),
      toolUseResult: this.log.envelope.agentId ? undefined : detail,
      sourceToolAssistantUUID: askedIn,
    };
    this.log.chain(line);
    this.counts.toolCalls++;
    return line;
  }

  /** Runs a subagent, which has a log of its own, is echoed in this one, or both. */
  private delegate(): void {
    const r = this.random;
    const agentId = `a${r.chars(HEX, 16)}`;
    const prompt = this.filler.prose(r.skewed(110, 0.7, 2000));
    const hasLog = r.chance(0.62);
    const isEchoed = !hasLog || r.chance(0.06);
    this.runCalls([this.tools.task(agentId, prompt)], (callId) => {
      const subagent = new Session(this.setting, { ...this.log.envelope, agentId }, this.clock);
      subagent.prompt(prompt);
      const messages = times(r.skewed(7, 1.3, 50), () => subagent.useTools()).flat();
      if (isEchoed) this.echo(callId, messages, { prompt, agentId });
      if (hasLog) {
        subagent.endTurn();
        subagent.save();
        this.subagentBytes += subagent.bytes;
      } else {
        addTokens(this.counts.tokens, subagent.counts.tokens);
      }
      this.clock = subagent.clock;
    });
  }

  /** Some versions add to each echo all the messages before it. */
  private echo(callId: string, messages: Message[], subagent: Json): void {
    const hasHistory = messages.length < 40 && this.random.chance(0.17);
    for (const [at, message] of messages.entries()) {
      const normalizedMessages = hasHistory ? messages.slice(0, at) : [];
      const data = { message, normalizedMessages, type: "agent_progress", ...subagent };
      this.progress(callId, data, { uuid: this.random.uuid(), timestamp: message.timestamp });
    }
  }

  /** What hooks and slow commands report while a call runs. */
  private reportProgress({ name }: ToolCall, callId: string): void {
    const r = this.random;
    for (const hookEvent of this.hasHooks ? ["PreToolUse", "PostToolUse"] : []) {
      const hookName = `${hookEvent}:${name}`;
      const data = { type: "hook_progress", hookEvent, hookName, command: "scripts/check.sh" };
      this.progress(callId, data, this.stamp(5));
    }
    if (name !== "Bash" || !r.chance(0.1)) return;
    const lines = this.filler.log(r.skewed(7, 1.3, 200));
    const [output, fullOutput] = [lines.slice(-5).join("\n"), lines.join("\n")];
    const seconds = r.skewed(8, 1, 300);
    for (let elapsedTimeSeconds = 1; elapsedTimeSeconds <= seconds; elapsedTimeSeconds++) {
      const data = { output, fullOutput, elapsedTimeSeconds, totalLines: lines.length };
      this.progress(callId, { type: "bash_progress", ...data }, this.stamp(1000));
    }
  }

  private progress(callId: string, data: Json, stamp: Stamp): void {
    const ids = { toolUseID: callId, parentToolUseID: callId };
    this.log.chain({ type: "progress", data, ...ids, ...stamp });
  }

  /** Writes one reply, a line for each block, and returns those lines. */
  private respond(blocks: Json[], stopReason: string): Message[] {
    const r = this.random;
    const untilMidnight = DAY_MS - this.clock % DAY_MS;
    if (untilMidnight < 60_000) this.clock += untilMidnight; // Six blocks take 48 s at most.
    const tokens = this.spend(blocks);
    const id = `msg_01${r.chars(BASE62, 22)}`;
    const requestId = `req_011${r.chars(BASE62, 21)}`;
    const earlyOutput = this.hasPlaceholders ? r.int(1, 9) : tokens.output;
    return blocks.map((block, at) => {
      const isLast = at === blocks.length - 1;
      const message = {
        model: this.model,
        id,
        type: "message",
        role: "assistant",
        content: [block],
        stop_reason: isLast ? stopReason : null,
        stop_sequence: null,
        usage: {
          input_tokens: tokens.input,
          cache_creation_input_tokens: tokens.cacheCreation,
          cache_read_input_tokens: tokens.cacheRead,
          cache_creation: {
            ephemeral_5m_input_tokens: tokens.cacheCreation,
            ephemeral_1h_input_tokens: 0,
          },
          output_tokens: isLast ? tokens.output : earlyOutput,
          service_tier: "standard",
          inference_geo: "global",
        },
      };
      const line = { message, requestId, type: "assistant", ...this.stamp(r.int(300, 8000)) };
      this.log.chain(line);
      return line;
    });
  }

  /** Invents the tokens of a reply, and counts them. */
  private spend(blocks: Json[]): Tokens {
    const r = this.random;
    if (this.context === 0 || this.context > 170_000) this.context = r.int(12_000, 30_000);
    const tokens = {
      input: r.int(1, 12),
      output: 20 + Math.ceil(JSON.stringify(blocks).length / 4),
      cacheCreation: r.skewed(900, 1.1, 25_000),
      cacheRead: this.context,
    };
    this.context += tokens.cacheCreation;
    addTokens(this.counts.tokens, tokens);
    countReply(this.setting.truth, this.model, this.clock, tokens);
    return tokens;
  }

  private text(place: Place, words: number): string {
    const prose = this.filler.prose(words);
    return this.takeWord(place) ? `${prose} See ${PLANTED_WORD} for details.` : prose;
  }

  /** Whether the planted word is due in this place. It is due only once. */
  private takeWord(place: Place): boolean {
    if (this.plantIn !== place) return false;
    this.plantIn = undefined;
    return true;
  }

  private stamp(elapsedMs: number): Stamp {
    this.clock += elapsedMs;
    return { uuid: this.random.uuid(), timestamp: new Date(this.clock).toISOString() };
  }
}
