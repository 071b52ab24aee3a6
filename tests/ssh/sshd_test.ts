import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { reply, user } from "../support/builders.ts";
import { farMachine, script } from "../support/far.ts";
import { configure } from "../support/homes.ts";
import { FIXTURES, posixTest, SAMPLES, type Scratch, until } from "../support/scratch.ts";
import { startSshd } from "./sshd.ts";

async function withDevbox(s: Scratch, others = {}) {
  await startSshd(s);
  const far = farMachine(s, "devbox");
  const devbox = { ssh: "devbox", command: far.command, timeout: "2m" };
  configure(s, { origins: { devbox, ...others } });
  return far;
}

const work = (text: string, input: number) => [user(text), reply("done", { usage: { input } })];

posixTest("commands merge, answer and decide across a real sshd", async (s) => {
  const far = await withDevbox(s);
  await (await s.logbook.create({ id: "here" })).record(work("empty the cart", 10));
  const there = await far.logbook.create({ id: "there" });
  await there.record(work("fix the cart", 100));
  await there.ask("Which currency?");
  await there.plan.write("# Plan\n");
  await there.plan.ready();

  assertMatch(await s.ok(["status"]), /ORIGIN[^]*devbox[^]*local/);
  assertEquals((await s.json(["usage"])).total.input, 110);
  assertEquals((await s.ok(["usage", "--rows"])).split("\n").length, 2);
  assertEquals((await s.json(["search", "cart"])).length, 2);
  assertEquals((await s.json(["session", "list"])).length, 2);
  assertStringIncludes(await s.ok(["tail"]), "Which currency?");
  assertStringIncludes(await s.ok(["session", "show", "there"]), "fix the cart");
  assertStringIncludes(await s.ok(["inbox"]), "logbook answer devbox/there --id q1");

  const text = `it's "$HOME" \`id\`; é\n~.\n`;
  await s.ok(["answer", "devbox/there", "--id", "q1", text]);
  assertEquals(await there.findAnswer("q1"), text);
  assertEquals(await s.ok(["plan", "show", "devbox/there"]), "# Plan");
  await s.ok(["plan", "approve", "there", text]);
  const { state, comment } = await there.plan.read();
  assertEquals([state, comment], ["approved", text]);
  assertEquals(await s.json(["inbox"]), []);
  assertEquals((await s.run(["answer", "devbox/there", "--id", "q1", "again"])).code, 4);
});

posixTest("open starts the tool there, and exits as it does", async (s) => {
  const far = await withDevbox(s);
  s.copy(join(FIXTURES, SAMPLES.codex), join(far.home, ".codex"));
  script(s, "bin/codex", 'echo "codex $1 in $PWD"; exit 7');
  const [{ id }] = await far.logbook.list();
  const { code, stdout } = await s.run(["open", `devbox/${id}`, "--cwd", far.home, "--force"]);
  assertEquals([code, stdout], [7, `codex resume in ${far.home}\n`]);
});

posixTest("a machine that is down, wants a password or lacks logbook is named", async (s) => {
  const timeout = "2m";
  await withDevbox(s, {
    down: { ssh: "down", timeout },
    keyless: { ssh: "keyless", timeout },
    bare: { ssh: "devbox", command: "/nowhere/logbook", timeout },
  });
  const { code, stdout, stderr } = await s.run(["usage", "--json"]);
  assertEquals([code, JSON.parse(stdout).partial], [0, ["down", "keyless", "bare"]]);
  assertMatch(stderr, /down: .*refused.*\n.*keyless: .*password.*\n.*bare: .*install logbook/);
});

posixTest("watch reconnects, and tells what it missed", async (s) => {
  const far = await withDevbox(s);
  const pid = s.write("pid", "");
  const command = script(s, "noting", `echo $$ > ${pid}; exec ${far.command} "$@"`);
  configure(s, { origins: { devbox: { ssh: "devbox", command, timeout: "2m" } } });
  const there = await far.logbook.create({ id: "there" });
  const watch = s.start(["status", "--watch", "--json"]);
  await until(() => watch.stdout.includes('"origin":"devbox"'));
  Deno.kill(Number(Deno.readTextFileSync(pid)), "SIGKILL");
  await until(() => watch.stderr.includes("devbox: left out"));
  await there.ask("Still there?");
  await until(() => watch.stdout.includes("Still there?"));
});
