/** What each provider refuses in a request, from its documentation and its error messages. */
import { assert, assertEquals } from "@std/assert";
import { modelMessageSchema } from "ai";
import { z } from "zod";

const { strictObject: object, literal, string } = z;
const words = string().regex(/\S/);
const id = (length: number) => string().regex(/^[\w-]+$/).max(length);
const toolName = id(64);
const base64 = z.base64().min(1);
const webAddress = string().regex(/^https?:\/\//);
const imageUrl = webAddress.or(string().regex(/^data:image\/(png|jpeg|gif|webp);base64,[\w+/=]+$/));
const pdfUrl = string().regex(/^data:application\/pdf;base64,[\w+/=]+$/);
const input = z.record(string(), z.json());
const argumentText = string().refine((text) =>
  z.looseObject({}).safeParse(JSON.parse(text)).success
);
const some = (...kinds) => z.array(z.union(kinds)).min(1);
const typed = (type: string, fields) => object({ type: literal(type), ...fields });
const from = (role: string, fields) => object({ role: literal(role), ...fields });

const text = typed("text", { text: words });
const source = (...types: string[]) =>
  typed("base64", { media_type: z.enum(types), data: base64 }).or(
    typed("url", { url: webAddress }),
  );
const image = typed("image", {
  source: source("image/png", "image/jpeg", "image/gif", "image/webp"),
});

const ANTHROPIC = object({
  system: words.or(some(text)).optional(),
  messages: z.array(z.union([
    from("user", {
      content: words.or(some(
        text,
        image,
        typed("document", { source: source("application/pdf") }),
        typed("tool_result", {
          tool_use_id: id(256),
          content: string().or(some(text, image)),
          is_error: z.boolean().optional(),
        }).refine(({ is_error, content }) => !is_error || words.safeParse(content).success),
      )),
    }),
    from("assistant", {
      content: words.or(some(
        text,
        typed("thinking", { thinking: string(), signature: words }),
        typed("redacted_thinking", { data: words }),
        typed("tool_use", { id: id(256), name: toolName, input }),
      )),
    }),
  ])),
});

const CHAT = object({
  messages: z.array(z.union([
    from("system", { content: words }),
    from("user", {
      content: words.or(some(
        text,
        typed("image_url", { image_url: object({ url: imageUrl }) }),
        typed("file", { file: object({ filename: words, file_data: pdfUrl }) }),
      )),
    }),
    from("assistant", { content: words }),
    from("assistant", {
      content: words.nullable(),
      tool_calls: some(
        typed("function", {
          id: id(40),
          function: object({ name: toolName, arguments: argumentText }),
        }),
      ),
    }),
    from("tool", { tool_call_id: id(40), content: string() }),
  ])),
});

const inputParts = some(
  typed("input_text", { text: words }),
  typed("input_image", { image_url: imageUrl, detail: literal("auto") }),
  typed("input_file", { filename: words, file_data: pdfUrl }),
  typed("input_file", { file_url: webAddress }),
);
const call_id = id(64);

const RESPONSES = object({
  input: z.array(z.union([
    object({ role: z.enum(["system", "user"]), content: words.or(inputParts) }),
    from("assistant", { content: words }),
    typed("message", {
      id: words,
      role: literal("assistant"),
      status: literal("completed"),
      content: some(typed("output_text", { text: words, annotations: z.array(z.json()) })),
    }),
    typed("reasoning", {
      id: words.optional(),
      summary: z.array(typed("summary_text", { text: string() })),
      encrypted_content: words,
    }),
    typed("function_call", { call_id, name: toolName, arguments: argumentText }),
    typed("custom_tool_call", { call_id, name: toolName, input: string() }),
    typed("function_call_output", { call_id, output: string().or(inputParts) }),
    typed("custom_tool_call_output", { call_id, output: string().or(inputParts) }),
  ])),
});

const AI_SDK = object({ messages: z.array(modelMessageSchema) });

type Step = { calls?: string[]; results?: string[]; isSameReply?: boolean };

/** Each call has an id of its own, and one result before anything else is said. */
function assertPaired(steps: Step[]): void {
  const open = new Set<string>();
  const seen = new Set<string>();
  for (const { calls = [], results = [], isSameReply } of steps) {
    for (const id of results) assert(open.delete(id), `the result ${id} has no open call`);
    if (results.length === 0 && !isSameReply) assertEquals([...open], [], "calls with no result");
    for (const id of calls) {
      assert(!seen.has(id), `the id ${id} is used twice`);
      seen.add(id);
      open.add(id);
    }
  }
  assertEquals([...open], [], "calls with no result");
}

const partsOf = ({ content }) =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;
const pick = (message, type: string, field: string) =>
  partsOf(message).filter((part) => part.type === type).map((part) => part[field]);

const RULES = {
  anthropic(request) {
    const { messages } = ANTHROPIC.parse(request);
    assertEquals(messages[0]?.role ?? "user", "user");
    let calls = [];
    for (const message of messages) {
      const types = partsOf(message).map(({ type }) => type).join(" ");
      const results = pick(message, "tool_result", "tool_use_id");
      assertEquals(results.sort(), calls.sort(), "all results are in the next message");
      calls = pick(message, "tool_use", "id");
      assert(!/(text|image|document) tool_result/.test(types), "results come first");
      assert(!/tool_use.* text/.test(types), "no text follows a call");
      assert(!/^(text|tool_use).*thinking|thinking$/.test(types), "thinking is first, not last");
    }
    const last = messages.at(-1);
    if (last?.role === "assistant") assert(!/\s$/.test(partsOf(last).at(-1).text));
    assertPaired(messages.map((message) => ({
      calls: pick(message, "tool_use", "id"),
      results: pick(message, "tool_result", "tool_use_id"),
    })));
  },
  "openai-chat"(request) {
    assertPaired(
      CHAT.parse(request).messages.map(({ tool_calls, tool_call_id }) => ({
        calls: tool_calls?.map(({ id }) => id),
        results: tool_call_id ? [tool_call_id] : [],
      })),
    );
  },
  "openai-responses"(request) {
    const { input } = RESPONSES.parse(request);
    const isReply = (item) => item?.role === "assistant" || /^reasoning$|_call$/.test(item?.type);
    for (const [at, { type }] of input.entries()) {
      if (type === "reasoning") assert(isReply(input[at + 1]), "reasoning leads to a reply");
    }
    assertPaired(input.map((item, at) => ({
      calls: item.type?.endsWith("_call") ? [item.call_id] : [],
      results: item.type?.endsWith("_output") ? [item.call_id] : [],
      isSameReply: isReply(item) && isReply(input[at - 1]),
    })));
  },
  "ai-sdk"(request) {
    const { messages } = AI_SDK.parse(request);
    for (const message of messages) {
      assert(message.content.length > 0, "a message is empty");
      for (const given of pick(message, "tool-call", "input")) input.parse(given);
    }
    assertPaired(messages.map((message) => ({
      calls: pick(message, "tool-call", "toolCallId"),
      results: pick(message, "tool-result", "toolCallId"),
    })));
  },
};

/** Checks the session's request as an SDK would send it. */
export async function assertAccepted(session, format: string, label = ""): Promise<void> {
  const sent = JSON.stringify(await session.as(format).request());
  try {
    RULES[format](JSON.parse(sent));
  } catch (error) {
    const cause = error.issues ? `bad ${error.issues[0].path.join(".")}` : error.message;
    throw new Error(`${format} would refuse ${label}: ${cause}\n${sent.slice(0, 6000)}`);
  }
}
