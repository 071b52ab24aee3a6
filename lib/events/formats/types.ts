/**
 * The providers' messages as TypeScript sees them. They name no SDK, so none has to be installed.
 * What goes in is wider than each SDK's type, and what comes out is narrower, so both fit with no
 * cast. A request also has whatever else was stored, so expect other fields and parts too.
 */

/** What each format takes: a message, an item, or a whole response. */
export type NativeInputs = {
  anthropic: { role: string; content: unknown };
  "openai-chat": { role: string } | { choices: readonly unknown[] };
  "openai-responses":
    | { role: string }
    | { type?: string | null }
    | { id: string }
    | { output: readonly unknown[] };
  "ai-sdk":
    | { role: string; content: unknown }
    | { response: { messages: readonly unknown[] } }
    | { steps: PromiseLike<readonly unknown[]> };
  "ai-sdk-ui":
    | { id: string; role: string; parts: readonly unknown[] }
    | {
      message: { id: string; role: string; parts: readonly unknown[] };
      /** The steps that made the message, for their models and usage. */
      steps: readonly unknown[] | PromiseLike<readonly unknown[]>;
    };
};

/** A message of `useChat`. It also has the `metadata` and the parts of other types that it was given. */
export type UiMessage = {
  id: string;
  role: "system" | "user" | "assistant";
  parts: (
    | { type: "text"; text: string }
    | { type: "reasoning"; text: string }
    | { type: "file"; mediaType: string; url: string }
    | { type: "step-start" }
  )[];
};

/** For the AI SDK's `onStepStart`. It stores the results of approved calls before the model runs. */
export type StepStartHandler = (start: { messages: readonly unknown[] }) => Promise<void>;

/** The conversation's part of a request in each format, to spread into the SDK's call. */
export type NativeRequests = {
  anthropic: {
    system?: string | { type: "text"; text: string }[];
    messages: {
      role: "user" | "assistant";
      content:
        | string
        | (
          | { type: "text"; text: string }
          | { type: "thinking"; thinking: string; signature: string }
          | {
            type: "image";
            source: { type: "url"; url: string } | {
              type: "base64";
              media_type: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
              data: string;
            };
          }
          | { type: "tool_use"; id: string; name: string; input: unknown }
          | {
            type: "tool_result";
            tool_use_id: string;
            content?: string | { type: "text"; text: string }[];
            is_error?: boolean;
          }
        )[];
    }[];
  };
  "openai-chat": {
    messages: (
      | { role: "system" | "developer"; content: string }
      | {
        role: "user";
        content:
          | string
          | ({ type: "text"; text: string } | { type: "image_url"; image_url: { url: string } })[];
      }
      | {
        role: "assistant";
        content: string | null;
        tool_calls?: {
          id: string;
          type: "function";
          function: { name: string; arguments: string };
        }[];
      }
      | { role: "tool"; tool_call_id: string; content: string }
    )[];
  };
  "openai-responses": {
    input: (
      | {
        type?: "message";
        role: "user" | "assistant" | "system" | "developer";
        content:
          | string
          | ({ type: "input_text"; text: string } | {
            type: "input_image";
            image_url: string;
            detail: "auto" | "low" | "high";
          })[];
      }
      | {
        type: "reasoning";
        id: string;
        summary: { type: "summary_text"; text: string }[];
        encrypted_content?: string | null;
      }
      | { type: "function_call"; call_id: string; name: string; arguments: string }
      | { type: "function_call_output"; call_id: string; output: string }
    )[];
  };
  "ai-sdk-ui": { messages: UiMessage[] };
  "ai-sdk": {
    /** Only while an approved call has yet to run. The name leaves `onStepStart` free for you. */
    experimental_onStepStart?: StepStartHandler;
    messages: (
      | { role: "system"; content: string }
      | {
        role: "user";
        content:
          | string
          | ({ type: "text"; text: string } | {
            type: "image";
            image: string | Uint8Array | URL;
            mediaType?: string;
          } | { type: "file"; data: string | Uint8Array | URL; mediaType: string })[];
      }
      | {
        role: "assistant";
        content:
          | string
          | ({ type: "text"; text: string } | { type: "reasoning"; text: string } | {
            type: "tool-call";
            toolCallId: string;
            toolName: string;
            input: unknown;
          })[];
      }
      | {
        role: "tool";
        content: {
          type: "tool-result";
          toolCallId: string;
          toolName: string;
          output: { type: "text"; value: string } | { type: "error-text"; value: string };
        }[];
      }
    )[];
  };
};
