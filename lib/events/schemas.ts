import * as z from "zod";
import { InputError } from "../base/errors.ts";
import { isFields, isTooDeep } from "../base/json.ts";
import { MAX_JSON_DEPTH } from "../base/limits.ts";
import { toUtc } from "../base/time.ts";
import { type Block, type Report, type Role, ROLES, type Usage } from "./types.ts";

/** An event that passed its schema, in the form that is stored. */
export type CheckedEvent =
  & { time?: string; key?: string }
  & (
    | Report
    | {
      type: "message";
      role: Role;
      content: Block[];
      model?: string;
      usage?: Usage;
      duration_ms?: number;
    }
  );

const lowered = (value: unknown): unknown =>
  typeof value === "string" ? value.trim().toLowerCase() : value;
const word = (words: readonly string[]): z.ZodType => z.preprocess(lowered, z.enum(words));

/** Programs in many languages write `null` for a value that they do not have. */
const optional = (schema: z.ZodType): z.ZodType =>
  schema.nullish().transform((value) => value ?? undefined);

const name = z.string().min(1);
const count = z.int().nonnegative();
const tokens = count.nullish().transform((value) => value ?? 0);
const time = z.union([z.string(), z.number()]).transform(toUtc)
  .refine(Boolean, "expected a time such as 2026-03-01T09:30:00Z");

const media = z.looseObject({ mime_type: z.string(), data: z.string() });
const BLOCKS = new Map<string, z.ZodType>([
  ["text", z.looseObject({ text: z.string() })],
  ["thinking", z.looseObject({ text: z.string() })],
  ["tool_use", z.looseObject({ id: name, name, input: z.unknown().optional() })],
  [
    "tool_result",
    z.looseObject({
      tool_use_id: name,
      content: z.lazy(() => z.preprocess(asBlocks, blocks)),
      is_error: z.boolean().nullish(),
    }),
  ],
  ["image", media],
  ["document", media],
]);

/** A block is checked by its type if that is known, and kept exactly as it came either way. */
const blocks: z.ZodType = z.array(
  z.looseObject({ type: name }).superRefine((block, context) => {
    for (const { path, message } of BLOCKS.get(block.type)?.safeParse(block).error?.issues ?? []) {
      context.addIssue({ code: "custom", path, message });
    }
  }),
  "expected a string or a list of blocks",
);

function asBlocks(content: unknown): unknown {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

const task = z.looseObject({
  task_id: name,
  name: optional(z.string()),
  familiar_name: optional(z.string()),
  agent_type: optional(z.string()),
  status: optional(z.string()),
  dependencies: optional(z.array(z.string())),
  created_at: optional(z.string()),
  started_at: optional(z.string()),
  completed_at: optional(z.string()),
  input_tokens: optional(count),
  output_tokens: optional(count),
  summary: optional(z.string()),
  error: optional(z.string()),
});

// Unknown fields are refused, since a misspelt one would otherwise be lost in silence.
const event = (type: string, fields: z.ZodRawShape): z.ZodObject =>
  z.strictObject({ type: z.literal(type), ...fields, time: optional(time), key: optional(name) });

const EVENT = z.discriminatedUnion("type", [
  event("message", {
    role: word(ROLES),
    content: z.preprocess(asBlocks, blocks),
    model: optional(z.string()),
    usage: optional(z.strictObject({
      input: tokens,
      output: tokens,
      cache_read: tokens,
      cache_write: tokens,
      cost_usd: optional(z.number().nonnegative()),
    })),
    duration_ms: optional(z.number().nonnegative()),
  }),
  event("turn", { state: word(["started", "finished"]), error: optional(z.string()) }),
  event("gate", { gate: name, decision: name, reason: optional(z.string()) }),
  event("merge", { state: word(["ready", "started", "merged"]) }),
  event("error", { message: z.string() }),
  event("file_read", { path: z.string() }),
  event("subagents", { tasks: z.array(task) }),
], { error: "expected message, turn, gate, merge, error, file_read or subagents" });

export function parseEvent(input: unknown, label: string): CheckedEvent {
  const refuse = (cause: string): never => {
    throw new InputError(`Cannot store ${label}: ${cause}`);
  };
  if (!isFields(input)) return refuse("it is not a JSON object");
  if (isTooDeep(input)) refuse(`it is nested over the limit of ${MAX_JSON_DEPTH} deep`);
  const { data, error } = EVENT.safeParse({ ...input, type: lowered(input.type) });
  return error ? refuse(explain(error)) : data as CheckedEvent;
}

/** The first thing that a schema found wrong, with the name of its field. */
export function explain({ issues: [{ path, message }] }: z.ZodError): string {
  const cause = message.replace(/^Invalid (input|option): /, "").replace(
    /^./,
    (c) => c.toLowerCase(),
  );
  return path.length > 0 ? `field "${path.join(".")}": ${cause}` : cause;
}
