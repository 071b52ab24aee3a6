/** What the client wraps around a prompt. */
import { modelNamed } from "./names.ts";

const [OPEN, CLOSE] = ["<USER_REQUEST>", "</USER_REQUEST>"];
const MODEL_CHANGE = /^The user changed setting `Model Selection` from .*? to (.+?)\.(?:\s|$)/m;

/** `typed` is the request. `before` is the client's account of a review of a plan, if any. */
export function partsOfPrompt(content: string): { before: string; typed: string; after: string } {
  const start = content.indexOf(OPEN);
  if (start < 0) return { before: "", typed: content.trim(), after: "" };
  // A person may paste the tag, and a shortened prompt may have lost it.
  const close = content.lastIndexOf(CLOSE);
  const end = close > start ? close : content.length;
  return {
    before: content.slice(0, start).trim(),
    typed: content.slice(start + OPEN.length, end).trim(),
    after: content.slice(end),
  };
}

export function modelChosenIn(after: string): { model: string; effort: string } | undefined {
  const label = MODEL_CHANGE.exec(after)?.[1];
  return label ? modelNamed(label) : undefined;
}
