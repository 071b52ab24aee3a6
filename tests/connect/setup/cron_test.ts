import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { rollout, rolloutPath } from "../../history/upkeep/codex_logs.ts";
import { PROGRAM } from "../../support/program.ts";
import { posixTest as test, type Scratch } from "../../support/scratch.ts";
import { fakeCrontab, runJob } from "./fake_crontab.ts";

const NEW = { command: ["/new/logbook"] };

/** Gives the lines of the crontab after a change to one that had these. */
async function after(
  s: Scratch,
  lines: string[],
  { env = {}, change = "writeSetup", options = NEW } = {},
) {
  const path = s.write("table", lines.map((line) => `${line}\n`).join(""));
  await s.open({ env: { ...fakeCrontab(s).env, ...env } })[change]("cron", options);
  return Deno.readTextFileSync(path).split("\n").slice(0, -1);
}

const fresh = (s: Scratch, program = "/new/logbook") => [
  `17 * * * * ${program} archive --quiet --dir ${s.dir}`,
  `43 3 * * * ${program} sweep --quiet --dir ${s.dir}`,
];

/** The lines as release 0.1 wrote them. */
function released(s: Scratch, program: string, codex = "codex") {
  const from = [
    "logbook",
    "claude-code",
    codex,
    ..."pi gemini qwen copilot opencode csf rune".split(" "),
  ];
  return fresh(s, program).map((line) =>
    line.replace("--dir", `${from.map((choice) => `--from ${choice}`).join(" ")} --dir`)
  );
}

function codexIn(s: Scratch, name: string): string {
  s.write(join(name, rolloutPath("away")), rollout("away", ["alpha"]));
  return join(s.home, name);
}

test("the lines name no source, and the released ones are upgraded", async (s) => {
  codexIn(s, ".codex");
  assertEquals(await after(s, []), fresh(s));
  const old = released(s, "/old/node /old/@logbook/logbook/dist/cli.js", `codex=${s.home}/.codex`);
  assertEquals(await after(s, old), fresh(s));
  assertEquals(await after(s, old, { change: "removeSetup" }), []);
});

test("the person's own archive jobs stay through --write and --remove", async (s) => {
  const own = [
    `0 * * * * /old/logbook archive --from codex=/mnt/ci --dir ${s.dir}`,
    "1 * * * * logbook archive --quiet --from claude-code=/mnt/laptop",
    "2 * * * * /old/logbook archive --quiet --dir /mnt/backup",
    `3 * * * * logbook --dir=${s.dir} archive --origin ci`,
    `4 * * * * ssh devbox logbook archive --dir ${s.dir}`,
    "5 3 * * * /old/logbook sweep --quiet --dir /mnt/backup",
    ...released(s, "/old/logbook").map((line) => `${line}-of-another`),
  ];
  assertEquals(await after(s, own), [...own, ...fresh(s)]);
  assertEquals(await after(s, [...own, ...fresh(s)], { change: "removeSetup" }), own);
});

test("writing again renews the program, and keeps what the person changed", async (s) => {
  const [archive, sweep] = fresh(s, "/old/logbook");
  for (
    const lines of [
      [archive.replace(" --quiet", ""), sweep.replace("43 3 * * *", "@weekly")],
      [`${archive} >>~/log-$(date +\\%F) 2>&1`, `${sweep} --plans 90d # mine`],
      [archive.replace("/old", "flock -n /tmp/a nice /old"), `${sweep}%input`],
      [archive, archive.replace("17 * * * *", "@reboot"), sweep],
      [archive],
      [archive, `0 4 * * * cd / && logbook sweep --plans 1y`],
      released(s, "/old/logbook").map((line) => line.replace(" --from gemini", "")),
    ]
  ) assertEquals(await after(s, lines), lines.map((line) => line.replace("/old/", "/new/")));
  assertEquals(await after(s, [`# ${archive}`, `#${sweep}`]), [`# ${archive}`, `#${sweep}`]);
});

test("a folder that a variable moves is archived from cron, and once only", async (s) => {
  const env = { CODEX_HOME: codexIn(s, "100% Ann's") };
  const program = PROGRAM.join(" ");
  const old = released(s, program, `codex=${s.home}/100\\%\\ Ann\\'s`);
  const lines = await after(s, old, { env, options: { command: PROGRAM } });
  assertEquals([lines.length, lines.join().includes("--from")], [2, false]);
  assertEquals(await after(s, lines, { options: { command: PROGRAM } }), lines);
  for (const line of [old[0], ...lines]) {
    assertEquals(await runJob(s, line), { code: 0, stdout: "", stderr: "" });
  }
  Deno.removeSync(env.CODEX_HOME, { recursive: true });
  assertEquals((await s.open({ env: { ...s.env, ...env } }).list()).map(({ id }) => id), ["away"]);
});

test("a folder that no variable leads to keeps being archived, by a job of its own", async (s) => {
  const [first, second] = [codexIn(s, "first"), codexIn(s, "second")];
  const extra = (root) =>
    `17 * * * * /new/logbook archive --quiet --from codex=${root} --dir ${s.dir} # logbook setup`;
  const old = released(s, "/old/logbook", "codex=/mnt/unmounted");
  const upgraded = await after(s, old);
  assertEquals(upgraded, [...fresh(s), extra("/mnt/unmounted")]);
  assertEquals(await after(s, upgraded), upgraded);
  assertEquals(await after(s, upgraded, { change: "removeSetup" }), []);

  const lines = await after(s, await after(s, [], { env: { CODEX_HOME: first } }), {
    env: { CODEX_HOME: second },
  });
  assertMatch(lines[0], /CODEX_HOME=\S+second /);
  assertEquals(lines.slice(2), [extra(first)]);

  const own = [`LOGBOOK_DIR=${s.dir}`, "0 * * * * logbook archive", "0 3 * * * logbook sweep"];
  assertEquals(await after(s, own, { env: { CODEX_HOME: first } }), [...own, extra(first)]);
});

test("the sources that setup is given are written, and only once", async (s) => {
  const path = s.write("table", "");
  const logbook = s.open({ ...fakeCrontab(s), from: [`codex=${codexIn(s, "ci")}`] });
  await logbook.writeSetup("cron");
  assert(Deno.readTextFileSync(path).includes(`archive --quiet --from codex=${s.home}/ci --dir`));
  assertEquals((await logbook.writeSetup("cron"))[0].action, "unchanged");
});
