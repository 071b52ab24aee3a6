import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { flagsOf } from "../../lib/cli/command.ts";
import { allCommands, commandsByHeading, commandsFor } from "../../lib/cli/commands/mod.ts";
import { commandHelp, overviewHelp } from "../../lib/cli/help.ts";
import { findCommand, parseCall } from "../../lib/cli/parse.ts";
import { VERSION } from "../../lib/mod.ts";
import { pathOf, user } from "../support/builders.ts";
import { filesIn, posixTest, test, until } from "../support/scratch.ts";

const COMMANDS = await allCommands();
const SECTIONS = await commandsByHeading();

test("text that looks like a number or a flag stays text", async (s) => {
  for (const id of ["007", "12345e67", "0x10"]) {
    assertEquals(await s.ok(["session", "new", "--id", id, "--name", "-5"]), id);
  }
  const texts = [["1e5"], ["- item"], ["-5"], [""], ["--", "--json"], ["---\nfront matter"]];
  for (const words of texts) await s.ok(["session", "append", "007", "--role", "User", ...words]);
  const session = await s.logbook.session("007");
  assertEquals(await pathOf(session), texts.map((words) => words.at(-1)));
  assertEquals((await session.info()).name, "-5");
});

test("short flags can be bundled, and the last may take a value", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  for (const text of ["first", "second", "third"]) await session.append(user(text));
  for (const words of [["-fn", "2"], ["-fn2"], ["-fn=2"]]) {
    const child = s.start(["tail", ...words]);
    await until(() => child.stderr || child.stdout.includes("third"));
    assertEquals([child.stderr, child.stdout.match(/first|second|third/g)], ["", [
      "second",
      "third",
    ]]);
    await child.kill();
  }
  const { flags } = parseCall(findCommand(COMMANDS, ["status"]).command, ["-aw"]);
  assertEquals([flags.on("all"), flags.on("watch"), flags.on("json")], [true, true, false]);
});

Deno.test("every flag of every command gives back what was typed, and takes no more", () => {
  const texts = ["", "007", "1e5", "-5", "- item", "-x", "=", "a=b\nc", "true", "false"];
  for (const command of COMMANDS) {
    const syntax = { name: command.name, flags: command.flags, args: "[TEXT…]" };
    for (const [name, { value, choices, repeats }] of Object.entries(flagsOf(command))) {
      if (!value) {
        const { args, flags } = parseCall(syntax, [`--${name}`, "false", ""]);
        assertEquals([name, flags.on(name), args], [name, true, ["false", ""]]);
        continue;
      }
      for (const text of choices ?? texts) {
        for (const words of [[`--${name}`, text], [`--${name}=${text}`]]) {
          const { args, flags } = parseCall(syntax, [...words, "true"]);
          const given = repeats ? flags.list(name) : [flags.text(name)];
          assertEquals([name, given, args], [name, [text], ["true"]]);
        }
      }
    }
  }
});

test("a mistake names its cause, has its own exit code, and changes nothing", async (s) => {
  await s.ok(["plan", "write", "one", "the plan"]);
  const stored = () =>
    filesIn(s.dir).filter((path) => !/cache|locks/.test(path)).map((
      path,
    ) => [path, Deno.readTextFileSync(path)]);
  const before = stored();
  const mistakes = [
    ["stauts", 2, 'did you mean "status"'],
    ["session apend one", 2, 'did you mean "session append"'],
    ["sweep --dryrun --plans 1s", 2, "did you mean --dry-run"],
    ["session rm one --force=no", 2, "takes no value"],
    ["session rm one --force=", 2, "takes no value"],
    ["session rm one --no-force=1", 2, "Unknown flag --no-force"],
    ["status --no-json", 2, "Unknown flag --no-json"],
    ["status --__proto__", 2, "Unknown flag --__proto__"],
    ["status --json.b", 2, "Unknown flag --json.b"],
    ["status -ax", 2, "Unknown flag -ax"],
    ["status -all", 2, "did you mean --all"],
    ["tail -f5", 2, "--follow takes no value"],
    ["tail -fn", 2, "--lines needs a value"],
    ["tail -fn5 --lines 6", 2, "twice"],
    ["session new --id", 2, "needs a value"],
    ["session new --id --name x", 2, "needs a value"],
    ["session new --id a --id b", 2, "twice"],
    ["session new --id ONE", 4, "exists"],
    ["session append one two words --role user", 2, "quotes"],
    ["session append one x --role robot", 2, "choose one of"],
    ["session append one x --role user --input 1.5", 2, "whole number"],
    ["session append on x --role user", 3, "whole id"],
    ["session show nothing", 3, "session list"],
    ["session take one", 3, "empty"],
    ["session compact one --summary a --with b", 2, "choose one"],
    ["plan write ../x text", 2, "invalid session ID"],
    ["plan write one", 2, "blank"],
    ["plan write one x --if-revision 7", 4, "revision 1"],
    ["plan write one --file nowhere.md", 3, "nowhere.md"],
    ["plan approve one", 4, "draft"],
    ["answer one yes", 3, "open question"],
    ["wait one --plan --timeout 0", 5, "wait again"],
    ["sweep --plans 0d", 2, "above zero"],
    ["sweep --sessions 30", 2, "unit"],
    ["tail --kinds tools", 2, "unknown kind"],
    ["usage --since 2026-02-31", 2, "2026-02-31"],
    ["usage --tz Nowhere", 2, "time zone"],
    ["search ( --regex", 2, "pattern"],
    ["search absent", 3, "No match"],
    ["status --from codex=/no/such/root", 3, "does not exist"],
    ["status --from acme", 2, "choose one of"],
  ] as const;
  await Promise.all(mistakes.map(async ([line, wanted, cause]) => {
    const { code, stdout, stderr } = await s.run(line.split(" "));
    assertEquals([line, code, stdout], [line, wanted, ""]);
    assertStringIncludes(stderr, cause);
    assertMatch(stderr, /^logbook: .*\n$/);
  }));
  assertEquals(stored(), before);
});

