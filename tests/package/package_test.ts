/** The tarball as a user installs it. `deno task test:package` builds it first. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import * as esbuild from "esbuild";
import config from "../../deno.json" with { type: "json" };
import { pathOf, user } from "../support/builders.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { filesIn, jsonLines, type Scratch, test, until } from "../support/scratch.ts";
import { APP, COMMAND, installIn, RUNTIMES, succeed, TARBALL, toolPath } from "./install.ts";

const PACKAGE = join(APP, "node_modules", "@logbook", "logbook");
const NODE = RUNTIMES["the newest Node"];
const readJson = (...path: string[]) => JSON.parse(Deno.readTextFileSync(join(...path)));

/** The lock by the path and the call that every release uses. */
const openLock = (s: Scratch, id: string) => Deno.openSync(join(s.dir, "locks", `${id}.lock`));

async function output(s: Scratch, program: string[], options = {}): Promise<string> {
  const { code, stdout, stderr } = await s.run([], options, program);
  assertEquals([code, stderr], [0, ""]);
  return stdout.trimEnd();
}

Deno.test("nothing that is installed has an install script, and no SDK comes along", () => {
  const installed = Object.entries(readJson(APP, "node_modules", ".package-lock.json").packages);
  assertEquals(installed.map(([path]) => path), [
    `node_modules/@koromix/koffi-${process.platform}-${process.arch}`,
    "node_modules/@logbook/logbook",
  ]);
  assertEquals(installed.filter(([, entry]) => entry.hasInstallScript), []);
});

Deno.test("it exports every library that deno.json does", () => {
  assertEquals(
    Object.keys(readJson(PACKAGE, "package.json").exports).filter((key) => !key.endsWith(".json")),
    Object.keys(config.exports).filter((key) => key !== "./cli"),
  );
});

Deno.test("publint and attw find nothing wrong", async () => {
  await succeed(APP, [NODE, toolPath(".bin", "publint"), "run", "--strict", TARBALL]);
  await succeed(APP, [NODE, toolPath(".bin", "attw"), "--profile", "esm-only", TARBALL]);
});

Deno.test("the types pass a strict check, with Node's types or the DOM's, and name no runtime", async () => {
  const tsc = [NODE, toolPath(".bin", "tsc"), "--strict", "--noEmit", "--target", "es2022"];
  const node = ["--lib", "es2022", "--typeRoots", toolPath("@types"), "--types", "node"];
  await succeed(APP, [...tsc, "--module", "nodenext", ...node, "consumer.ts"]);
  await succeed(APP, [...tsc, "--module", "preserve", "--lib", "es2022,dom", "consumer.ts"]);
  const declarations = filesIn(join(PACKAGE, "types"));
  assertEquals(declarations.filter((path) => /\bDeno\b/.test(Deno.readTextFileSync(path))), []);
});

test("require() loads it", async (s) => {
  assertEquals(await output(s, [NODE, join(APP, "required.cjs")]), "1");
});

for (const [format, extension] of [["esm", "mjs"], ["cjs", "cjs"]]) {
  test(`it can be bundled as ${format}`, async (s) => {
    const outfile = join(APP, "built", `app.${extension}`);
    const entryPoints = [join(APP, "required.cjs")];
    const options = { entryPoints, outfile, format, bundle: true, minify: true, platform: "node" };
    const { warnings } = await esbuild.build(options).finally(esbuild.stop);
    assertEquals(warnings, []);
    assertEquals(await output(s, [NODE, outfile]), "1");
  });
}

test("without the lock's binary it reads, and a write says what to install", async (s) => {
  await (await s.logbook.create({ id: "one" })).append(user("stored"));
  await installIn(join(s.root, "app"), "--omit=optional");
  const logbook = [NODE, join(s.root, "app", "node_modules", ".bin", "logbook")];
  assertStringIncludes(await output(s, [...logbook, "session", "show", "one"]), "stored");
  const { code, stderr } = await s.run(["session", "record", "one"], {
    stdin: jsonLines(user("refused")),
  }, logbook);
  assertEquals(code, 1);
  assertMatch(stderr, /^logbook: [^\n]*@koromix\/koffi-[^\n]*optional dependencies[^\n]*\n$/);
});

