import { assert, assertEquals, assertThrows } from "@std/assert";
import { formatTailLine, InputError } from "../../lib/mod.ts";
import { IS_WINDOWS, test } from "../support/scratch.ts";

const LINE = {
  time: "2026-05-02T12:30:15.123456789Z",
  agent: "cart",
  kind: "tool",
  text: "Bash ls",
};

Deno.test("formatTailLine() gives the time in a zone, the agent, the kind and the text", () => {
  assertEquals(formatTailLine(LINE, { tz: "UTC" }), "12:30:15 cart tool Bash ls");
  assertEquals(formatTailLine(LINE, { tz: "Asia/Kolkata" }), "18:00:15 cart tool Bash ls");
  assertThrows(() => formatTailLine(LINE, { tz: "Mars" }), InputError, "time zone");
});

Deno.test("formatTailLine() gives one harmless line, also with no time", () => {
  const line = { ...LINE, time: null, agent: "a\nb", text: "\x1b[2Jc\r\nd" };
  assertEquals(formatTailLine(line), "00:00:00 a b tool c d");
});

test("tail prints to a pipe what formatTailLine() gives", async (s) => {
  s.sample("csf");
  const lines = await s.logbook.tail({ names: ["a1-cart"] });
  assert(lines.length > 5);
  const tz = IS_WINDOWS ? undefined : "Asia/Tokyo"; // Windows does not go by TZ.
  assertEquals(
    (await s.ok(["tail", "a1-cart"], { env: { TZ: "Asia/Tokyo" } })).split("\n"),
    lines.map((line) => formatTailLine(line, { tz })),
  );
});
