/** Rules that tell a provider's message from another's. Fields that they do not name may be anything. */
import { asFields } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { Flaw, listOf, name, object, type Rule, word } from "../rules.ts";

/** The parts by which a message in the wrong format gives itself away. */
const TELLTALE_PARTS = [
  "text",
  "thinking",
  "tool_use",
  "tool_result",
  "image",
  "image_url",
  "input_text",
  "output_text",
  "input_image",
  "tool-call",
  "tool-result",
];

/** Unlike `word`, it accepts only the exact spelling, as the provider does. */
export function oneOf(...words: string[]): Rule {
  const rule = word(words);
  return (value) => rule(value, "log");
}

export const present: Rule = (value) => {
  if (value === undefined) throw new Flaw("it is missing");
  return value;
};

/** Refuses a field that only another format has, since its meaning would be silently lost. */
export const ofAnotherFormat: Rule = (value) => {
  if (value !== undefined) throw new Flaw("it belongs to another format, so name that one");
};

/** An object whose `key` chooses its other fields. With another value there, it is `otherwise`. */
export function tagged(
  key: string,
  kinds: Record<string, Record<string, Rule>>,
  otherwise?: Rule,
): Rule {
  const rules = new Map<unknown, Rule>(
    Object.entries(kinds).map(([kind, fields]) => [kind, object(fields)]),
  );
  const unknown = otherwise ?? object({ [key]: oneOf(...Object.keys(kinds)) });
  return (value, from) => (rules.get(asFields(value)[key]) ?? unknown)(value, from);
}

/** Accepts any type but those that show the message to be in another format. */
export const unknownType: Rule = (value, from) => {
  if (!TELLTALE_PARTS.includes(value as string)) return name(value, from);
  throw new Flaw(`${quote(value)} does not belong here in this format, so check the format's name`);
};

/** A string, or a list of these parts and any of an unknown type. */
export function textOrParts(kinds: Record<string, Record<string, Rule>>): Rule {
  const part = tagged("type", kinds, object({ type: unknownType }));
  const parts = listOf(part, "a string or a list of parts");
  return (value, from) => typeof value === "string" ? value : parts(value, from);
}
