/** A provider's own shape of messages. */
export type Format = "anthropic" | "openai-chat" | "openai-responses" | "ai-sdk" | "ai-sdk-ui";

export const FORMATS: readonly Format[] = [
  "anthropic",
  "openai-chat",
  "openai-responses",
  "ai-sdk",
  "ai-sdk-ui",
];
