/** The examples of `docs/building.md` that need more than Deno. */
import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import config from "../../deno.json" with { type: "json" };
import { ANSWER, ModelServer } from "../sdk/model_server.ts";
import { examplesIn } from "../support/examples.ts";
import { type Scratch, test, until } from "../support/scratch.ts";
import { installIn, RUNTIMES, succeed } from "./install.ts";

const packageOf = (name: string) => config.imports[name].replace("npm:", "");

async function appWith(s: Scratch, ...packages: string[]): Promise<string> {
  const app = join(s.root, "app");
  await installIn(app, ...packages.map(packageOf));
  return app;
}

test("the agent on Node sends the same requests after a kill in a tool", async (s) => {
  const app = await appWith(s, "@anthropic-ai/sdk");
  const agent = s.write(join(app, "agent.mjs"), examplesIn("docs/building.md", "js"));
  const start = ({ url }: ModelServer, store: string) =>
    s.start(["Fix the total"], {
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "none", LOGBOOK_DIR: store },
    }, [RUNTIMES["the newest Node"], agent]);

  // Reading a named pipe hangs, as a slow tool does.
  s.write("project/cart.js", "text of cart.js");
  await succeed(s.cwd, ["mkfifo", "tax.js"]);
  await using broken = new ModelServer();
  const stuck = start(broken, s.dir);
  await until(async () => (await s.logbook.status())[0]?.tool_calls === 2);
  const session = await s.logbook.session("reader");
  await until(async () => (await session.info()).open_calls.length === 1);
  await stuck.kill();
  assertEquals((await session.info()).phase, "lost");

  Deno.removeSync(join(s.cwd, "tax.js"));
  s.write("project/tax.js", "text of tax.js");
  const done = { code: 0, stdout: `${ANSWER}\n`, stderr: "" };
  assertEquals(await start(broken, s.dir).finish(), done);
  await using unbroken = new ModelServer();
  assertEquals(await start(unbroken, join(s.root, "other")).finish(), done);
  assertEquals([broken.requests.length, broken.requests], [2, unbroken.requests]);
});

test("the Python example stores two messages, and the same two if it runs again", async (s) => {
  s.write("project/example.py", examplesIn("docs/building.md", "python"));
  const { stdout, stderr } = await s.shell("python3 example.py").finish();
  assertEquals(stderr, "");
  assertMatch(stdout, /^{'seq': 2, .*\n{'seq': 3, .*\n.*'content': 'Hi'.*'content': 'Hello'/);
  assertEquals(await s.shell("python3 example.py").finish(), { code: 0, stdout, stderr });
});

for (const name of ["the newest Node", "Bun"]) {
  test(`the adapters store and load on ${name}`, async (s) => {
    const app = await appWith(s, "@openai/agents", "zod");
    assertEquals(await s.run([], {}, [RUNTIMES[name], join(app, "adapters.js")]), {
      code: 0,
      stdout: '["Hi","Hello"]\n',
      stderr: "",
    });
    assertEquals((await s.logbook.list()).length, 2);
  });
}
