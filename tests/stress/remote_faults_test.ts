import { assertEquals, assertMatch, assertRejects, assertStringIncludes } from "@std/assert";
import { LogbookError } from "../../lib/mod.ts";
import { fakeSsh, farMachine } from "../support/far.ts";
import { configure } from "../support/homes.ts";
import { posixTest, test, until } from "../support/scratch.ts";

const HELLO = `echo 'logbook/1 {"hello":"9.0.0"}'`;

/** What each machine does, and what the warning has to say. */
const FAULTS = {
  down: ["echo 'ssh: connect to host down: Connection refused' >&2; exit 255", /refused/],
  locked: ["echo 'me@locked: Permission denied (password).' >&2; exit 255", /wants a password/],
  stranger: ["echo 'Host key verification failed.' >&2; exit 255", /host key is not known/],
  bare: ["echo 'sh: logbook: not found' >&2; exit 127", /install logbook there/],
  old: [`echo 'logbook: Unknown command "remote"' >&2; exit 2`, /too old/],
  mute: ["exec sleep 600", /no answer for 1s/],
  slow: [`${HELLO}; exec sleep 600`, /took over 1s/],
  cut: [`${HELLO}; exit 255`, /connection was lost/],
  odd: [`${HELLO}; echo 'logbook/1 {"id":1,"item":{"session":7}}'; exec sleep 600`, /no sense/],
};

posixTest("a machine that fails costs a warning with its name, and totals say so", async (s) => {
  const names = Object.keys(FAULTS);
  fakeSsh(s, Object.fromEntries(names.map((name) => [name, FAULTS[name][0]])));
  const timeoutOf = (name: string) => ["mute", "slow"].includes(name) ? "1s" : "1m";
  const origins = names.map((name) => [name, { ssh: name, timeout: timeoutOf(name) }]);
  configure(s, { origins: Object.fromEntries(origins) });
  await s.logbook.create({ id: "here" });

  assertEquals((await s.open().status()).map(({ id }) => id), ["here"]);
  assertEquals(s.warnings.map(({ path }) => path), names);
  for (const { path, message } of s.warnings) assertMatch(message, FAULTS[path][1]);
  assertEquals((await s.open().usage()).partial, names);
  assertEquals(await s.ok(["status", "--short", "--origin", "down"]), "without down");
  const onItsSession = [
    (logbook) => logbook.reach("down/there"),
    (logbook) => logbook.status({ names: ["down/there"] }),
    (logbook) => logbook.tail({ names: ["down/there"] }),
  ];
  for (const call of onItsSession) {
    const error = await assertRejects(() => call(s.open()), LogbookError);
    assertEquals(error.code, "unreachable");
  }
});

test("without an ssh, the warning says what to install", async (s) => {
  configure(s, { origins: { devbox: { ssh: "devbox" } } });
  await s.open({ env: { ...s.env, PATH: s.cwd } }).inbox();
  assertStringIncludes(s.warnings[0].message, "install OpenSSH");
});

posixTest("a watch tells what began to wait while its machine was away", async (s) => {
  const [pid, gate] = [s.write("pid", ""), s.write("gate", "")];
  // A login script's words are no part of the answer.
  fakeSsh(s, { devbox: `[ -s ${gate} ] && exit 255; echo $$ > ${pid}; printf Welcome` });
  const far = farMachine(s, "devbox");
  configure(s, { origins: { devbox: { ssh: "devbox", command: far.command, timeout: "2m" } } });
  const there = await far.logbook.create({ id: "there" });
  const snapshots = s.open().monitor();
  const next = (test) =>
    until(async () => {
      const { value } = await snapshots.next();
      return test(value) && value;
    });

  const first = await next(({ partial }) => !partial);
  assertEquals(first.rows.map(({ name }) => name), ["devbox/logbook:there"]);
  s.write("gate", "closed");
  Deno.kill(Number(Deno.readTextFileSync(pid)), "SIGKILL");
  const away = await next(({ unreachable }) => unreachable);
  assertEquals([away.unreachable, away.rows, away.alerts], [["devbox"], [], []]);

  await there.ask("Which?");
  s.write("gate", "");
  const { alerts } = await next(({ unreachable }) => !unreachable);
  assertEquals(alerts.map(({ event, origin }) => [event, origin]), [["waiting", "devbox"]]);
  assertEquals(s.warnings.length, 1);
  await snapshots.return(undefined);
});

