/** What the program prints and refuses once `config.json` names other machines' homes. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { ClaudeLog } from "../support/builders.ts";
import { configure, machines } from "../support/homes.ts";
import { posixTest, test } from "../support/scratch.ts";

posixTest("the inbox says where to reply, and every command that it prints works", async (s) => {
  const [ci] = machines(s, "ci");
  await (await ci.logbook.create({ id: "asks" })).ask("Ship?");
  const plan = await ci.logbook.plan("plans");
  await plan.write("Step one");
  await plan.ready();
  const log = new ClaudeLog("claude").user("go").call("t", "ExitPlanMode", { plan: "Do it" });
  ci.write(log.path, log.text);
  await s.logbook.create({ id: "asks" });

  const steps = (await s.ok(["inbox"])).match(/→.*/g);
  assertEquals(steps.length, 3);
  for (const step of steps) assertMatch(step, /^→ reply on ci; to read it here: logbook .* ci\//);
  const commands = steps.map((step) => step.slice(step.indexOf("logbook ")));
  assertEquals((await s.open().inbox()).map(({ command }) => command).sort(), commands.toSorted());
  const shown = await s.shell(`set -e\n${commands.join("\n")}`).finish();
  assertEquals(shown.code, 0, shown.stderr);
  assertStringIncludes(shown.stdout, "Step one");

  const { code, stderr } = await s.run(["answer", "ci/asks", "yes"]);
  assertEquals(code, 4);
  assertStringIncludes(stderr, "on ci");
});

test("output names the origin where it matters, and says when totals are partial", async (s) => {
  const [ci] = machines(s, "ci", "gone");
  await s.logbook.create({ id: "here" });
  const log = new ClaudeLog("there").user("go").reply("done");
  ci.write(log.path, log.text);
  assert(!(await s.ok(["search", "done"])).includes("logbook open"));
  assertMatch(await s.ok(["session", "info", "there"]), /resume +on ci: claude --resume there/);
  assertMatch(await s.ok(["status"]), /ID +ORIGIN[^]*there +ci /);
  assert(!(await s.ok(["status", "--origin", "ci"])).includes("ORIGIN"));
  const { code, stdout, stderr } = await s.run(["usage"]);
  assertEquals(code, 0);
  assertMatch(stdout, /Totals are partial.*gone/);
  assertMatch(stderr, /warning: .*origin gone/);
});

test("a bad config.json stops a reading command with 2, but no agent", async (s) => {
  configure(s, { origins: 7 });
  assertEquals((await s.run(["archive"])).code, 1);
  for (const command of [["status"], ["usage", "--rows"]]) {
    const { code, stdout, stderr } = await s.run(command);
    assertEquals([code, stdout], [2, ""]);
    assertMatch(stderr, /^logbook: Cannot read .*config\.json: origins is not an object.*\n$/);
  }
  await s.ok(["session", "new", "--id", "agent"]);
  await s.ok(["session", "append", "agent", "hello", "--role", "user"]);
  assertStringIncludes(await s.ok(["session", "show", "agent"]), "hello");
});
