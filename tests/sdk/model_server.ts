/**
 * A model on loopback, behind the APIs of Anthropic and OpenAI. It reasons and calls `read` twice,
 * and once it has the results it answers.
 */
type Json = Record<string, unknown>;

export const MODEL = "claude-sonnet-4-5";
export const ANSWER = "The total is fixed.";
/** Spaced as `JSON.stringify` would not. */
const ARGUMENTS = ['{"path": "cart.js"}', '{ "path":"tax.js" }'];

export class ModelServer implements AsyncDisposable {
  /** The body of each request, as it came. */
  readonly requests: string[] = [];
  readonly #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => this.#answer(request),
  );
  readonly url = `http://127.0.0.1:${this.#server.addr.port}`;

  /** `script` gives Anthropic's reply to a request, in place of the usual one. */
  constructor(readonly script?: (request: Json) => Json | Promise<Json>) {}

  async #answer(request: Request): Promise<Response> {
    const body = await request.text();
    this.requests.push(body);
    const { pathname } = new URL(request.url);
    const isDone = body.includes("text of ");
    const { stream } = JSON.parse(body);
    if (pathname.endsWith("/messages")) {
      const fault = faultIn(JSON.parse(body).messages);
      const error = { type: "invalid_request_error", message: fault };
      if (fault) return Response.json({ type: "error", error }, { status: 400 });
      if (this.script) {
        return Response.json({ ...message(true), ...await this.script(JSON.parse(body)) });
      }
      return stream ? sse(messageEvents(message(isDone))) : Response.json(message(isDone));
    }
    if (pathname.endsWith("/responses")) {
      return stream ? sse(responseEvents(response(isDone))) : Response.json(response(isDone));
    }
    return stream ? sse([chunkOf(completion(isDone))]) : Response.json(completion(isDone));
  }

  [Symbol.asyncDispose]() {
    return this.#server.shutdown();
  }
}

/** Why Anthropic would refuse these messages. It joins those of one role that come in a row. */
function faultIn(messages: { role: string; content: string | Json[] }[]): string | undefined {
  const turns: { role: string; blocks: Json[] }[] = [];
  for (const { role, content, ...rest } of messages) {
    if (Object.keys(rest).length > 0) return `extra inputs: ${Object.keys(rest)}`;
    if (content.length === 0) return "all messages must have non-empty content";
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    if (turns.at(-1)?.role === role) turns.at(-1)!.blocks.push(...blocks);
    else turns.push({ role, blocks: [...blocks] });
  }
  let calls: unknown[] = [];
  for (const { blocks } of turns) {
    const results = blocks.filter(({ type }) => type === "tool_result");
    const leading = blocks.slice(0, results.length).map(({ tool_use_id }) => tool_use_id);
    if (`${leading.sort()}` !== `${calls.sort()}` || leading.length !== calls.length) {
      return `the calls [${calls}] are followed by the results [${leading}]`;
    }
    calls = blocks.filter(({ type }) => type === "tool_use").map(({ id }) => id);
  }
  if (calls.length > 0) return `the calls [${calls}] have no results`;
}

export function sse(events: Json[]): Response {
  const lines = events.map((event) =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`
  );
  return new Response(lines.join(""), { headers: { "content-type": "text/event-stream" } });
}

export function message(isDone: boolean) {
  const content: Json[] = isDone ? [{ type: "text", text: ANSWER }] : [
    { type: "thinking", thinking: "I should read it.", signature: "c2lnbmVk" },
    { type: "redacted_thinking", data: "aGlkZGVu" },
    ...ARGUMENTS.map((text, at) => (
      { type: "tool_use", id: `toolu_${at}`, name: "read", input: JSON.parse(text) }
    )),
  ];
  return {
    id: "msg_1",
    type: "message",
    role: "assistant",
    model: MODEL,
    content,
    stop_reason: isDone ? "end_turn" : "tool_use",
    stop_sequence: null,
    usage: {
      input_tokens: 10,
      output_tokens: 5,
      cache_read_input_tokens: 100,
      cache_creation_input_tokens: 20,
      cache_creation: { ephemeral_1h_input_tokens: 8, ephemeral_5m_input_tokens: 12 },
    },
  };
}

export function messageEvents(
  { content, stop_reason, ...rest }: ReturnType<typeof message>,
): Json[] {
  const blocks = content.flatMap((block, index) => {
    const [empty, ...deltas] = piecesOf(block);
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  return [
    { type: "message_start", message: { ...rest, content: [], stop_reason: null } },
    ...blocks,
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: rest.usage },
    { type: "message_stop" },
  ];
}

/** The fields that a block starts without, and then the deltas that fill them. */
function piecesOf({ type, text, thinking, signature, input }: Json): Json[] {
  if (type === "text") return [{ text: "" }, { type: "text_delta", text }];
  if (type === "tool_use") {
    return [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }];
  }
  if (type !== "thinking") return [{}];
  return [
    { thinking: "", signature: "" },
    { type: "thinking_delta", thinking },
    { type: "signature_delta", signature },
  ];
}

const CACHED = { cached_tokens: 100, cache_write_tokens: 20 };

export function completion(isDone: boolean) {
  const tool_calls = ARGUMENTS.map((text, at) => (
    { id: `call_${at}`, type: "function", function: { name: "read", arguments: text } }
  ));
  const said = isDone ? { content: ANSWER } : { content: null, tool_calls };
  return {
    id: "chatcmpl-1",
    object: "chat.completion",
    created: 1,
    model: MODEL,
    choices: [{
      index: 0,
      message: { role: "assistant", refusal: null, ...said },
      finish_reason: isDone ? "stop" : "tool_calls",
    }],
    usage: { prompt_tokens: 130, completion_tokens: 5, prompt_tokens_details: CACHED },
  };
}

function chunkOf(whole: ReturnType<typeof completion>): Json {
  const [{ message, ...choice }] = whole.choices;
  const tool_calls = message.tool_calls?.map((call, index) => ({ ...call, index }));
  const choices = [{ ...choice, delta: { ...message, tool_calls } }];
  return { ...whole, object: "chat.completion.chunk", choices };
}

export function response(isDone: boolean) {
  const content = [{ type: "output_text", text: ANSWER, annotations: [] }];
  const summary = [{ type: "summary_text", text: "I should read it." }];
  const output: Json[] = isDone
    ? [{ type: "message", id: "msg_1", role: "assistant", status: "completed", content }]
    : [
      { type: "reasoning", id: "rs_1", summary, encrypted_content: "aGlkZGVu" },
      ...ARGUMENTS.map((text, at) => (
        {
          type: "function_call",
          id: `fc_${at}`,
          call_id: `call_${at}`,
          name: "read",
          arguments: text,
        }
      )),
    ];
  return {
    id: "resp_1",
    object: "response",
    model: MODEL,
    status: "completed",
    output,
    usage: { input_tokens: 130, output_tokens: 5, input_tokens_details: CACHED },
  };
}

function responseEvents(whole: ReturnType<typeof response>): Json[] {
  const begun = { ...whole, status: "in_progress", output: [] };
  return [
    { type: "response.created", sequence_number: 0, response: begun },
    { type: "response.completed", sequence_number: 1, response: whole },
  ];
}
