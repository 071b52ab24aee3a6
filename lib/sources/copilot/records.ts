/** What a record tells by itself, without the decoder's state. */
import { asFields, asText, type Fields } from "../../base/json.ts";
import { keyword } from "../../events/formats/blocks.ts";

const SUBAGENT_LIFECYCLE = /^subagent\.(started|completed|failed)$/;

export function isRewind({ type, data }: Fields): boolean {
  return type === "session.info" && asFields(data).infoType === "rewind";
}

/** The subagent that wrote a record, or "". Older versions name it by the call that began it. */
export function ownerOf(fields: Fields): string {
  const data = asFields(fields.data);
  const call = SUBAGENT_LIFECYCLE.test(keyword(fields.type))
    ? data.toolCallId
    : data.parentToolCallId;
  return asText(fields.agentId) || asText(call);
}
