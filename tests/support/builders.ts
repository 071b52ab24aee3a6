/** Small builders of messages and of other tools' records. */
import type { NewEvent, Node, Session } from "../../lib/mod.ts";

export const user = (content: string, more = {}) =>
  ({ type: "message", role: "user", content, ...more }) as const;
export const reply = (content: string, more = {}) =>
  ({ type: "message", role: "assistant", content, ...more }) as const;
export const call = (id: string, name = "Bash", input: unknown = {}): NewEvent => ({
  type: "message",
  role: "assistant",
  content: [{ type: "tool_use", id, name, input }],
});
export const result = (id: string, content = "done"): NewEvent => ({
  type: "message",
  role: "tool_result",
  content: [{ type: "tool_result", tool_use_id: id, content }],
});

/** The text of each node, or the type of its first block if that is not text. */
export function textsOf(nodes: Pick<Node, "content">[]): string[] {
  return nodes.map(({ content: [block] }) => block?.type === "text" ? block.text : block?.type);
}

export async function pathOf(session: Session): Promise<string[]> {
  return textsOf(await session.nodes());
}

/** Writes the lines of a Claude Code log, each the child of the one before. */
export class ClaudeLog {
  readonly lines: Record<string, unknown>[] = [];

  constructor(readonly id: string, readonly cwd = "/shop", readonly start = Date.now() - 60_000) {}

  get path(): string {
    return `.claude/projects/-shop/${this.id}.jsonl`;
  }

  get text(): string {
    return this.lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  }

  line(fields: Record<string, unknown>): this {
    const { length } = this.lines;
    const timestamp = new Date(this.start + length).toISOString();
    const links = {
      uuid: `${this.id}-line-${length}`,
      parentUuid: this.lines.at(-1)?.uuid ?? null,
    };
    this.lines.push({ ...links, timestamp, cwd: this.cwd, sessionId: this.id, ...fields });
    return this;
  }

  user(content: unknown, more = {}): this {
    return this.line({ type: "user", message: { role: "user", content }, ...more });
  }

  reply(block: string | object, message = {}, more = {}): this {
    const content = [typeof block === "string" ? { type: "text", text: block } : block];
    const usage = { input_tokens: 10, output_tokens: 5 };
    const id = `msg-${this.id}-${this.lines.length}`;
    return this.line({
      type: "assistant",
      message: { id, model: "claude-sonnet-4-5", content, usage, ...message },
      ...more,
    });
  }

  call(id: string, name: string, input: object, message = {}): this {
    return this.reply({ type: "tool_use", id, name, input }, message);
  }

  result(id: string, content = "done", block = {}, more = {}): this {
    return this.user([{ type: "tool_result", tool_use_id: id, content, ...block }], more);
  }
}

export function utf16(text: string, littleEndian = true): Uint8Array {
  const view = new DataView(new ArrayBuffer(2 * text.length + 2));
  `\ufeff${text}`.split("").forEach((unit, at) =>
    view.setUint16(2 * at, unit.charCodeAt(0), littleEndian)
  );
  return new Uint8Array(view.buffer);
}

/** The same text as people and their editors save it. */
export function savedVariants(text: string): Record<string, Uint8Array> {
  const bytes = (text: string) => new TextEncoder().encode(text);
  const crlf = text.replaceAll("\n", "\r\n");
  return {
    bom: bytes(`\ufeff${text}`),
    crlf: bytes(crlf),
    "utf-16le": utf16(crlf),
    "utf-16be": utf16(text, false),
    "blank lines": bytes(`\n${text.replaceAll("\n", "\n \n")}`),
    "no final newline": bytes(text.trimEnd()),
  };
}

/** A seeded source of whole numbers below a bound. */
export function seeded(seed: number): (bound: number) => number {
  return (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor(seed / 2 ** 32 * bound);
  };
}

/** How many times longer than usual the random tests run. */
export const EFFORT = Number(Deno.env.get("LOGBOOK_TEST_EFFORT") ?? 1);
