import { assertEquals, assertStringIncludes } from "@std/assert";
import { type Scratch, test, until } from "../support/scratch.ts";

const nextItem = (s: Scratch, kind: string) =>
  until(async () => (await s.logbook.inbox()).find((item) => item.kind === kind));

test(
  "an agent killed while it waits, and run again from the top, gets the reply given meanwhile",
  async (s) => {
    const start = ["session", "new", "--id", "agent", "--resume"];
    for (
      const [before, step, kind, reply] of [
        [[start], ["ask", "agent", "Which currency?"], "question", "Euros"],
        [[start], ["ask", "agent", "Which tax?", "--id", "tax"], "question", "None"],
        [
          [start, ["plan", "write", "agent", "# Plan"]],
          ["plan", "ready", "agent"],
          "plan",
          "Go on",
        ],
      ]
    ) {
      const fromTheTop = async () => {
        for (const args of before) await s.ok(args);
        return s.start([...step, "--wait"]);
      };
      const agent = await fromTheTop();
      const { command } = await nextItem(s, kind);
      await agent.kill();
      assertEquals((await s.typed(`${command} "${reply}"`)).code, 0);
      assertEquals(await (await fromTheTop()).finish(), {
        code: 0,
        stdout: `${reply}\n`,
        stderr: "",
      });
    }
    assertEquals(await s.json(["inbox"]), []);
  },
);

test("a waiter is told of a rejection, a dismissal and a timeout by its exit code", async (s) => {
  await s.ok(["plan", "write", "one", "first\n"]);
  const waiter = s.start(["plan", "ready", "one", "--wait"]);
  await nextItem(s, "plan");
  assertStringIncludes(await s.ok(["inbox"]), "logbook plan approve one --revision 1");
  await s.ok(["plan", "reject", "one", "Add a test"]);
  assertEquals(await waiter.finish(), { code: 6, stdout: "Add a test\n", stderr: "" });
  await s.ok(["plan", "write", "one", "second\n"]);
  assertStringIncludes(await s.ok(["plan", "diff", "one"]), "-first\n+second");

  assertEquals((await s.run(["ask", "one", "Which?", "--wait", "--timeout", "0"])).code, 5);
  const asker = s.start(["wait", "one", "--answer", "q1"]);
  await s.ok(["inbox", "dismiss", "one"]);
  assertEquals((await asker.finish()).code, 4);
});

test("plan edit makes a new draft, on which the earlier verdict cannot fall", async (s) => {
  await s.ok(["plan", "write", "one", "first\n"]);
  await s.ok(["plan", "ready", "one"]);
  await s.ok(["plan", "edit", "one"], { env: { EDITOR: "echo more>>" } });
  const { content, revision, state } = await s.json(["plan", "show", "one"]);
  assertEquals([content.trimEnd(), revision, state], ["first\nmore", 2, "draft"]);
  const { code, stderr } = await s.run(["plan", "approve", "one", "--revision", "1"]);
  assertEquals(code, 4);
  assertStringIncludes(stderr, "the text has changed");
});

test("a planning session is driven from start to end", async (s) => {
  const id = await s.ok(["planning", "start", "Add coupons", "--config", "planning.yml"]);
  assertEquals([await s.ok(["ask", id, "Percent?"]), await s.ok(["planning", "iterate", id])], [
    "q1",
    "1",
  ]);
  assertEquals((await s.json(["status"]))[0].phase, "waiting");
  await s.ok(["answer", id], { stdin: "Yes\n" });
  await s.ok(["planning", "status", id, "Completed"]);
  const { status, config, conversation } = await s.json(["planning", "show", id]);
  assertEquals([status, config, conversation.map(({ text }) => text)], [
    "completed",
    "planning.yml",
    ["Percent?", "Yes"],
  ]);
});
