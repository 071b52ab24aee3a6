/** The codec for each format that a caller can name. A new one is added here and in `names.ts`. */
import { InputError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { aiSdk } from "./ai_sdk.ts";
import { anthropic } from "./anthropic.ts";
import type { Codec } from "./codec.ts";
import { type Format, FORMATS } from "./names.ts";
import { openAiChat } from "./openai_chat.ts";
import { openAiResponses } from "./openai_responses.ts";

const CODECS: Record<Format, Codec> = {
  anthropic,
  "openai-chat": openAiChat,
  "openai-responses": openAiResponses,
  "ai-sdk": aiSdk,
};

export function codecOf(format: Format): Codec {
  if (FORMATS.includes(format)) return CODECS[format];
  throw new InputError(
    `Cannot use the format ${quote(format)}: choose one of ${FORMATS.join(", ")}`,
  );
}