test("Node, Bun and Deno append to one session at once, and nothing is lost", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  const packaged = Object.values(RUNTIMES).map((runtime, at) =>
    s.start([`${at}`, "300"], {}, [runtime, join(APP, "writer.js")])
  );
  await until(() => packaged.every(({ stdout }) => stdout));
  const deno = s.start(
    ["append", "deno", "300"],
    {},
    denoRun(join(ROOT, "tests/support/writer.ts")),
  );
  await until(() => deno.stdout, 1);
  const ends = await Promise.all([deno.finish(), ...packaged.map((one) => one.finish("go\n"))]);
  assertEquals(ends.map(({ code, stderr }) => [code, stderr]), Array(4).fill([0, ""]));
  assertEquals([new Set(await pathOf(session)).size, (await session.tree()).length], [1200, 1200]);
  assertEquals((await s.logbook.check()).problems, []);
});

for (const [name, runtime] of Object.entries(RUNTIMES)) {
  const logbook = [runtime, COMMAND];

  test(`${name} waits for Deno's lock, and its timers and threads go on`, async (s) => {
    const ids = Array.from({ length: 8 }, (_, at) => `session-${at}`);
    const sessions = await Promise.all(ids.map((id) => s.logbook.create({ id })));
    const locks = ids.map((id) => openLock(s, id));
    for (const lock of locks) lock.lockSync(true);
    const waiter = s.start(ids, {}, [runtime, join(APP, "waiter.js")]);
    await until(() => waiter.stdout);
    assertEquals((await Promise.all(sessions.map(pathOf))).flat(), []);
    for (const lock of locks) lock.close();
    assertEquals((await waiter.finish()).code, 0);
    assertEquals((await Promise.all(sessions.map(pathOf))).flat(), Array(8).fill("waited"));
  });

  test(`${name} locks Deno out until it dies, whatever its children do`, async (s) => {
    await s.logbook.create({ id: "one" });
    const holder = s.start(["one"], {}, [runtime, join(APP, "holder.js")]);
    const child = Number(await until(() => holder.stdout));
    try {
      using lock = openLock(s, "one");
      assertEquals(lock.tryLockSync(true), false);
      await holder.kill();
      assertEquals(lock.tryLockSync(true), true);
    } finally {
      Deno.kill(child, "SIGKILL");
    }
  });

  test(`${name} keeps its globals as they were`, async (s) => {
    assertEquals(await output(s, [runtime, join(APP, "globals.js")]), "[]");
  });

  test(`${name} reads every tool's samples as Deno does`, async (s) => {
    for (const kind of ["claude-code", "codex", "pi", "csf", "rune"]) s.sample(kind);
    for (const command of [["session", "list"], ["usage"], ["search", "the"]]) {
      const args = [...command, "--json", "--dir", "../relative"];
      const expected = await s.ok(args);
      assert(expected.length > 100, expected);
      Deno.removeSync(join(s.home, "relative"), { recursive: true });
      const { code, stdout } = await s.run(args, {}, logbook);
      // Each runtime has its own words for what is wrong with some JSON.
      const common = (text: string) => text.replace(/(not valid JSON) \(.*\)/g, "$1");
      assertEquals([code, common(stdout.trimEnd())], [0, common(expected)]);
    }
  });

  test(`${name} gives an archived copy the time of its log, to the millisecond`, async (s) => {
    const logs = filesIn(s.sample("pi")).filter((path) => path.endsWith(".jsonl"));
    // As a float, this time is in the next millisecond.
    await succeed(s.root, ["touch", "-d", "2026-01-02T03:04:05.122999999Z", ...logs]);
    await output(s, [...logbook, "archive"]);
    const copies = filesIn(s.dir).filter((path) => path.endsWith(".jsonl.gz"));
    assertEquals(
      copies.map((path) => Deno.statSync(path).mtime.toISOString()),
      logs.map(() => "2026-01-02T03:04:05.122Z"),
    );
  });

  test(`${name} reads a plan that was saved in Windows-1252`, async (s) => {
    const { plan } = await s.logbook.create({ id: "one" });
    s.write((await plan.write("draft")).path, Uint8Array.of(0x93, 0x80, 0x94));
    await output(s, [...logbook, "plan", "ready", "one"]);
    assertEquals((await plan.read(2)).content, "“€”");
  });

  test(`${name} words a system's error as Deno does`, async (s) => {
    const args = ["plan", "write", "one", "--file", "absent.md"];
    await s.logbook.create({ id: "one" });
    const expected = await s.run(args);
    assertStringIncludes(expected.stderr, "No such file or directory");
    assertEquals(await s.run(args, {}, logbook), expected);
  });

  // Node 20.0.0 stops there by itself, before it loads any module.
  test(`${name} says what to do in a deleted working directory`, async (s) => {
    const script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"';
    const { code, stderr } = await s.run(["status"], {}, ["sh", "-c", script, "sh", ...logbook]);
    assertEquals(code, 1);
    assertStringIncludes(stderr, "it was deleted or cannot be read, so change to another");
  }, name === "the oldest Node");

  test(`${name} names the cause of a damaged archive`, async (s) => {
    const logs = s.sample("pi");
    await s.ok(["archive"]);
    Deno.removeSync(logs, { recursive: true });
    const copy = filesIn(s.dir).find((path) => path.endsWith(".jsonl.gz"));
    Deno.truncateSync(copy, Deno.statSync(copy).size - 30);
    assertMatch((await s.run(["check"], {}, logbook)).stdout, /cannot be unpacked: \w/);
  });

  test(`${name} reads and writes pipes that another program made non-blocking`, async (s) => {
    const session = await s.logbook.create({ id: "one" });
    const text = "word ".repeat(100_000);
    s.write("project/event", jsonLines(user(text)));
    const unblocked =
      "perl -MFcntl -e 'fcntl($_, F_SETFL, O_NONBLOCK) for STDIN, STDOUT; exec @ARGV'";
    const script = `(sleep 0.5; cat event) | ${unblocked} "$@" session record one >/dev/null
      ${unblocked} "$@" session show one --json | (sleep 0.5; cat)`;
    const shown = await output(s, ["bash", "-c", script, "bash", ...logbook]);
    assertEquals(await pathOf(session), [text]);
    assertEquals(shown, await s.ok(["session", "show", "one", "--json"]));
  });

  test(`${name} refuses a folder as its input`, async (s) => {
    await s.logbook.create({ id: "one" });
    const { code, stderr } = await s.run(logbook, {}, [
      "bash",
      "-c",
      '"$@" session record one <.',
      "-",
    ]);
    assertEquals(code, 1);
    assertStringIncludes(stderr, "directory");
  });

  test(`${name} fits a table to the terminal`, async (s) => {
    await (await s.logbook.create({ id: "one" })).append(user("word ".repeat(100)));
    const line = `stty cols 60 rows 20; '${runtime}' '${COMMAND}' status`;
    const shown = await output(s, ["script", "-qec", line, "/dev/null"], {
      env: { NO_COLOR: "1" },
    });
    const width = Math.max(...shown.split("\r\n").map(({ length }) => length));
    assert(width > 50 && width <= 60, shown);
  });

  test(`${name} has setup name a command that needs no PATH`, async (s) => {
    const [{ text }] = JSON.parse(await output(s, [...logbook, "setup", "claude-code", "--json"]));
    const { command, args } = JSON.parse(text).mcpServers.logbook;
    assert(existsSync(command), command);
    assertEquals(
      await output(s, [command, args[0], "--version"], { env: { PATH: "" } }),
      `logbook ${config.version}`,
    );
  });
}

Deno.test("its command passes `test:cli`, on the Node of this machine", async () => {
  await succeed(ROOT, [Deno.execPath(), "task", "test:cli"], { LOGBOOK_BINARY: COMMAND });
});
