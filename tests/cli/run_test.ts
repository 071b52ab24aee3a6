import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { denoEval, PROGRAM } from "../support/program.ts";
import { IS_WINDOWS, posixTest, type Scratch, test, until } from "../support/scratch.ts";

const phaseOf = async (s: Scratch, id: string) => (await s.json(["status", id]))[0].phase;

async function sleeper(s: Scratch, id: string) {
  const command = denoEval("console.log(`${Deno.pid}`); setTimeout(() => {}, 600_000)");
  const runner = s.start(["run", "--id", id, "--", ...command]);
  const pid = Number(await until(() => runner.stdout));
  await until(async () =>
    (await (await s.logbook.session(id)).events()).some(({ process }) => process?.pid === pid)
  );
  return { runner, pid };
}

test(
  "run passes on stdin, output and the exit code, and names the innermost session",
  async (s) => {
    const agent = denoEval(`
      const [program, ...args] = ${JSON.stringify(PROGRAM)};
      args.push("session", "append", ".", "--role", "user");
      new Deno.Command(program, { args, stdin: "inherit" }).outputSync();
      console.log(Deno.env.get("LOGBOOK_SESSION"));
      Deno.exit(7);`);
    const { code, stdout } = await s.run(["run", "--id", "one", "--", ...agent], {
      env: { CLAUDE_CODE_SESSION_ID: "outer" },
      stdin: "hello\n",
    });
    assertEquals([code, stdout, await phaseOf(s, "one")], [7, "one\n", "failed"]);
    assertEquals((await s.logbook.list())[0].preview, "hello");

    const missing = await s.run(["run", "--id", "two", "--", "no-such-command"]);
    assertEquals([missing.code, await phaseOf(s, "two")], [127, "failed"]);
    assertStringIncludes(missing.stderr, "no such command");
  },
);

test("run saves a transcript on success and on failure", async (s) => {
  s.write("project/.agents/README", "");
  const { stdout, stderr } = await s.run(["transcript", "list"]);
  assertEquals([stdout, stderr.split(":")[0]], ["", "No transcripts yet"]);
  await s.run(["run", "--id", "true", "--", ...denoEval("0")]);
  await s.run(["run", "--id", "false", "--", ...denoEval("Deno.exit(1)")]);
  assertEquals([await phaseOf(s, "true"), await phaseOf(s, "false")], ["closed", "failed"]);
  const list = await s.json(["transcript", "list"]);
  assertEquals(list.length, 2);
  assertEquals((await s.json(["transcript", "show", list[0].path])).version, 1);
});

posixTest("run saves a transcript on SIGINT and SIGTERM", async (s) => {
  s.write("project/.agents/README", "");
  for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143]] as const) {
    assertEquals((await (await sleeper(s, signal)).runner.kill(signal)).code, code);
    assertEquals(await phaseOf(s, signal), "canceled");
  }
  assertEquals((await s.json(["transcript", "list"])).length, 2);
});

test("a killed agent is lost, and only then can be resumed", async (s) => {
  const { runner, pid } = await sleeper(s, "one");
  const resume = ["run", "--id", "one", "--resume", "--", ...denoEval("0")];
  assertEquals([await phaseOf(s, "one"), (await s.run(resume)).code], ["running", 4]);

  Deno.kill(runner.pid, "SIGKILL");
  // On Windows, Deno's children end with it.
  if (!IS_WINDOWS) {
    assertEquals(await phaseOf(s, "one"), "running");
    Deno.kill(pid, "SIGKILL");
  }
  await runner.finish();
  assertEquals(await s.ok(["wait", "one", "--idle"]), "lost");
  await s.ok(resume);
  assert(await phaseOf(s, "one") === "closed");
});

posixTest("run passes on the signals that only its command has a use for", async (s) => {
  const runner = s.start([
    "run",
    "--",
    "sh",
    "-c",
    "trap 'kill $!; exit 9' USR2; sleep 600 & echo ready; wait",
  ]);
  await until(() => runner.stdout);
  assertEquals((await runner.kill("SIGUSR2")).code, 9);
});
