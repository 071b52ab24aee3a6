import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { call, ClaudeLog, reply, result, user } from "../support/builders.ts";
import { test } from "../support/scratch.ts";
import { type Case, HARMLESS, REVEALING } from "./mask_table.ts";

const SECRET = "vT4k" + "Qz81mXw7Lp2R";
const PRINT = call("c", "Bash", { command: "printenv DB_PASSWORD" });

const exported = async (session, options = {}) => [...await session.export(options)].join("");

async function sessionOf(s, events, options = {}) {
  const session = await s.logbook.create(options);
  await session.record(events);
  return session;
}

function eventsOf([input, output]: Case) {
  const [name, given] = typeof input === "string" ? ["Bash", { command: input }] : input;
  const events = [call("c", name, given), result("c", output), reply("So it is §.")];
  return JSON.parse(JSON.stringify(events).replaceAll("§", SECRET));
}

async function recall(s) {
  const { tools } = await s.logbook.toolset({ recall: true });
  return async (name, input) =>
    (await tools.find((tool) => tool.name === name).call(input, { session: "caller" })).text;
}

for (const [kind, cases] of Object.entries(REVEALING)) {
  test(`an export masks a secret that only its call names: ${kind}`, async (s) => {
    for (const one of cases) {
      const text = await exported(await sessionOf(s, eventsOf(one)));
      assert(!text.includes(SECRET), text);
      assertStringIncludes(text, "So it is [redacted].");
    }
  });
}

test("an export leaves the results of calls that only look as if they print a secret", async (s) => {
  for (const one of HARMLESS) {
    const session = await sessionOf(s, eventsOf(one));
    assertEquals(await exported(session), await exported(session, { redact: false }));
  }
});

test("a known secret is masked before and after, in every part of every format", async (s) => {
  const session = await sessionOf(s, [
    user(`Why is ${SECRET} refused?`),
    PRINT,
    result("c", SECRET),
    call("d", "Bash", { command: `./login -x${SECRET}` }),
    result("d", JSON.stringify({ got: `\n${SECRET}` })),
  ], { name: `Try ${SECRET}` });
  await session.plan.write(`1. Log in with ${SECRET}`);
  for (const format of ["md", "html", "atif"]) {
    const count = (text, part) => text.split(part).length - 1;
    const plain = await exported(session, { format, redact: false });
    assert(count(plain, SECRET) >= 6, format);
    assertEquals(count(await exported(session, { format }), "[redacted]"), count(plain, SECRET));
  }
});

test("a secret is known from a pattern, a reply, an abandoned branch or a typed command", async (s) => {
  const encoded = call("c", "Bash", { command: "kubectl get secret db -o yaml" });
  for (
    const events of [
      [user(`API_KEY=${SECRET}`)],
      [reply("What is the database password?"), user(`it's ${SECRET}`)],
      [user("! printenv DB_PASSWORD"), user(SECRET)],
      [{ ...user(`$ printenv DB_PASSWORD\n${SECRET}`), role: "system" }],
      [encoded, result("c", `data:\n  dsn: ${btoa(SECRET)}`)],
    ]
  ) {
    const session = await sessionOf(s, [...events, reply(`Trying ${SECRET} now`)]);
    assertStringIncludes(await exported(session), "Trying [redacted] now");
  }
  const rewound = await sessionOf(s, [user("Go"), PRINT, result("c", SECRET)]);
  await rewound.fork((await rewound.nodes())[0].id);
  await rewound.append(reply(`Trying ${SECRET} now`));
  assertStringIncludes(await exported(rewound), "Trying [redacted] now");
});

test("a secret that is also a word or a name is masked only where it is a secret", async (s) => {
  const said = "Start postgres, and give it a Uint8Array or a userSecp256Key.";
  const session = await sessionOf(s, [
    user("privateKey: Uint8Array\nsecret: userSecp256Key"),
    PRINT,
    result("c", "postgres\n"),
    reply(said),
  ]);
  for (const format of ["md", "atif"]) {
    const text = await exported(session, { format });
    assertStringIncludes(text, said);
    assertEquals(text.split("postgres").length, 2);
  }
});

test("a secret is masked between a session and its subagents, both ways", async (s) => {
  const other = "Hq5" + "zR92kdLw0Yx";
  const parent = await sessionOf(s, [PRINT, result("c", SECRET), reply(`It saw ${other}`)]);
  const child = await sessionOf(s, [user(`Use ${SECRET}`), PRINT, result("c", other)], {
    parent: parent.id,
  });
  for (const session of [parent, child]) {
    for (const format of ["md", "atif"]) {
      const text = await exported(session, { format });
      assert(!text.includes(SECRET) && !text.includes(other), text);
    }
  }

  const log = new ClaudeLog("main").user(`API_KEY=${other}`).reply(`It saw ${SECRET}`);
  const sub = new ClaudeLog("main").user(`Use ${other}`, { isSidechain: true, agentId: "a1" })
    .call("c", "Bash", { command: "gh auth token" }).result("c", SECRET);
  s.write(log.path, log.text);
  s.write(".claude/projects/-shop/main/subagents/agent-a1.jsonl", sub.text);
  assertStringIncludes(await exported(await s.logbook.session("main")), "It saw [redacted]");
  assertStringIncludes(await exported(await s.logbook.session("agent-a1")), "Use [redacted]");
});

test("the MCP tools neither show a known secret nor let a search guess it", async (s) => {
  const filler = Array.from({ length: 3 }, () => reply("filler ".repeat(2000)));
  const session = await sessionOf(s, [user(`${SECRET} opens the coupon table`), ...filler], {
    id: "one",
  });
  const ask = await recall(s);
  assertStringIncludes(await ask("search_sessions", { query: "coupon" }), SECRET);

  await session.record([PRINT, result("c", SECRET)]);
  const hit = await ask("search_sessions", { query: "coupon" });
  assertMatch(hit, /"\[redacted\] opens the coupon table".*\n\[redacted\] opens/);
  for (const input of [{ query: SECRET.slice(0, 7) }, { query: "coupon vT4k", words: true }]) {
    assertMatch(await ask("search_sessions", input), /^No matches/);
  }
  assertStringIncludes(await ask("read_session", { session: "one" }), "[redacted] opens");
});

test("thousands of secrets that begin alike, and strange commands, do not hold an export up", async (s) => {
  const keys = Array.from({ length: 5000 }, (_, at) => `${SECRET}${at}x`);
  const commands = ["'", "sudo ", "sh -c 'a b' ", "$KEY", "a b ", "kubectl get secret ", "\\", "|"]
    .map((piece) => `echo $KEY ${piece.repeat(5000)}; ${piece.repeat(5000)}`)
    .flatMap((command) => [command, command.split("; ")[1]]);
  const session = await sessionOf(s, [
    user(keys.map((key) => `API_KEY=${key}`).join("\n")),
    ...commands.flatMap((command, at) => [
      call(`c${at}`, "Bash", { command }),
      result(`c${at}`, "a".repeat(1900)),
    ]),
    reply(keys.join(" ")),
  ]);
  assert(!(await exported(session)).includes(SECRET));
});
