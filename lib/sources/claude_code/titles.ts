/** A session's title: Claude Code's own, else a plan's heading or another agent's message. */
import { asText } from "../../base/json.ts";
import { clip, firstLine } from "../../base/text.ts";
import type { ClaudeLine } from "./state.ts";

const TITLE_LENGTH = 72;

/** Titles come from records with no `uuid`, and from the small files beside a log. */
export function decodeTitle({ record, state, emit }: ClaudeLine): void {
  // An old summary is often about a session in another file.
  const summary = state.chain.step.includes(asText(record.leafUuid)) ? record.summary : undefined;
  const described = record.agentType === undefined ? undefined : record.description;
  const title = asText(record.aiTitle ?? summary ?? described);
  if (title) {
    state.titledBy = "title";
    emit({ type: "details", time: "", title });
  }
  if (typeof record.customTitle === "string") {
    emit({ type: "details", time: "", name: record.customTitle });
  }
}

/** A session that another agent began is titled by that message, until a person says something. */
export function titleBySender(line: ClaudeLine, subject: string): void {
  if (line.state.titledBy) return;
  line.state.titledBy = "sender";
  setTitle(line, subject);
}

/** A first prompt stands in for a title, unless it only wraps a `plan`, whose heading is used. */
export function titleByPrompt(line: ClaudeLine, plan: string | undefined): void {
  const { titledBy } = line.state;
  if (titledBy === "title" || titledBy === "prompt") return;
  line.state.titledBy = "prompt";
  if (plan) setTitle(line, plan);
  else if (titledBy === "sender") setTitle(line, "");
}

function setTitle({ emit }: ClaudeLine, text: string): void {
  const title = clip(firstLine(text.trim()).replace(/^#+\s*/, ""), TITLE_LENGTH);
  emit({ type: "details", time: "", title });
}
