import { assertEquals, assertRejects } from "@std/assert";
import { outputOf, runProgram } from "../../lib/base/platform/run_program.ts";
import { decode, posixTest as test } from "../support/scratch.ts";

test("a program's output, errors and code come back, though it reads part of its input", async (s) => {
  const options = { env: s.env, input: ["one\n", "x".repeat(1_000_000)] };
  const script = "head -n 1; echo oops >&2; exit 3";
  const { code, output, errors } = await runProgram("sh", ["-c", script], options);
  assertEquals([code, decode(output), errors], [3, "one\n", "oops"]);
});

test("a program that hangs is stopped, though its child holds the pipes", async ({ env }) => {
  const run = () => runProgram("sh", ["-c", "sleep 2 & exec sleep 60"], { env, timeoutMs: 100 });
  await assertRejects(run, Error, "did not end within 0.1 s");
});

test("a program that prints without end is stopped", async ({ env }) => {
  const run = () => runProgram("cat", ["/dev/zero"], { env });
  await assertRejects(run, Error, "over the limit of 64 MiB");
});

test("outputOf() ignores an exit code, but gives nothing of a killed program", async ({ env }) => {
  assertEquals(await outputOf("sh", ["-c", "echo all; exit 1"], env), "all\n");
  assertEquals(await outputOf("sh", ["-c", "echo half; kill -9 $$"], env), "");
  assertEquals(await outputOf("no-such-program", [], env), "");
});
