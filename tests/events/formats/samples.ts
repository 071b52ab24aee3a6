/** Every kind of message in each format. Each text, argument, result and file has a marker of its own. */
import { Buffer } from "node:buffer";

let count = 0;
/** It is valid base64 too. */
export const mark = () => `MARK${String(++count).padStart(4, "0")}`;
export const png = () => `iVBORw0KGgoA${mark()}`;
const pdf = () => `JVBERi0x${mark()}`;
const address = () => `https://example.com/${mark()}`;
const bytes = (base64: string) => Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
const text = (more = {}) => ({ type: "text", text: mark(), ...more });
const user = (...content) => ({ role: "user", content });
const reply = (...content) => ({ role: "assistant", content });

const argumentTexts = () => [
  `{"path":"${mark()}"}`,
  `{ "path" :\n"${mark()}" }`,
  `{"path": "${mark()}`,
  `{"b":"${mark()}","2":1.0,"1":12345678901234567890,"e":1e999,"z":-0,"u":"\\u00e9\\ud83d"}`,
  `{"a":1,"a":"${mark()}","__proto__":{}}`,
  `"${mark()}"`,
  `["${mark()}"]`,
  "null",
  "",
];

const cache_control = { type: "ephemeral", ttl: "1h" };
const source = () => ({ type: "base64", media_type: "image/png", data: png() });
const result = (more) => ({ type: "tool_result", tool_use_id: "toolu_1", ...more });

const anthropic = [
  { role: "user", content: mark() },
  { role: "user", content: "" },
  { role: "assistant", content: mark(), later: { field: mark() } },
  { role: "system", content: [text()] },
  user(),
  user(text()),
  user(text({ cache_control }), text({ cache_control: null }), { type: "text", text: "" }),
  reply(text({ citations: [{ type: "char_location", cited_text: mark(), document_index: 0 }] })),
  reply(
    { type: "thinking", thinking: mark(), signature: mark() },
    { type: "thinking", thinking: "", signature: mark() },
    { type: "redacted_thinking", data: mark() },
    text({ citations: null }),
    { type: "tool_use", id: "toolu_1", name: "read", input: { path: mark() }, cache_control },
    { type: "tool_use", id: "toolu_2", name: "ls", input: {}, caller: { type: "direct" } },
  ),
  user(
    result({ content: mark() }),
    result({ tool_use_id: "toolu_2", content: mark(), is_error: true }),
    text(),
  ),
  user(result({}), result({ content: "" }), result({ content: [], is_error: false })),
  user(result({
    content: [
      text({ cache_control }),
      { type: "image", source: source() },
      { type: "tool_reference", tool_name: mark() },
      { type: "search_result", source: address(), title: "", content: [text()] },
    ],
    status: "completed",
  })),
  user(
    { type: "image", source: source(), cache_control },
    { type: "image", source: { ...source(), later: 1 } },
    { type: "image", source: { type: "url", url: address() } },
    { type: "image", source: { type: "file", file_id: mark() } },
  ),
  user(
    { type: "document", source: { type: "base64", media_type: "application/pdf", data: pdf() } },
    { type: "document", source: { type: "text", media_type: "text/plain", data: mark() } },
    { type: "document", source: { type: "content", content: [text()] }, title: mark() },
    { type: "document", source: { type: "url", url: address() }, citations: { enabled: true } },
    { type: "container_upload", file_id: mark() },
  ),
  reply(
    { type: "server_tool_use", id: "srv_1", name: "web_search", input: { query: mark() } },
    { type: "web_search_tool_result", tool_use_id: "srv_1", content: [{ url: address() }] },
    { type: "mcp_tool_use", id: "mcp_1", name: "x", server_name: "y", input: { a: mark() } },
    { type: "compaction", content: mark() },
    { type: "of_next_year", text: mark(), list: [null, 1] },
  ),
];

const chatCall = (text: string, more = {}) => ({
  id: "call_1",
  type: "function",
  function: { name: "read", arguments: text },
  ...more,
});
const calling = (...tool_calls) => ({ role: "assistant", content: null, tool_calls });
const chatResult = { role: "tool", tool_call_id: "call_1", content: "" };

