/** What readers want from a message: its text, its tool calls and its tokens. */
import {
  asCount,
  asFields,
  asText,
  isContainer,
  isFields,
  leavesOf,
  stringify,
} from "../base/json.ts";
import { firstLine, withCommas } from "../base/text.ts";
import type { Block, EventOf, Usage } from "./types.ts";

export type ToolUse = Extract<Block, { type: "tool_use" }>;
export type ToolResult = Extract<Block, { type: "tool_result" }>;

export function textBlocks(text: string): Block[] {
  return text ? [{ type: "text", text }] : [];
}

/** A message's text blocks, without thinking or tools. */
export function spokenText(content: string | readonly Block[], separator = "\n\n"): string {
  if (typeof content === "string") return content;
  const texts: string[] = [];
  for (const block of content) {
    if (block.type === "text" && block.text) texts.push(block.text);
  }
  return texts.join(separator);
}

/** All that a person could read in a block, without JSON keys or encoded media. */
export function readableText(block: Block): string {
  switch (block.type) {
    case "tool_use":
      return [block.name, ...leavesOf(block.input)].join("\n");
    case "tool_result":
      return typeof block.content === "string"
        ? block.content
        : block.content.map(readableText).join("\n");
    default:
      return asText(block.text);
  }
}

export const GIST_FIELDS = [
  "description",
  "command",
  "file_path",
  "pattern",
  "prompt",
  "path",
  "cmd",
  "commands",
  "CommandLine",
  "TargetFile",
  "AbsolutePath",
  "toolSummary",
];

/** The one line of a tool call's input that says most about it. */
export function gistOf(input: unknown): string {
  if (typeof input === "string") return firstLine(input);
  for (const name of GIST_FIELDS) {
    const gist = firstLine(asText([asFields(input)[name]].flat()[0]));
    if (gist) return gist;
  }
  return "";
}

/** A call's input with its strings unescaped, since those are mostly commands and code. */
export function describeInput(input: unknown): string {
  const show = (value: unknown): string =>
    typeof value === "string" ? value : stringify(value, 2) ?? "";
  if (!isFields(input) || !isContainer(input)) return show(input);
  return Object.entries(input).map(([name, value]) => {
    const text = show(value);
    return `${name}:${text.includes("\n") ? "\n" : " "}${text}`;
  }).join("\n");
}

export function noUsage(): Usage {
  return { input: 0, output: 0, cache_read: 0, cache_write: 0 };
}

/** Most providers count cached tokens as part of the `prompt`, and logbook's `input` does not. */
export function usageOfPrompt(
  prompt: unknown,
  output: unknown,
  cacheRead: unknown,
  cacheWrite?: unknown,
): Usage {
  const cache_read = asCount(cacheRead);
  const cache_write = asCount(cacheWrite);
  const input = Math.max(0, asCount(prompt) - cache_read - cache_write);
  return { input, output: asCount(output), cache_read, cache_write };
}

export function promptTokens({ input, cache_read, cache_write }: Omit<Usage, "cost_usd">): number {
  return input + cache_read + cache_write;
}

/** What a running total has gained. A count that fell has gained nothing. */
export function usageSince(before: Usage, now: Usage): Usage {
  return {
    input: Math.max(0, now.input - before.input),
    output: Math.max(0, now.output - before.output),
    cache_read: Math.max(0, now.cache_read - before.cache_read),
    cache_write: Math.max(0, now.cache_write - before.cache_write),
  };
}

export function hasTokens(usage: Usage | null | undefined): usage is Usage {
  return !!usage && usage.input + usage.output + usage.cache_read + usage.cache_write > 0;
}

/** The side requests that are stored with a reply, as a source would give them. */
export function sideRequestsOf(
  { id, time, model = "", provider, side_requests }: EventOf<"message">,
): EventOf<"usage">[] {
  return side_requests?.map((request, at) => ({
    type: "usage",
    time,
    reply: `${id} ${time}/${at + 1}`,
    model: request.model ?? model,
    usage: request.usage,
    provider,
    side_request: true,
  })) ?? [];
}

export function describeTokens(
  { input, output, cache_read, cache_write }: Omit<Usage, "cost_usd">,
): string {
  const cached = `${withCommas(cache_read)} cache read, ${withCommas(cache_write)} cache write`;
  return `${withCommas(input)} in, ${withCommas(output)} out, ${cached}`;
}

export function sumUsage(a: Usage | null, b: Usage): Usage {
  if (!a) return b;
  const sum: Usage = {
    input: a.input + b.input,
    output: a.output + b.output,
    cache_read: a.cache_read + b.cache_read,
    cache_write: a.cache_write + b.cache_write,
  };
  if ((a.cost_usd ?? b.cost_usd) === undefined) return sum;
  return { ...sum, cost_usd: sumAmounts(a.cost_usd ?? 0, b.cost_usd ?? 0) };
}

/** Stops at the largest number, since JSON would print `Infinity` as `null`. */
export function sumAmounts(a: number, b: number): number {
  return Math.min(a + b, Number.MAX_VALUE);
}

/** Drops a sum's floating-point noise. A large sum has none, and scaling it could overflow. */
export function roundCost(cost: number): number {
  return cost < 1e6 ? Math.round(cost * 1e9) / 1e9 : cost;
}
