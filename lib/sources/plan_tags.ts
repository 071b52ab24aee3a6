/** Finds the plans that some tools' replies wrap in a tag. */
import { SOURCES } from "./mod.ts";

const PLAN_TAG = SOURCES.flatMap(({ planTag }) => planTag ?? []).join("|");
const PLAN_START = new RegExp(`^[^\\S\\n]*<(?:${PLAN_TAG})>`, "m");
const PLAN_END = new RegExp(`</(?:${PLAN_TAG})>\\s*$`);
const ANY_START = new RegExp(`<(?:${PLAN_TAG})>`);

export interface ReplyPart {
  kind: "text" | "plan";
  text: string;
}

/** The tags around a plan begin and end a line, unlike those that prose only mentions. */
export function splitAtPlans(reply: string): ReplyPart[] {
  // Every reply of every log comes through here, and the first test is by far the quicker.
  if (!ANY_START.test(reply) || !PLAN_START.test(reply)) return [{ kind: "text", text: reply }];
  const parts: ReplyPart[] = [{ kind: "text", text: "" }];
  let inCode = false;
  for (let line of reply.split("\n")) {
    if (!inCode && parts.at(-1)!.kind === "text" && PLAN_START.test(line)) {
      parts.push({ kind: "plan", text: "" });
      line = line.replace(PLAN_START, "");
    }
    const current = parts.at(-1)!;
    if (current.kind === "text" && /^ {0,3}(```|~~~)/.test(line)) inCode = !inCode;
    const endsPlan = current.kind === "plan" && PLAN_END.test(line);
    current.text += `${endsPlan ? line.replace(PLAN_END, "") : line}\n`;
    if (endsPlan) parts.push({ kind: "text", text: "" });
  }
  return parts.map(({ kind, text }) => ({ kind, text: text.trim() })).filter(({ text }) => text);
}

export function withoutPlanTags(reply: string): string {
  return splitAtPlans(reply).map(({ text }) => text).join("\n\n");
}
