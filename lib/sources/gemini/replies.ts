/** Picks what is new out of a reply that Gemini CLI has written once more. */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { readableText } from "../../events/content.ts";
import { thinking, toolUse } from "../../events/formats/blocks.ts";
import type { Block } from "../../events/types.ts";
import { asFailure, blocksOf, partsOf, resultOf } from "./parts.ts";

/** What has been read of a reply: the ids of its calls, and of the calls that have a result. */
export interface Reply {
  id: string;
  calls: string[];
  answered: string[];
  lacksTokens?: boolean;
}

interface EndedCall {
  name: string;
  status: string;
  time: string;
  result: Block;
}

const ENDINGS = ["success", "error", "cancelled"];
/** The client calls a command a success whatever its exit code. */
const FAILED_COMMAND = /\nExit Code: -?[1-9]/;

/** A reply's thinking and words, without its calls. */
export function contentOf({ thoughts, content }: Fields): Block[] {
  const blocks = blocksOf(content).filter(({ type }) => type !== "tool_use");
  if (blocks.some(({ type }) => type === "thinking")) return blocks;
  const summaries = asList(thoughts).map(asFields).map(({ subject, description }) =>
    [subject, description].map(asText).filter(Boolean).join("\n")
  );
  return [...summaries.filter(Boolean).map(thinking), ...blocks];
}

export function takeNewCalls(reply: Reply, { content, toolCalls }: Fields): Block[] {
  const listed = asList(toolCalls).map(asFields).map(({ id, name, args }) =>
    toolUse(id, name, args)
  );
  const fresh: Block[] = [];
  for (const block of listed.length > 0 ? listed : blocksOf(content)) {
    if (block.type !== "tool_use" || reply.calls.includes(block.id)) continue;
    reply.calls.push(block.id);
    fresh.push(block);
  }
  return fresh;
}

export function takeNewResults(reply: Reply, blocks: readonly Block[]): Block[] {
  const fresh: Block[] = [];
  for (const block of blocks) {
    if (block.type !== "tool_result") continue;
    const id = block.tool_use_id;
    if (!reply.calls.includes(id) || reply.answered.includes(id)) continue;
    reply.answered.push(id);
    fresh.push(block);
  }
  return fresh;
}

export function endedCallsOf({ toolCalls }: Fields): EndedCall[] {
  return asList(toolCalls).map(asFields).filter(({ status }) => ENDINGS.includes(asText(status)))
    .map((call) => ({
      name: asText(call.name),
      status: asText(call.status),
      time: toUtc(call.timestamp),
      result: resultOfCall(call),
    }));
}

/** Once the client has rewritten a call, its `result` has those of all the calls beside it. */
function resultOfCall({ id, name, status, result }: Fields): Block {
  const parts = partsOf(result);
  const responses = parts.map((part) => part.functionResponse).filter(Boolean).map(asFields);
  const own = responses.find((response) => response.id === id) ?? responses[0];
  const block = resultOf({ ...own, id }, responses.length > 1 ? [] : parts);
  const hasFailed = status !== "success" ||
    (name === "run_shell_command" && FAILED_COMMAND.test(readableText(block)));
  return hasFailed ? asFailure(block) : block;
}
