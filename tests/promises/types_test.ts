/** A program that type-checks against a release does so against every later one. */
import { assertFactsPinned } from "./pinned.ts";
import { publicTypes } from "./public_types.ts";

Deno.test("the library's options, arguments, results and error codes are pinned", () => {
  assertFactsPinned("types", publicTypes());
});
