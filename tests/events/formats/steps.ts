/** The steps of a tool-using conversation, as each format writes them. */
type Call = { id: string; name: string; input: object };

export const STEPS = {
  anthropic: {
    reply: (text: string, calls: Call[]) => [{
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Hm.", signature: "c2ln" },
        { type: "text", text },
        ...calls.map((call) => ({ type: "tool_use", ...call })),
      ],
    }],
    results: (calls: Call[], content: string) => [{
      role: "user",
      content: calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content })),
    }],
    /** 10 tokens in, 5 out, 100 read from the cache and 20 written to it. */
    response: ([{ content }], model: string, stop_reason: string) => ({
      id: "msg_1",
      type: "message",
      role: "assistant",
      content,
      model,
      stop_reason,
      stop_sequence: null,
      usage: {
        input_tokens: 10,
        output_tokens: 5,
        cache_read_input_tokens: 100,
        cache_creation_input_tokens: 20,
        cache_creation: { ephemeral_1h_input_tokens: 8, ephemeral_5m_input_tokens: 12 },
      },
    }),
  },
  "openai-chat": {
    reply: (content: string, calls: Call[]) => [{
      role: "assistant",
      content,
      ...calls.length > 0 && {
        tool_calls: calls.map(({ id, name, input }) => (
          { id, type: "function", function: { name, arguments: spaced(input) } }
        )),
      },
    }],
    results: (calls: Call[], content: string) =>
      calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content })),
    response: ([message], model: string, finish_reason: string) => ({
      id: "chatcmpl-1",
      object: "chat.completion",
      model,
      choices: [{ index: 0, message, finish_reason }],
      usage: { prompt_tokens: 130, completion_tokens: 5, prompt_tokens_details: CACHED },
    }),
  },
  "openai-responses": {
    reply: (text: string, calls: Call[]) => [
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "c2ln" },
      {
        type: "message",
        id: "msg_1",
        role: "assistant",
        status: "completed",
        content: [{ type: "output_text", text, annotations: [] }],
      },
      ...calls.map(({ id, name, input }) => (
        { type: "function_call", call_id: id, name, arguments: spaced(input) }
      )),
    ],
    results: (calls: Call[], output: string) =>
      calls.map(({ id }) => ({ type: "function_call_output", call_id: id, output })),
    response: (output, model: string, status: string) => ({
      id: "resp_1",
      object: "response",
      model,
      status,
      output,
      usage: { input_tokens: 130, output_tokens: 5, input_tokens_details: CACHED },
    }),
  },
  "ai-sdk": {
    reply: (text: string, calls: Call[]) => [{
      role: "assistant",
      content: [
        { type: "text", text },
        ...calls.map(({ id, name, input }) => (
          { type: "tool-call", toolCallId: id, toolName: name, input }
        )),
      ],
    }],
    results: (calls: Call[], value: string) => [{
      role: "tool",
      content: calls.map(({ id, name }) => (
        { type: "tool-result", toolCallId: id, toolName: name, output: { type: "text", value } }
      )),
    }],
    response: (messages, modelId: string, finishReason: string) => ({
      response: { messages, modelId },
      finishReason,
      usage: {
        inputTokens: 130,
        outputTokens: 5,
        inputTokenDetails: { cacheReadTokens: 100, cacheWriteTokens: 20 },
        raw: { cache_creation: { ephemeral_1h_input_tokens: 8 } },
      },
    }),
  },
};

const CACHED = { cached_tokens: 100, cache_write_tokens: 20 };

/** As Python writes JSON: with spaces, and with escapes for all but ASCII. */
function spaced(input: object): string {
  return JSON.stringify(input, null, 1).replace(
    /[^\0-~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
