/** A script or a prompt that follows the manual works with every later release. */
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { EXIT, flagsOf } from "../../lib/cli/command.ts";
import { allCommands } from "../../lib/cli/commands/mod.ts";
import { findCommand } from "../../lib/cli/parse.ts";
import { user } from "../support/builders.ts";
import { PROGRAM } from "../support/program.ts";
import { backdate, filesIn, FIXTURES, jsonLines, test } from "../support/scratch.ts";
import { assertKept, type Filter, SHOWN_CODE } from "./pinned.ts";

const COMMANDS = await allCommands();

function* commandFacts(isListed: Filter): Generator<string> {
  for (const { name, args = "", choices = [], flags = {} } of COMMANDS) {
    const words = args.split(" ").filter((word) => word && word !== "--");
    const needed = words.filter((word) => !word.startsWith("[")).length;
    for (let count = needed; count <= words.length; count++) yield `${name}: takes ${count}`;
    if (args.includes("…")) yield `${name}: takes more`;
    for (const choice of choices) yield `${name}: ${choice}`;
    yield* flagFacts(name, flags, isListed);
  }
  yield* flagFacts("every command", flagsOf({}), isListed);
  for (const [name, code] of Object.entries(EXIT)) yield `exit code: ${code} ${name}`;
}

function* flagFacts(subject: string, flags, isListed: Filter): Generator<string> {
  for (const [name, { short, value, choices = [] }] of Object.entries(flags)) {
    if (short && isListed(`-${short}`)) yield `${subject}: -${short}`;
    if (!isListed(`--${name}`)) continue;
    yield `${subject}: --${name}${value ? "=" : ""}`;
    for (const choice of choices) yield `${subject}: --${name}=${choice}`;
  }
}

Deno.test("the commands, flags, choices and exit codes are kept", () => {
  assertKept("commands", commandFacts);
});

Deno.test("the program has every flag that the manual gives a command", () => {
  const lines = SHOWN_CODE.flatMap((code) =>
    code.replace(/^`(?:logbook )?/, "logbook ").split("\n")
  );
  const unknown = lines.flatMap((line) => {
    const words = /\blogbook ([^#|`]*)/.exec(line)?.[1].split(" -- ")[0].split(" ") ?? [];
    const { command } = findCommand(COMMANDS, words);
    const flags = words.flatMap((word) => /^--([\w-]+)/.exec(word)?.[1] ?? []);
    return command && flags.some((flag) => !(flag in flagsOf(command))) ? line : [];
  });
  assertEquals(unknown, []);
});

test("the MCP server keeps its tools and their arguments, and needs no more of them", async (s) => {
  const [command, ...args] = [...PROGRAM, "mcp", "--no-sweep"];
  // On Windows the transport would pass on the real user's USERPROFILE. Gemini has tools of its own.
  const env = { ...s.env, USERPROFILE: s.home, GEMINI_CLI: "1" };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env, cwd: s.cwd }));
  const { tools } = await client.listTools().finally(() => client.close());
  assertKept("mcp", function* (isListed) {
    for (const { name, inputSchema } of tools.filter(({ name }) => isListed(name))) {
      const { properties = {}, required = [] } = inputSchema;
      yield `${name}: needs (${required.toSorted()})`;
      for (const key of Object.keys(properties).filter(isListed)) yield `${name}: ${key}`;
    }
  });
});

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
function keysIn(value, isListed: Filter, prefix = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => keysIn(item, isListed, `${prefix}[]`));
  if (typeof value !== "object" || value === null || prefix.endsWith("content[]")) return [];
  return Object.keys(value).filter(isListed)
    .flatMap((key) => [`${prefix}.${key}`, ...keysIn(value[key], isListed, `${prefix}.${key}`)]);
}

test("the keys of each command's JSON are kept", async (s) => {
  s.copy(join(FIXTURES, "store-v1"), s.dir);
  for (const path of filesIn(s.dir)) backdate(path, 2);
  s.write(".rune/sessions/broken.json", "{}");
  const results = [];
  for (const call of CALLS) {
    const stdin = call.endsWith("--ack") ? jsonLines(user("x")) : "";
    const { stdout } = await s.run([...call.split(" "), "--json"], { stdin });
    results.push([call, JSON.parse(call.endsWith("--rows") ? stdout.split("\n")[0] : stdout)]);
  }
  assertKept("json", function* (isListed) {
    for (const [call, result] of results) {
      for (const key of keysIn(result, isListed)) yield `${call}: ${key}`;
    }
  });
});
