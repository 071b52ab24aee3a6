/** The paths that the runtime guards, and the network, with the permissions of a release. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { denoRun, ROOT } from "../support/program.ts";
import { IS_WINDOWS, posixTest, test } from "../support/scratch.ts";

const planOf = async (logbook) => (await (await logbook.plan("one")).read()).content;

test("--file takes stdin by any of its names", async (s) => {
  for (const name of ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"]) {
    await s.ok(["plan", "write", "one", "--file", name], { stdin: `from ${name}` });
    assertEquals(await planOf(s.logbook), `from ${name}`);
  }
});

posixTest("--file takes the output of a command", async (s) => {
  const { code, stderr } = await s.shell("logbook plan write one --file <(echo piped)").finish();
  assertEquals([code, stderr, await planOf(s.logbook)], [0, "", "piped\n"]);
});

test("a store and a file may be in /dev/shm, or behind a UNC path", async (s) => {
  // The runtime guards this way to a local drive as it does a server's share.
  const folder = IS_WINDOWS ? `\\\\.\\${s.root}` : Deno.makeTempDirSync({ dir: "/dev/shm" });
  try {
    const [dir, file] = [join(folder, "guarded"), s.write(join(folder, "plan.md"), "the plan")];
    await s.ok(["plan", "write", "one", "--file", file, "--dir", dir]);
    assertEquals(await s.ok(["plan", "show", "one", "--from", `logbook=${dir}`]), "the plan");
  } finally {
    if (!IS_WINDOWS) Deno.removeSync(folder, { recursive: true });
  }
}, !IS_WINDOWS && !existsSync("/dev/shm"));

test("no command that loads a dependency asks for the network", async (s) => {
  for (const kind of ["claude-code", "codex", "opencode"]) s.sample(kind);
  const [{ id }] = await s.logbook.list();
  const program = denoRun(join(ROOT, "main.ts"), ["--allow-all", "--deny-net"]);
  const audit = join(s.root, "audit.jsonl");
  for (
    const args of [
      ["usage"],
      ["search", "--regex", "ta+x|the"],
      ["transcript", "export", id, "-o", "page.html"],
      ["setup", "codex", "--write"],
      ["mcp"],
    ]
  ) {
    const { code, stderr } = await s.run(args, { env: { DENO_AUDIT_PERMISSIONS: audit } }, program);
    assertEquals(code, 0, stderr);
    const lines = Deno.readTextFileSync(audit).trim().split("\n");
    const asked = new Set(lines.map((line) => JSON.parse(line).permission));
    assert(asked.has("env") && !asked.has("net"), `${args[0]} asks for ${[...asked]}`);
  }
});
