/** What callers may hand to a session, and the way from there to what is stored. */
import { isFields } from "../base/json.ts";
import { noUsage } from "./content.ts";
import type { CheckedEvent } from "./schemas.ts";
import { type Block, type Report, type Role, ROLES, type Usage } from "./types.ts";

/** A message to append. */
export type NewMessage = {
  role: Role;
  content: string | (Block | { type: string; [field: string]: unknown })[];
  model?: string;
  usage?: Partial<Usage>;
  duration_ms?: number;
  /** When it happened, if not now. */
  time?: string;
  /** A write whose key is already in the log stores nothing and gives the first result. */
  key?: string;
};

/** An event to record. */
export type NewEvent =
  | { type: "message" } & NewMessage
  | Report & { time?: string; key?: string };

/** Checks events from outside. The error names the first bad one by `label`, and its field. */
export async function checkEvents(
  events: readonly unknown[],
  label: (index: number) => string,
): Promise<CheckedEvent[]> {
  const plain = events.map(asPlainMessage);
  if (!plain.includes(undefined)) return plain as CheckedEvent[];
  const { parseEvent } = await import("./schemas.ts");
  return plain.map((event, index) => event ?? parseEvent(events[index], label(index)));
}

const OPTIONAL = ["model", "usage", "duration_ms", "key", "time"];
const COUNTS = ["input", "output", "cache_read", "cache_write"];

/** The commonest event, checked without loading zod. Anything in doubt is left to the schema. */
export function asPlainMessage(event: unknown): CheckedEvent | undefined {
  if (!isFields(event) || event.type !== "message" || !ROLES.includes(event.role as Role)) return;
  const { role, content, model, usage, duration_ms, key } = event as NewMessage;
  const text = Array.isArray(content) && content.length === 1 ? onlyText(content[0]) : content;
  if (typeof text !== "string") return;
  for (const name in event) {
    const value = event[name];
    if (name === "type" || name === "role" || name === "content") continue;
    const fits = value === undefined
      ? OPTIONAL.includes(name)
      : name === "usage"
      ? isUsage(value)
      : name === "duration_ms"
      ? isCount(value)
      : (name === "model" || name === "key") && typeof value === "string" && value !== "";
    if (!fits) return;
  }
  return {
    type: "message",
    role,
    content: [{ type: "text", text }],
    model,
    usage: usage && { ...noUsage(), ...usage },
    duration_ms,
    key,
  };
}

function onlyText(block: unknown): unknown {
  return isFields(block) && block.type === "text" && Object.keys(block).length === 2 && block.text;
}

function isCount(value: unknown): boolean {
  return Number.isSafeInteger(value) && value as number >= 0;
}

function isUsage(usage: unknown): boolean {
  if (!isFields(usage)) return false;
  for (const name in usage) {
    const value = usage[name];
    const fits = name === "cost_usd"
      ? Number.isFinite(value) && value as number >= 0
      : COUNTS.includes(name) && isCount(value);
    if (!fits) return false;
  }
  return true;
}
