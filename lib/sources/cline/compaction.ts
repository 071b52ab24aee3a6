/** A compaction leaves the messages as they are. What the model sees goes in a file of its own. */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";

export interface Compaction {
  time: string;
  summary: string;
  /** The session's last message at that time. */
  after: string;
  /** The first message that the model still sees. */
  before?: string;
}

export function isCompaction(document: Fields): boolean {
  return document.source_message_count !== undefined;
}

/** Gives nothing for Cline's basic compaction, which trims messages and makes no summary. */
export function compactionIn(document: Fields): Compaction | undefined {
  const [first, ...kept] = asList(document.messages).map(asFields);
  const { summary, generatedAt } = asFields(first?.metadata);
  if (!asText(summary)) return undefined;
  return {
    time: toUtc(generatedAt ?? document.updated_at),
    summary: asText(summary),
    after: asText(document.source_last_message_key).replace(/^id:/, ""),
    before: kept.map(({ id }) => asText(id)).find(Boolean),
  };
}
