import { assertEquals } from "@std/assert";
import { ClaudeLog } from "../support/builders.ts";
import { rejection } from "../support/rare_records.ts";
import { backdate, filesIn, test } from "../support/scratch.ts";

async function answers(logbook) {
  return [
    await logbook.status({ all: true }),
    (await logbook.list()).map(({ path: _, ...summary }) => summary),
    await logbook.tail({ count: Infinity }),
    await logbook.usage({ by: "session" }),
    await logbook.usage({ by: "model" }),
    await logbook.usage({ by: "project" }),
    await logbook.check(),
  ];
}

for (const kind of ["claude-code", "codex", "pi", "copilot"] as const) {
  test(`${kind}: rows, lines and usage are the same with bodies parsed or left out`, async (s) => {
    const logs = filesIn(s.sample(kind)).filter((path) => path.endsWith(".jsonl")).map((
      path,
    ) => [path, Deno.readTextFileSync(path)]);
    // The kernel reads only long files, and hands back any line that begins with a space.
    const results = [];
    for (const indent of ["", " "]) {
      for (const [path, text] of logs) {
        backdate(s.write(path, `${" ".repeat(20_000)}\n${text.replace(/^\{/gm, `${indent}{`)}`), 1);
      }
      results.push(await answers(s.open({ cache: false })));
    }
    assertEquals(results[0], results[1]);
  });
}

// A log is read in blocks of 256 KB, so the larger gap parts a plan from its verdict.
for (const gap of [0, 600_000]) {
  test(`claude-code: a long log keeps a rejection that is ${gap} bytes from its plan`, async (s) => {
    const log = new ClaudeLog("a").user("go").call("t1", "Bash", {})
      .result("t1", "x".repeat(20_000)).call("t2", "ExitPlanMode", { plan: "# Coupons" })
      .line({ type: "attachment", padding: "x".repeat(gap) })
      .result("t2", rejection("add tests"), { is_error: true });
    s.write(log.path, log.text);
    assertEquals((await s.logbook.tail()).at(-1).text, "plan rejected: add tests");
  });
}

test("claude-code: a long log keeps a rejection that comes after a cached reading", async (s) => {
  const log = new ClaudeLog("a").user("go").call("t1", "ExitPlanMode", { plan: "# Coupons" });
  const before = log.text;
  s.write(log.path, before);
  assertEquals((await s.logbook.tail()).at(-1).text, "plan ready for review");
  log.result("t1", rejection("add tests"), { is_error: true }).user("x".repeat(20_000));
  s.add(log.path, log.text.slice(before.length));
  assertEquals((await s.open().tail()).at(-2).text, "plan rejected: add tests");
});

test("claude-code: in a long log, a question that was declined is not answered", async (s) => {
  const log = new ClaudeLog("a").user("x".repeat(20_000))
    .call("t1", "AskUserQuestion", { questions: [{ question: "Which?" }] })
    .result("t1", "declined", { is_error: true });
  s.write(log.path, log.text);
  assertEquals((await s.logbook.tail()).at(-1).text, "dismissed");
});

for (const padding of [0, 20_000]) {
  test(`claude-code: a reply that names no branch is on the last one named, after ${padding} bytes`, async (s) => {
    const usage = { input_tokens: 3, output_tokens: 5 };
    const log = new ClaudeLog("a").user("x".repeat(padding))
      .line({ type: "progress", gitBranch: "first" })
      .line({ type: "user", gitBranch: "second" })
      .line({ type: "assistant", gitBranch: undefined, message: { id: "m", model: "m", usage } });
    s.write(log.path, log.text);
    assertEquals((await s.logbook.usage({ by: "branch" })).rows.map(({ key }) => key), ["second"]);
  });
}
