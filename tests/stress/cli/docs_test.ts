/** Runs the examples of the manual. Those marked `shell` or `text` need more than logbook. */
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { allCommands } from "../../../lib/cli/commands/mod.ts";
import { pathOf } from "../../support/builders.ts";
import { blocksIn, examplesIn, readPage } from "../../support/examples.ts";
import { fakeSsh, farMachine } from "../../support/far.ts";
import { configure } from "../../support/homes.ts";
import { denoRun, ROOT } from "../../support/program.ts";
import { FIXTURES, posixTest, SAMPLES, type Scratch, test, until } from "../../support/scratch.ts";

const COMMANDS = await allCommands();

/** Runs a page's `sh` blocks as one script, which must succeed, and gives what they print. */
async function runCommands(s: Scratch, page: string): Promise<string> {
  const script = `set -eo pipefail\n${examplesIn(page, "sh")}`;
  const { code, stdout, stderr } = await s.shell(script).finish();
  assertEquals(code, 0, stderr);
  return stdout;
}

posixTest("the README's commands show sessions, their cost and a hit", async (s) => {
  s.sample("claude-code");
  assertMatch(await runCommands(s, "README.md"), /PHASE[^]*\ntotal .*\$[^]*cart total/);
});

test("the README's program stores a message and makes a request of it", async (s) => {
  const script = s.write("project/example.js", examplesIn("README.md", "js"));
  const { code, stdout, stderr } = await s.run([], {}, denoRun(script));
  assertEquals(code, 0, stderr);
  assertMatch(stdout, /messages:[^]*Fix the cart total/);
});

posixTest("the guide to watching exports a session and reviews a plan", async (s) => {
  s.sample("claude-code");
  assertStringIncludes(await runCommands(s, "docs/watching.md"), "1. Round once, at the end.");
  assertStringIncludes(Deno.readTextFileSync(join(s.cwd, "session.html")), "<html");
  const session = await s.logbook.session("cart-fix");
  assertEquals((await session.plan.read()).state, "approved");
});

posixTest("the guide to machines reads a copied home and answers over ssh", async (s) => {
  const [config] = blocksIn("docs/machines.md", "json");
  configure(s, config);
  const ci = s.open({ dir: join(s.home, "homes/ci/.local/share/logbook") });
  const nightly = await ci.create({ id: "nightly" });
  await nightly.append({ role: "user", content: "Run the slow tests" });
  const devbox = farMachine(s, "devbox");
  fakeSsh(s, { "me@devbox": `PATH='${dirname(devbox.command)}':$PATH` });
  const asking = await devbox.logbook.create({ id: "cart-fix" });
  await asking.ask("Which currency?");

  assertStringIncludes(await runCommands(s, "docs/machines.md"), "Run the slow tests");
  assertEquals(await devbox.logbook.inbox(), []);
});

posixTest("the page of sources reads logs from another folder", async (s) => {
  s.copy(join(FIXTURES, SAMPLES["claude-code"]), "backup/.claude");
  assertStringIncludes(await runCommands(s, "docs/sources.md"), "Plan a coupon feature");
});

posixTest("the page of commands completes a planning session", async (s) => {
  assertMatch(await runCommands(s, "docs/commands.md"), /status +completed[^]*q1: Percent/);
});

posixTest("the commands in docs/building.md succeed", async (s) => {
  await runCommands(s, "docs/building.md");
});

posixTest(
  "the shell agent asks, plans and compacts, and is killed and run again at each stage",
  async (s) => {
    s.write("project/agent.sh", examplesIn("docs/building.md", "bash"));
    // The second time that it is asked to go on, the model hangs.
    const model =
      'cat >/dev/null; echo "$1" >> calls; [ "$1$(grep -c Go calls)" = "Go on2" ] && exec sleep 600; echo "Re: $1"';
    s.write("bin/model", `#!/bin/sh\n${model}\n`, { mode: 0o755 });
    const calls = () => Deno.readTextFileSync(s.add("project/calls", "")).trim().split("\n");
    const command = "logbook run --id coupons --resume -- bash agent.sh";
    const killWhen = async (state: () => unknown) => {
      // Job control gives the agent a process group, so that all of it can be killed.
      const agent = s.shell(`set -m; ${command} & read; kill -9 -$!; wait`);
      await until(state);
      await agent.finish("\n");
    };
    const inInbox = (text: string) => async () => (await s.logbook.inbox())[0]?.text.includes(text);

    await killWhen(inInbox("Percent"));
    await s.ok(["answer", "coupons", "Percent"]);
    await killWhen(inInbox("Write a plan"));
    await s.ok(["plan", "reject", "coupons", "Add a test"]);
    await killWhen(inInbox("Add a test"));
    await s.ok(["plan", "approve", "coupons"]);
    await killWhen(() => calls().filter((call) => call === "Go on").length === 2);
    assertEquals((await s.logbook.status())[0].phase, "lost");

    assertEquals((await s.shell(command).finish()).code, 0);
    assertEquals(await pathOf(await s.logbook.session("coupons")), [
      "Re: Summarise",
      "Do step 3",
      "Re: Go on",
    ]);
    assertEquals(calls().filter((call) => call !== "Summarise"), [
      "Write a plan",
      "Revise the plan: Add a test",
      ...Array(4).fill("Go on"),
    ]);
  },
);

test("the TypeScript example runs", async (s) => {
  const script = s.write("project/example.ts", examplesIn("docs/building.md", "ts"));
  const { code, stdout, stderr } = await s.run([], {}, denoRun(script));
  assertEquals(code, 0, stderr);
  assertMatch(stdout, /2 messages about coupons[^]*Add a coupon table/);
});

test("the demo shows the status, the tree and a review", async (s) => {
  const { stdout } = await s.run([], {}, denoRun(join(ROOT, "scripts", "demo.ts")));
  assertMatch(
    stdout,
    /coupons +planner +waiting[^]*├─○[^]*rejected[^]*planner gate plan approved/,
  );
  assertMatch(stdout, /`logbook watch` with your own.\n$/);
});

Deno.test("the page of commands names them all", () => {
  for (const { name } of COMMANDS) assertStringIncludes(readPage("docs/commands.md"), `\`${name}`);
});