const chat = [
  { role: "system", content: mark() },
  { role: "developer", content: [text(), text()], name: "rules" },
  { role: "user", content: mark(), name: "ann" },
  { role: "user", content: "" },
  user(),
  user(
    text({ cache_control }),
    { type: "image_url", image_url: { url: `data:image/png;base64,${png()}`, detail: "low" } },
    { type: "image_url", image_url: { url: address() } },
    { type: "input_audio", input_audio: { data: mark(), format: "wav" } },
    {
      type: "file",
      file: { filename: "a.pdf", file_data: `data:application/pdf;base64,${pdf()}` },
    },
    { type: "file", file: { filename: "a.pdf", file_data: pdf() } },
    { type: "file", file: { file_data: pdf() } },
    { type: "file", file: { file_id: mark() } },
  ),
  { role: "assistant", content: mark(), refusal: null, annotations: [], tool_calls: null },
  { role: "assistant", content: null, refusal: mark() },
  { role: "assistant", content: "", tool_calls: [], reasoning_content: "" },
  { role: "assistant", content: mark(), reasoning_content: mark(), reasoning: mark() },
  { role: "assistant", audio: { id: mark() } },
  reply(text(), { type: "refusal", refusal: mark() }),
  reply({ type: "thinking", thinking: [text()] }, text()),
  ...argumentTexts().flatMap((text) => [calling(chatCall(text)), chatResult]),
  { role: "assistant", tool_calls: [chatCall(`{"a": "${mark()}"}`, { index: 0 })] },
  chatResult,
  calling(chatCall(`{"a":"${mark()}"}`, { extra_content: { google: { signature: mark() } } })),
  chatResult,
  calling(chatCall(`{"a":"${mark()}"}`, { id: "" })),
  { role: "tool", tool_call_id: "", content: "" },
  calling({ id: "call_1", function: { name: "read", arguments: `{"a":"${mark()}"}` } }),
  { role: "tool", tool_call_id: "call_1", content: mark(), name: "read" },
  calling({ id: "call_2", type: "custom", custom: { name: "patch", input: mark(), later: 1 } }),
  { role: "tool", tool_call_id: "call_2", content: [text(), text({ cache_control })] },
  { role: "assistant", content: null, function_call: { name: "read", arguments: mark() } },
  { role: "function", name: "read", content: mark() },
  { role: "function", name: "read", content: null },
];

const inputText = () => ({ type: "input_text", text: mark() });
const outputText = () => ({ type: "output_text", text: mark(), annotations: [], logprobs: [] });
const summary = () => ({ type: "summary_text", text: mark() });
const thought = () => ({ type: "reasoning_text", text: mark() });
const said = { type: "message", id: "msg_1", role: "assistant", status: "completed" };
const call_id = "call_1";

const responses = [
  { role: "developer", content: mark() },
  { role: "system", content: [inputText()], type: "message" },
  { role: "user", content: "" },
  { role: "assistant", content: mark(), phase: "commentary" },
  user(
    inputText(),
    { type: "input_image", image_url: `data:image/png;base64,${png()}`, detail: "high" },
    { type: "input_image", image_url: address() },
    { type: "input_image", file_id: mark(), image_url: null, detail: "auto" },
    { type: "input_file", filename: "a.pdf", file_data: `data:application/pdf;base64,${pdf()}` },
    { type: "input_file", file_url: address(), filename: "a.pdf" },
    { type: "input_file", file_id: mark() },
  ),
  user({ type: "input_file", file_id: mark() }, inputText()),
  { ...said, content: [outputText(), outputText(), { type: "refusal", refusal: mark() }] },
  { type: "reasoning", id: "rs_1", summary: [], encrypted_content: mark() },
  { type: "reasoning", id: "rs_2", summary: [summary(), summary()], encrypted_content: null },
  { type: "reasoning", id: "rs_3", summary: [], content: [thought()], status: "completed" },
  { type: "reasoning", id: "rs_4", summary: [summary()], content: [thought()] },
  ...argumentTexts().flatMap((text) => [
    { type: "function_call", id: "fc_1", call_id, name: "read", arguments: text },
    { type: "function_call_output", call_id, output: "" },
  ]),
  { type: "function_call_output", call_id, output: mark(), id: null },
  { type: "function_call_output", call_id: null, name: "read", output: mark() },
  {
    type: "function_call_output",
    call_id,
    output: [inputText(), { type: "input_image", image_url: `data:image/png;base64,${png()}` }],
  },
  { type: "custom_tool_call", call_id, name: "patch", input: mark() },
  { type: "custom_tool_call_output", call_id, output: mark() },
  { type: "computer_call", call_id, action: { text: mark() }, pending_safety_checks: [] },
  {
    type: "computer_call_output",
    call_id,
    output: { type: "computer_screenshot", image_url: `data:image/png;base64,${png()}` },
  },
  { type: "computer_call", call_id, actions: [{ type: "type", text: mark() }] },
  { type: "computer_call_output", call_id, output: { type: "computer_screenshot", file_id: "f" } },
  { type: "local_shell_call", id: "ls_1", call_id, action: { command: [mark()], env: {} } },
  { type: "local_shell_call_output", id: call_id, output: mark() },
  { type: "shell_call", call_id, action: { commands: [mark()] } },
  { type: "shell_call_output", call_id, output: [{ stdout: mark(), outcome: { type: "exit" } }] },
  { type: "apply_patch_call", call_id, operation: { type: "create_file", diff: mark() } },
  { type: "apply_patch_call_output", call_id, status: "failed", output: mark() },
  { type: "apply_patch_call_output", call_id, status: "completed", output: null },
  { type: "apply_patch_call_output", call_id, status: "completed" },
  { type: "web_search_call", id: "ws_1", action: { type: "search", query: mark() } },
  { type: "image_generation_call", id: "ig_1", result: png() },
  { type: "mcp_call", id: "mcp_1", name: "x", arguments: mark(), output: mark() },
  { type: "mcp_approval_response", approval_request_id: "a", approve: true },
  { type: "additional_tools", role: "developer", tools: [] },
  { type: "compaction", encrypted_content: mark() },
  { type: "item_reference", id: mark() },
  { type: null, id: mark() },
  { id: mark() },
];

