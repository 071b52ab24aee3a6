/** A session's title: Claude Code's own, else a plan's heading or another agent's message. */
import { asText } from "../../base/json.ts";
import { clip, firstLine } from "../../base/text.ts";
import { isInTurn } from "./chain.ts";
import type { ClaudeRecord } from "./state.ts";

const TITLE_LENGTH = 72;

/** Titles come from records with no `uuid`, and from the small files beside a log. */
export function decodeTitle(record: ClaudeRecord): void {
  const { fields, state, emit } = record;
  // An old summary is often about a session in another file.
  const summary = isInTurn(record, asText(fields.leafUuid)) ? fields.summary : undefined;
  const described = fields.agentType === undefined ? undefined : fields.description;
  const title = asText(fields.aiTitle ?? summary ?? described);
  if (title) {
    state.titledBy = "title";
    emit({ type: "details", time: "", title });
  }
  if (typeof fields.customTitle === "string") {
    emit({ type: "details", time: "", name: fields.customTitle });
  }
}

/** A session that another agent began is titled by that message, until a person says something. */
export function titleBySender(record: ClaudeRecord, subject: string): void {
  if (record.state.titledBy) return;
  record.state.titledBy = "sender";
  setTitle(record, subject);
}

/** A first prompt stands in for a title, unless it only wraps a `plan`, whose heading is used. */
export function titleByPrompt(record: ClaudeRecord, plan: string | undefined): void {
  const { titledBy } = record.state;
  if (titledBy === "title" || titledBy === "prompt") return;
  record.state.titledBy = "prompt";
  if (plan) setTitle(record, plan);
  else if (titledBy === "sender") setTitle(record, "");
}

function setTitle({ emit }: ClaudeRecord, text: string): void {
  const title = clip(firstLine(text.trim()).replace(/^#+\s*/, ""), TITLE_LENGTH);
  emit({ type: "details", time: "", title });
}
