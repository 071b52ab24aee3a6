import { assert } from "@std/assert";
import { join } from "@std/path";
import { ROOT } from "./program.ts";

export const readPage = (page: string) => Deno.readTextFileSync(join(ROOT, page));

/** The code blocks of one language in a page of the manual. */
export function blocksIn(page: string, language: string): string[] {
  const fence = new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm");
  const blocks = [...readPage(page).matchAll(fence)];
  assert(blocks.length > 0, `${page} has no ${language} block`);
  return blocks.map(([, code]) => code);
}

/** Those blocks as one program. */
export function examplesIn(page: string, language: string): string {
  return blocksIn(page, language).join("");
}
