/** A program written against a release works with every later one. Lines may be added, never changed. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { EXIT, flagsOf } from "../../lib/cli/command.ts";
import { COMMANDS } from "../../lib/cli/commands/mod.ts";
import { user } from "../support/builders.ts";
import { ROOT } from "../support/program.ts";
import { backdate, filesIn, FIXTURES, jsonLines, test } from "../support/scratch.ts";

function pinned(name: string): string[] {
  const text = Deno.readTextFileSync(join(ROOT, "tests", "promises", `${name}.txt`));
  const lines = text.trimEnd().split(/\r?\n/);
  // A tool's new arguments are pinned by a further line that begins with all its earlier ones.
  const isExtended = (line: string) =>
    line.startsWith("tool ") && lines.some((other) => other.startsWith(`${line.slice(0, -1)}, `));
  return lines.filter((line) => !isExtended(line));
}

/** A line such as `list --format +csv` adds choices to the line before it. */
function withAddedChoices(lines: string[]): string[] {
  const joined = [];
  for (const line of lines) {
    const [flag, added] = line.split(" +");
    if (added && joined.at(-1)?.startsWith(`${flag} `)) joined.push(`${joined.pop()}|${added}`);
    else joined.push(line);
  }
  return joined;
}

function assertPinned(name: string, lines: string[]): void {
  assertEquals(lines, withAddedChoices(pinned(name)));
}

test("the library's exports and methods are pinned", async (s) => {
  const lists = Deno.readTextFileSync(join(ROOT, "lib", "mod.ts")).matchAll(
    /^export (?:type )?\{([^}]*)\}/gm,
  );
  const names = [...lists].flatMap(([, list]) => list.replaceAll("type ", "").match(/\w+/g));
  const session = await s.logbook.create();
  const members = [s.logbook, session, session.plan, session.as("anthropic")].flatMap((object) =>
    [...Object.keys(object), ...Object.getOwnPropertyNames(Object.getPrototypeOf(object))]
      .filter((name) => name !== "constructor").map((name) => `${object.constructor.name}.${name}`)
  );
  assertPinned("library", [...names, ...members].sort());
});

test("the commands, flags, exit codes and MCP tools are pinned", async (s) => {
  const commands = COMMANDS.flatMap((command) => [
    [command.name, command.args, command.choices?.join("|")].filter(Boolean).join(" "),
    ...Object.entries(command.flags ?? {}).map((flag) => `${command.name} ${spelled(flag)}`),
  ]);
  const { tools } = await s.logbook.toolset({ recall: true });
  assertPinned("commands", [
    ...Object.entries(flagsOf({})).map(spelled),
    ...commands.sort(),
    ...Object.entries(EXIT).map(([name, code]) => `exit ${code} ${name}`),
    ...tools.map(({ name, inputSchema }) =>
      `tool ${name}(${Object.keys(inputSchema.properties).join(", ")})`
    ),
  ]);
});

function spelled([name, { short, value, choices }]): string {
  return [`--${name}`, short && `-${short}`, choices?.join("|") ?? value].filter(Boolean).join(" ");
}

const CALLS = [
  "status --all",
  "status --short",
  "open cart-fix --with pi --cwd . --force",
  "tail -n 1",
  "inbox",
  "usage",
  "usage --by block,session",
  "statusline",
  "search tax",
  "session list",
  "session show cart-fix",
  "session tree cart-fix",
  "session info cart-fix",
  "session has cart-fix k1",
  "plan show coupons",
  "plan path coupons",
  "plan history coupons",
  "plan diff coupons",
  "planning show coupons",
  "session new --id new",
  "session events new",
  "session set new --pin",
  "session append new x --role user",
  "session record new",
  "session fork new root",
  "session clone cart-fix",
  "session send new x",
  "session take cart-fix",
  "session compact cart-fix --summary x",
  "session end new",
  "session rm new --force",
  "plan write coupons x",
  "plan ready coupons",
  "plan approve coupons --revision 3",
  "wait coupons --plan",
  "planning start goal",
  "planning status coupons active",
  "planning iterate coupons",
  "ask coupons x",
  "answer coupons x --id q3",
  "wait coupons --answer q3",
  "wait coupons --idle",
  "inbox dismiss coupons",
  "transcript save cart-fix --agents-dir .agents",
  "transcript list",
  "transcript export cart-fix",
  "archive",
  "sweep --sessions 1d --dry-run",
  "check",
  "setup pi",
  "setup pi --write",
  "setup pi --remove",
  "ask cart-fix x --choice y",
  "planning show cart-fix",
  "transcript export cart-fix -o cart-fix.md",
  "usage --rows",
  "session record coupons --ack",
];

/** The paths of the keys in a value, down to where stored content begins. */
function keysIn(value, prefix = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => keysIn(item, `${prefix}[]`));
  if (typeof value !== "object" || value === null || prefix.endsWith("content[]")) return [];
  return Object.entries(value).flatMap((
    [key, inner],
  ) => [`${prefix}.${key}`, ...keysIn(inner, `${prefix}.${key}`)]);
}

test("the keys of every JSON result are pinned", async (s) => {
  s.copy(join(FIXTURES, "store-v1"), s.dir);
  for (const path of filesIn(s.dir)) backdate(path, 2);
  s.write(".rune/sessions/broken.json", "{}");
  // A result's new keys are pinned by a further line for the same call.
  const promised = Map.groupBy(pinned("json").map((line) => line.split(/: ?/)), ([call]) => call);
  assertEquals([...promised.keys()].sort(), CALLS.toSorted());
  for (const call of CALLS) {
    const stdin = call.endsWith("--ack") ? jsonLines(user("x")) : "";
    const { stdout } = await s.run([...call.split(" "), "--json"], { stdin });
    const result = JSON.parse(call.endsWith("--rows") ? stdout.split("\n")[0] : stdout);
    const keys = promised.get(call).flatMap(([, keys]) => keys.split(" ").filter(Boolean));
    assertEquals([...new Set(keysIn(result))].sort(), keys.sort(), call);
  }
});
