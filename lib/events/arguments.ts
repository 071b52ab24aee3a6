/**
 * Some providers give a tool call's input as JSON text, its "arguments". Where that text is kept,
 * the parsed input is left out of the log, and is parsed again when the log is read.
 */
import { asEmbeddedJson, type Fields, isTooDeep, mapLeaves, stringify } from "../base/json.ts";
import { MAX_JSON_DEPTH } from "../base/limits.ts";
import type { ToolUse } from "./content.ts";
import type { Block } from "./types.ts";
import { typedValuesIn } from "./values.ts";

// Leaves room for the event around a value, so that whatever is read can be cloned.
export const INPUT_DEPTH = MAX_JSON_DEPTH - 8;

/** A number such as `1e999` is parsed as `Infinity`, which could not be stored. */
export function finite(value: unknown): unknown {
  return mapLeaves(value, (leaf) => leaf === Infinity || leaf === -Infinity ? null : leaf);
}

/** The value in the text, or the text itself if it is not JSON that can be held. */
export function parseArguments(text: string): unknown {
  const input = asEmbeddedJson(text);
  return isTooDeep(input, INPUT_DEPTH) ? text : finite(input);
}

export function argumentsIn(block: Block): string | undefined {
  const text = block.type === "tool_use" ? block.native?.arguments : undefined;
  return typeof text === "string" ? text : undefined;
}

/** The event to store: without each input that its arguments will give back. */
export function withoutParsedInputs(event: Fields): Fields {
  const given = event.content;
  if (!Array.isArray(given) || given.every((block) => argumentsIn(block) === undefined)) {
    return event;
  }
  const content = given.map((block) =>
    canParseInputAgain(block) ? { ...block, input: undefined } : block
  );
  return { ...event, content };
}

function canParseInputAgain(block: Block): boolean {
  const text = argumentsIn(block);
  if (text === undefined) return false;
  const { input } = block as ToolUse;
  if (stringify(input) !== stringify(parseArguments(text))) return false;
  // A date or bytes would come back as text. Of such values, JSON text can hold only -0.
  return typedValuesIn(input).every(({ kind }) => kind === "-0");
}

/** Undoes {@linkcode withoutParsedInputs} in content that has just been read. */
export function restoreInputs(content: Block[]): void {
  for (const block of content) {
    const text = argumentsIn(block);
    if (text !== undefined && !Object.hasOwn(block, "input")) {
      (block as ToolUse).input = parseArguments(text);
    }
  }
}