test("help lists every command, and each example is a call that parses", async (s) => {
  const help = await s.ok(["--help"]);
  assert(help.split("\n").every((line) => line.length <= 80));
  for (const { name, example } of COMMANDS) {
    assertStringIncludes(help, `  ${name} `);
    const words = `${name} ${example.replace(/ <.*/, "")}`.match(/"[^"]*"|\S+/g);
    const { command, rest } = findCommand(COMMANDS, words);
    assertEquals(command.name, name);
    parseCall(command, rest);
  }
  assertStringIncludes(
    await s.ok(["plan", "reject", "--help"]),
    "Example\n  logbook plan reject cart-fix",
  );
  assertEquals(await s.ok(["--version"]), `logbook ${VERSION}`);
});

Deno.test("a page of help explains the terms that it uses, and no others", () => {
  const termsOn = (page) => {
    const rows = page.slice(page.findIndex((line) => line.text === "Terms") + 1);
    return rows.slice(0, rows.indexOf("")).map((row) => row.slice(0, 20).trim()).filter(Boolean);
  };
  const pages = new Map(COMMANDS.map((command) => [command.name, commandHelp(command)]));
  assertEquals(termsOn(pages.get("tail")), ["ID", "gate", "merge", "plan", "turn"]);
  assertEquals(termsOn(pages.get("plan show")), ["ID", "plan"]);
  assertEquals(termsOn(pages.get("planning start")), ["planning", "plan"]);

  for (
    const page of [overviewHelp(SECTIONS), overviewHelp(SECTIONS, "session"), ...pages.values()]
  ) {
    const text = page.flat().map((span) => span.text ?? span).join("\n");
    for (const [term] of text.matchAll(/\b(gate|csf|rune|ralph|planning|plan|node)\b/g)) {
      assert(termsOn(page).includes(term), `${term} in:\n${text}`);
    }
  }
  assertEquals(termsOn(overviewHelp(SECTIONS)).slice(-3), ["csf", "rune", "ralph"]);
});

test("an empty status says where it looked and how to begin, and makes no store", async (s) => {
  assertMatch(await s.ok(["status"]), /Looked in:[^]*claude-code +~.\.claude[^]*logbook run/);
  assertEquals(await s.json(["status"]), []);
  assertEquals(filesIn(s.home), []);
});

posixTest("bash completes commands, flags and their values", async (s) => {
  const offers = async (...words: string[]) => {
    const script = `eval "$(logbook completions bash)"; COMP_WORDS=(logbook ${
      words.join(" ")
    }); COMP_CWORD=${words.length}; _logbook; echo "\${COMPREPLY[@]}"`;
    return (await s.shell(script).finish()).stdout.trim();
  };
  assertEquals(await offers("pl"), "plan planning");
  assertEquals(await offers("session", "c"), "clone compact");
  assertEquals(await offers("sweep", "--d"), "--dry-run --dir");
  assertEquals(await offers("usage", "--by", "m"), "month model");
});

Deno.test("each command is found by its first word", async () => {
  for (const command of COMMANDS) {
    assert((await commandsFor(command.name.split(" ")[0])).includes(command), command.name);
  }
});
