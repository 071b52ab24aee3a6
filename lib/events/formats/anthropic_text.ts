/** The text in those of Anthropic's blocks that no other provider has. */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import type { Block } from "../types.ts";
import { isInFormat, opaquePartOf } from "./native.ts";

/** Gives "" for a block of any other kind. */
export function anthropicText(block: Block): string {
  if (!isInFormat(block, "anthropic")) return "";
  return textOfPart(
    block.type === "document" ? asFields(block.native!.fields) : opaquePartOf(block),
  );
}

/** Of a search result, a document that is made of blocks, or the server's summary. */
export function textOfPart({ type, title, source, content }: Fields): string {
  if (type === "compaction") return asText(content);
  if (type === "search_result") return linesOf(title, source, content);
  const document = asFields(source);
  return document.type === "content" ? linesOf(title, document.content) : "";
}

function linesOf(...values: unknown[]): string {
  return values
    .flatMap((value) => asText(value) || asList(value).map((part) => asText(asFields(part).text)))
    .filter(Boolean).join("\n");
}
