/**
 * Anthropic binds signed thinking to all that came before it, and answers 400 if that has changed.
 * Thinking may be left out, but only the oldest first: a gap would change what later thinking saw.
 * So it goes from the replies that a compaction kept, that a clone of a compacted session copied,
 * that come before a late result, or that are from another tool's log or format. Anthropic takes
 * that even in a tool loop, though the model may then not think until the next prompt.
 */
import { asFields } from "../../base/json.ts";
import { spokenText } from "../content.ts";
import type { Node } from "../tree.ts";
import type { Block } from "../types.ts";
import { isInFormat } from "./native.ts";

/** The path with only the signed thinking that a request in this format still has the context of. */
export function withValidThinking(path: readonly Node[], format: string): readonly Node[] {
  const end = endOfChanges(path, format);
  return end === 0 ? path : withoutSignedThinking(path.slice(0, end)).concat(path.slice(end));
}

export function withoutSignedThinking(path: readonly Node[]): Node[] {
  return path.flatMap((node) => {
    if (!node.native || !node.content.some(isSigned)) return node;
    const content = node.content.filter((block) => !isSigned(block));
    // `whole` would bring the thinking back.
    const native = { ...node.native, whole: undefined };
    return content.length > 0 ? { ...node, content, native } : [];
  });
}

/** The AI SDK files a signature under whichever provider served Claude. */
function isSigned({ type, native }: Block): boolean {
  if (type !== "thinking") return type as string === "redacted_thinking";
  const fields = asFields(native?.fields);
  return [fields, ...Object.values(asFields(fields.providerOptions ?? fields.providerMetadata))]
    .map(asFields)
    .some(({ signature, redactedData }) => signature || redactedData);
}

/** How many of the first messages were stored before the latest change to what precedes them. */
function endOfChanges(path: readonly Node[], format: string): number {
  let end = 0;
  /** The calls with no result, by whether signed thinking has come after them. */
  const recent = new Set<string>();
  const passed = new Set<string>();
  const allIds = new Set<string>();
  const foreignIds = new Set<string>();
  for (const [at, node] of path.entries()) {
    const isOwn = isInFormat(node, format);
    if (isOwn && node.content.some(isSigned)) {
      if (node.context_changed || wasTrimmed(path[at - 1], format)) end = at + 1;
      for (const id of recent) passed.add(id);
      recent.clear();
    }
    // A late result moves up to its call, in the place of the failure that was sent for it.
    for (const id of resultIds(node)) {
      if (recent.delete(id)) continue;
      // An id that no call has may be one that a request gave it.
      if (passed.delete(id) || (passed.size > 0 && !allIds.has(id))) end = at;
    }
    for (const block of node.content) {
      if (block.type !== "tool_use") continue;
      recent.add(block.id);
      allIds.add(block.id);
      if (!isOwn) foreignIds.add(block.id);
      // The earlier call gets another id from here on.
      else if (foreignIds.has(block.id)) end = at + 1;
    }
  }
  return end;
}

/** A result that is plain text names no call. */
function resultIds({ role, content }: Node): string[] {
  const ids = content.flatMap((block) => block.type === "tool_result" ? block.tool_use_id : []);
  const isPlain = role === "tool_result" && content.some(({ type }) => type === "text");
  return ids.length === 0 && isPlain ? [""] : ids;
}

/** A reply from elsewhere loses its last white space only while it ends the request. */
function wasTrimmed(node: Node | undefined, format: string): boolean {
  return node?.role === "assistant" && !isInFormat(node, format) &&
    /\s/.test(spokenText(node.content).slice(-1));
}
