/** Groups messages into what each party said, one passage at a time, however many there are. */
import { asText } from "../base/json.ts";
import { firstLine, plural } from "../base/text.ts";
import { spokenText, type ToolResult } from "../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../events/pairing.ts";
import type { Node } from "../events/tree.ts";
import type { Block } from "../events/types.ts";
import { stepsDone } from "../sources/edits/outcome.ts";
import { splitAtPlans } from "../sources/plan_tags.ts";
import { type Clean, inputOf, type InputPiece } from "./tool_input.ts";

/** One thing that a message shows. */
export type PassagePart =
  & {
    /** The message that it is from. */
    node?: string;
    /** On a call, the message that has its result. */
    result_node?: string;
  }
  & (
    | { kind: "text" | "plan"; text: string }
    | { kind: "thinking" | "summary"; label: string; text: string }
    | {
      kind: "tool";
      name: string;
      gist: string;
      input?: InputPiece[];
      edited?: string[][];
      output?: string;
      failed?: boolean;
      /** It puts a plan before a person, so it has failed if they rejected that. */
      proposes_plan?: boolean;
    }
    | { kind: "image"; mimeType: string; data: string }
    | { kind: "note"; text: string }
  );

/** All that one party said before another spoke. */
export interface Passage {
  role: Node["role"];
  time: string;
  /** They have to be read before the next passage is asked for. */
  parts: Iterable<PassagePart>;
}

type Tool = Extract<PassagePart, { kind: "tool" }>;
/** Where a call's result goes. It is empty once the call has been shown. */
type Slot = { tool?: Tool };

/** What one message shows. */
interface ShownMessage {
  role: Node["role"];
  time: string;
  parts: PassagePart[];
}

// A result is shown with its call unless more than this many messages come between them.
export const MAX_HELD_MESSAGES = 64;
export const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const BASE64 = /^[A-Za-z0-9+/=]+$/;

export function formatTime(time: string | null): string {
  return time ? `${time.slice(0, 10)} ${time.slice(11, 16)} UTC` : "";
}

export function summaryLabel({ compacted_count }: Node): string {
  return `Summary of ${plural(compacted_count, "message")}`;
}

export function* passagesOf(nodes: Iterable<Node>, clean: Clean): Generator<Passage> {
  const messages = withResults(nodes, clean);
  let next = messages.next().value as ShownMessage | undefined;
  function* partsOfPassage(): Generator<PassagePart> {
    const { role } = next!;
    do {
      yield* next!.parts;
      next = messages.next().value;
    } while (next?.role === role && role !== "user");
  }
  while (next) yield { role: next.role, time: next.time, parts: partsOfPassage() };
}

/** Holds each message back until its calls have their results. */
function* withResults(nodes: Iterable<Node>, clean: Clean): Generator<ShownMessage> {
  const pairing = startPairing<Slot>();
  const held: ShownMessage[] = [];
  const isWaiting = (part: PassagePart): boolean =>
    part.kind === "tool" && part.output === undefined;
  for (const node of nodes) {
    const message = shownMessageOf(node, pairing, clean);
    for (const part of message.parts) part.node = node.id;
    if (message.parts.length > 0) held.push(message);
    while (held.length > MAX_HELD_MESSAGES || (held.length > 0 && !held[0].parts.some(isWaiting))) {
      const first = held.shift()!;
      for (const { call } of first.parts.some(isWaiting) ? pairing.unanswered : []) {
        if (first.parts.includes(call.tool!)) call.tool = undefined;
      }
      yield first;
    }
  }
  yield* held;
}

function shownMessageOf(node: Node, pairing: Pairing<Slot>, clean: Clean): ShownMessage {
  const { content, calls } = stepPairing(pairing, node, (): Slot => ({}));
  const parts = content.flatMap((block) => partsOf(block, clean, calls.get(block)));
  for (const [{ type }, { tool }] of calls) {
    if (type === "tool_result" && tool) tool.result_node = node.id;
  }
  const time = formatTime(node.created);
  if (node.compacted_count > 0) {
    const text = parts.map((part) => part.kind === "text" ? part.text : "").join("\n");
    return { role: "system", time, parts: [{ kind: "summary", label: summaryLabel(node), text }] };
  }
  if (node.role === "assistant") return { role: node.role, time, parts: parts.flatMap(withPlans) };
  if (node.role !== "tool_result") return { role: node.role, time, parts };
  const results = parts.map((part): PassagePart =>
    part.kind === "text" ? { kind: "tool", name: "Result", gist: "", output: part.text } : part
  );
  return { role: "assistant", time, parts: results };
}

function withPlans(part: PassagePart): PassagePart[] {
  return part.kind === "text" ? splitAtPlans(part.text) : [part];
}

function partsOf(block: Block, clean: Clean, slot: Slot = {}): PassagePart[] {
  switch (block.type) {
    case "text":
      return block.text ? [{ kind: "text", text: clean(block.text) }] : [];
    case "thinking":
      return block.text ? [{ kind: "thinking", label: "Thinking", text: clean(block.text) }] : [];
    case "tool_use": {
      const name = firstLine(clean(block.name));
      slot.tool = { kind: "tool", name, ...inputOf(block, clean) };
      return [slot.tool];
    }
    case "tool_result":
      return partsOfResult(block, slot.tool, clean);
    case "image":
      if (IMAGE_TYPE.test(block.mime_type) && BASE64.test(block.data)) {
        return [{ kind: "image", mimeType: block.mime_type, data: block.data }];
      }
  }
  const about = asText(block.name) || asText(block.mime_type);
  return [{ kind: "note", text: firstLine(clean(`${block.type}${about && `: ${about}`}`)) }];
}

/** A result's text goes into the part of its call. Only without a call does it get its own. */
function partsOfResult(result: ToolResult, call: Tool | undefined, clean: Clean): PassagePart[] {
  const blocks = typeof result.content === "string" ? [] : result.content;
  const images = blocks.filter(({ type }) => type === "image").flatMap((image) =>
    partsOf(image, clean)
  );
  const tool: Tool = call ?? { kind: "tool", name: "Result", gist: "" };
  const { edited = [] } = tool;
  tool.output = clean(spokenText(result.content, "\n"));
  tool.failed = result.is_error || (edited.length > 0 && stepsDone(edited, result) < edited.length);
  return call ? images : [tool, ...images];
}
