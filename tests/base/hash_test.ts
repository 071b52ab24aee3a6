import { assertEquals } from "@std/assert";
import { hashText } from "../../lib/base/hash.ts";

Deno.test("hashText() gives the results that stored names and keys were made with", () => {
  const known: [string, number][] = [
    ["", 0],
    ["a", 6448951548427405],
    ["devbox", 7353054440532520],
    ["/mnt/ci-logs", 3936217849189046],
    ["é😀\ud800", 549211080674243],
  ];
  for (const [text, hash] of known) assertEquals(hashText(text), hash, text);
});
