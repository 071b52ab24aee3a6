/** The names of transcripts, steps and models. */

export const FULL = "transcript_full.jsonl";
/** The names of a transcript, in the order in which clients began to write them. */
export const TRANSCRIPTS = ["overview.txt", "transcript.jsonl", FULL];

/** Reminders and lists of other conversations, which the client adds to requests. */
export const BOOKKEEPING = ["EPHEMERAL_MESSAGE", "CONVERSATION_HISTORY", "KNOWLEDGE_ARTIFACTS"];

/** A rewind uses indexes again, so only with its time does an index name a step. */
export function stepId(index: number, time: string): string {
  return `${index}-${Math.floor(Date.parse(time) / 1000 || 0).toString(36)}`;
}

/** From a label in the client's menu, such as "Gemini 3.5 Flash (Medium)". */
export function modelNamed(label: string): { model: string; effort: string } {
  const [name, setting = ""] = label.toLowerCase().split(/[()]/);
  return { model: name.trim().replaceAll(" ", "-"), effort: setting };
}
