import { assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join, toFileUrl } from "@std/path";
import { ConflictError } from "../../lib/mod.ts";
import { user } from "../support/builders.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { test, until } from "../support/scratch.ts";

const OWNED = { id: "job", own: true, resume: true };

/** A program that owns the session, says a message in each role, and stays until stdin closes. */
function owner(s): string[] {
  return denoRun(s.write(
    "owner.ts",
    `import { openLogbook } from "${toFileUrl(join(ROOT, "lib", "mod.ts"))}";
    const session = await openLogbook().create(${JSON.stringify(OWNED)});
    for (const role of Deno.args) await session.append({ role, content: "x" });
    console.log("ready");
    await Deno.stdin.read(new Uint8Array(1));`,
  ));
}

async function started(s, roles: string[], program = owner(s)) {
  const child = s.start(roles, {}, program);
  await until(() => child.stdout || child.stderr);
  assertEquals(child.stderr, "");
  return child;
}

const phaseOf = async (s) => (await s.open().status({ all: true }))[0].phase;

test("an owner keeps others out, and is lost if it dies in a turn", async (s) => {
  const child = await started(s, ["user"]);
  assertEquals(await phaseOf(s), "running");
  await assertRejects(() => s.logbook.create(OWNED), ConflictError, `${child.pid}`);
  await assertRejects(() => s.logbook.create({ id: "job", resume: true }), ConflictError);
  await child.kill();
  assertEquals(await phaseOf(s), "lost");
  await s.logbook.create(OWNED);
  assertEquals(await phaseOf(s), "running");
});

test("an owner that exits between turns, or before the first, is not lost", async (s) => {
  for (const roles of [[], ["user", "assistant"]]) {
    await (await started(s, roles)).finish();
    assertEquals(await phaseOf(s), "open");
  }
});

test("an owner may resume its session, and only its own end frees that", async (s) => {
  await (await s.logbook.create(OWNED)).append(user("Go"));
  const session = await s.open().create(OWNED);
  assertEquals(await phaseOf(s), "running");
  await s.ok(["session", "end", "job"]);
  assertStringIncludes((await s.run([], {}, owner(s))).stderr, "still runs");
  await session.end();
  assertEquals(await phaseOf(s), "closed");
  assertEquals((await s.run([], {}, owner(s))).code, 0);
});

test("the command that run starts may own its session, but not a second one", async (s) => {
  const run = [...denoRun(join(ROOT, "main.ts")), "run", "--id", "job", "--", ...owner(s)];
  const child = await started(s, ["user"], run);
  const inside = s.open({ env: { ...s.env, LOGBOOK_SESSION: "job" } });
  await inside.create({ id: "job", resume: true });
  await assertRejects(() => inside.create(OWNED), ConflictError);
  await child.finish();
  assertEquals(await phaseOf(s), "closed");
});
