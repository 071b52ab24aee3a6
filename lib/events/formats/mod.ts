/** The codec for each format that a caller can name. A new one is added here and in `names.ts`. */
import { InputError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Node } from "../tree.ts";
import { aiSdk } from "./ai_sdk.ts";
import { asModelMessage } from "./ai_sdk_approvals.ts";
import { UI } from "./ai_sdk_ui.ts";
import { uiRequestFrom } from "./ai_sdk_ui_messages.ts";
import { anthropic } from "./anthropic.ts";
import type { Codec } from "./codec.ts";
import { type Format, FORMATS } from "./names.ts";
import { openAiChat } from "./openai_chat.ts";
import { openAiResponses } from "./openai_responses.ts";
import { requestFrom } from "./request.ts";
import type { NativeRequests } from "./types.ts";

const CODECS: Record<Exclude<Format, typeof UI>, Codec> = {
  anthropic,
  "openai-chat": openAiChat,
  "openai-responses": openAiResponses,
  "ai-sdk": aiSdk,
};

function codecOf(format: Exclude<Format, typeof UI>): Codec {
  if (FORMATS.includes(format)) return CODECS[format];
  throw new InputError(
    `Cannot use the format ${quote(format)}: choose one of ${FORMATS.join(", ")}`,
  );
}

/** UI messages have no codec, since one of them is several nodes, and they are for no provider. */
export function codecUnlessUi(format: Format): Codec | undefined {
  return format === UI ? undefined : codecOf(format);
}

export function requestIn<F extends Format>(
  format: F,
  path: readonly Node[],
  options: { awaitsResults?: boolean } = {},
): NativeRequests[F] {
  const given: Format = format;
  if (given === UI) return uiRequestFrom(path, options) as NativeRequests[F];
  const nodes = given === "ai-sdk" ? path.flatMap(asModelMessage) : path;
  return requestFrom(nodes, codecOf(given), options) as NativeRequests[F];
}