const providerOptions = () => ({ anthropic: { signature: mark() } });
const named = { toolCallId: "call_1", toolName: "read" };
const answer = (output) => ({ role: "tool", content: [{ type: "tool-result", ...named, output }] });
const file = (data, mediaType = "application/pdf") => ({ type: "file", data, mediaType });

const aiSdk = [
  { role: "system", content: mark(), providerOptions: providerOptions() },
  { role: "user", content: mark() },
  { role: "assistant", content: "", summary: true },
  user(),
  user(
    text({ providerOptions: providerOptions() }),
    { type: "image", image: png() },
    { type: "image", image: bytes(png()), mediaType: "image/png" },
    { type: "image", image: bytes(png()).buffer },
    { type: "image", image: Buffer.from(png(), "base64") },
    { type: "image", image: new URL(address()) },
    { type: "image", image: address() },
    { type: "image", image: `data:image/png;base64,${png()}` },
    { type: "image", image: new URL(`data:image/png;base64,${png()}`) },
    { type: "image", image: { openai: mark() } },
  ),
  user(
    { ...file(bytes(pdf())), filename: "a.pdf" },
    file({ type: "data", data: bytes(pdf()) }),
    file({ type: "data", data: png() }, "image"),
    file({ type: "url", url: new URL(address()), originalUrl: "gs://a" }),
    file({ type: "url", url: address() }),
    file({ type: "text", text: mark() }, "text/plain"),
    file({ type: "reference", reference: { openai: mark() } }),
  ),
  reply(
    { type: "reasoning", text: mark(), providerOptions: providerOptions() },
    { type: "reasoning-file", data: bytes(png()), mediaType: "image/png" },
    { type: "custom", kind: "openai.compaction", providerOptions: providerOptions() },
    file(png(), "image/png"),
    { type: "tool-call", ...named, input: { path: mark(), at: new Date(0) } },
    { type: "tool-call", ...named, input: mark(), providerExecuted: false },
    { type: "tool-approval-request", approvalId: "a", toolCallId: "call_1" },
  ),
  reply(
    { type: "tool-call", ...named, input: { query: mark() }, providerExecuted: true },
    { type: "tool-result", ...named, output: { type: "json", value: [mark()] } },
  ),
  { role: "tool", content: [{ type: "tool-approval-response", approvalId: "a", approved: true }] },
  answer({ type: "text", value: mark(), providerOptions: providerOptions() }),
  answer({ type: "text", value: "" }),
  answer({ type: "json", value: { lines: [mark(), 1.5, null] } }),
  answer({ type: "json", value: mark() }),
  answer({ type: "json", value: null }),
  answer({ type: "error-text", value: mark() }),
  answer({ type: "error-json", value: { message: mark() } }),
  answer({ type: "execution-denied", reason: mark() }),
  answer({ type: "execution-denied" }),
  answer({ type: "content", value: [] }),
  answer({
    type: "content",
    value: [
      text(),
      file({ type: "data", data: bytes(png()) }, "image/png"),
      { type: "image-data", data: png(), mediaType: "image/png" },
      { type: "media", data: png(), mediaType: "image/png" },
      { type: "file-data", data: pdf(), mediaType: "application/pdf", filename: "a.pdf" },
      { type: "image-url", url: address() },
      { type: "file-url", url: address() },
      { type: "file-id", fileId: { openai: mark() } },
      { type: "custom", providerOptions: providerOptions() },
    ],
  }),
];

export const MESSAGES = {
  anthropic,
  "openai-chat": chat,
  "openai-responses": responses,
  "ai-sdk": aiSdk,
};

export const FORMATS = Object.keys(MESSAGES);

export async function messagesOf(session, format: string) {
  const request = await session.as(format).request();
  return request.messages ?? request.input;
}