posixTest("a watch does not wait for a machine that is still reading its logs", async (s) => {
  fakeSsh(s, { slow: FAULTS.slow[0] });
  configure(s, { origins: { slow: { ssh: "slow", timeout: "1s" } } });
  await s.logbook.create({ id: "here" });
  for await (const rows of s.open().watch()) {
    assertEquals(rows.map(({ id }) => id), ["here"]);
    break;
  }
  assertStringIncludes(s.warnings[0].message, "is added when it does");
});

/** A command that gives these lines, all of one time, to the first call. */
function batch(...texts: string[]): string {
  const line = { time: "2026-03-01T09:30:00Z", session: "there", origin: "local", agent: "" };
  const item = texts.map((text) => ({ ...line, kind: "turn", text }));
  return `echo 'logbook/1 ${JSON.stringify({ id: 1, item })}'`;
}

posixTest("after a break, follow gives a missed line that has the time of the last", async (s) => {
  const broken = s.write("broken", "");
  const first = `echo yes > ${broken}; ${batch("one")}; exit 255`;
  const second = `${batch("one", "two")}; read cancel; exit`;
  fakeSsh(s, { cut: `${HELLO}; read call; if [ -s ${broken} ]; then ${second}; fi; ${first}` });
  configure(s, { origins: { cut: { ssh: "cut", timeout: "1m" } } });
  const texts = [];
  for await (const lines of s.open().follow({ signal: AbortSignal.timeout(30_000) })) {
    texts.push(...lines.map(({ text }) => text));
    if (texts.length > 1) break;
  }
  assertEquals(texts, ["one", "two"]);
});

posixTest("follow repeats no line to a reader that was busy during a break", async (s) => {
  const [broken, renewed] = [s.write("broken", ""), s.write("renewed", "")];
  const first = `echo yes > ${broken}; ${batch("one")}; ${batch("two")}; ${
    batch("three")
  }; exit 255`;
  const second = `echo yes > ${renewed}; ${
    batch("one", "two", "three", "four")
  }; read cancel; exit`;
  fakeSsh(s, { cut: `${HELLO}; read call; if [ -s ${broken} ]; then ${second}; fi; ${first}` });
  configure(s, { origins: { cut: { ssh: "cut", timeout: "1m" } } });
  const texts = [];
  for await (const lines of s.open().follow({ signal: AbortSignal.timeout(30_000) })) {
    texts.push(...lines.map(({ text }) => text));
    await until(() => Deno.readTextFileSync(renewed) !== "");
    if (texts.includes("four")) break;
  }
  assertEquals(texts, ["one", "two", "three", "four"]);
});

posixTest("a search keeps the hits that came before its machine failed", async (s) => {
  const names = { session: "there", origin: "local", source: "logbook", title: "", cwd: "" };
  const item = { ...names, node: null, role: "user", time: null, snippet: "cart", match: [0, 4] };
  fakeSsh(s, {
    cut: `${HELLO}; read call; echo 'logbook/1 ${JSON.stringify({ id: 1, item })}'; exit 255`,
  });
  configure(s, { origins: { cut: { ssh: "cut", timeout: "1m" } } });
  assertEquals((await s.open().search("cart")).map(({ origin }) => origin), ["cut"]);
  assertStringIncludes(s.warnings[0].message, "older hits are left out");
});

posixTest("an id from another machine is quoted in the command of an inbox item", async (s) => {
  const session = { session: "a b;c", origin: "local", source: "logbook", guessed: false };
  const need = { kind: "question", id: "q1", revision: null, text: "?", since: "", choices: [] };
  const item = { ...session, ...need, has_namesake: false, can_open: false };
  const answers = [{ id: 1, item, end: true }, { id: 2, end: true }]
    .map((answer) => `read call; echo 'logbook/1 ${JSON.stringify(answer)}'`);
  fakeSsh(s, { odd: `${HELLO}; ${answers.join("; ")}; exit` });
  configure(s, { origins: { odd: { ssh: "odd", timeout: "1m" } } });
  const [{ command }] = await s.open().inbox();
  assertEquals(command, "logbook answer 'odd/a b;c' --id q1");
});
