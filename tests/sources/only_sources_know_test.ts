/** To add a tool, only its own folder and the list in `sources/mod.ts` should have to change. */
import { assertEquals } from "@std/assert";
import { join, relative } from "@std/path";
import { SOURCES } from "../../lib/sources/mod.ts";
import { ROOT } from "../support/program.ts";
import { filesIn } from "../support/scratch.ts";

const EXCEPTIONS = [
  // These speak Claude Code's protocols.
  /^connect\/hooks\/(hook|waits|claude_waits|statusline)\.ts/,
  /^connect\/adapters\/(claude_agent_sdk|mirror_file)\.ts/,
  // These speak to Codex's daemon.
  /^connect\/codex\//,
  // These name makers and sellers of models, and the words that the help explains.
  /^history\/usage\/(litellm|price_table)\.ts/,
  /^cli\/terms\.ts/,
];

const LIB = join(ROOT, "lib");
const KINDS = SOURCES.map(({ kind }) => kind).filter((kind) => kind !== "logbook").join("|");
const KNOWLEDGE = new RegExp(
  `["'\`](${KINDS})["'\`:]|\\bsources/(${KINDS.replaceAll("-", "_")})[/.]`,
);

Deno.test("no code outside the sources names a tool's kind, or imports from its folder", () => {
  const found = filesIn(LIB).filter((path) => path.endsWith(".ts")).flatMap((path) => {
    const name = relative(LIB, path).replaceAll("\\", "/");
    if (name.startsWith("sources/") || EXCEPTIONS.some((each) => each.test(name))) return [];
    return Deno.readTextFileSync(path).split("\n")
      .filter((line) => KNOWLEDGE.test(line) && !/^\s*(\/\/|\/?\*)/.test(line))
      .map((line) => `${name}: ${line.trim()}`);
  });
  assertEquals(found, []);
});

Deno.test("a call's name means the same in every tool, since it alone picks the parser", () => {
  const uses = SOURCES.flatMap(({ calls = {} }) => Object.entries(calls))
    .flatMap(([kind, names]) => names.map((name) => ({ name, kind })));
  const kinds = new Map(uses.map(({ name, kind }) => [name.toLowerCase(), kind]));
  assertEquals(uses.filter(({ name, kind }) => kinds.get(name) !== kind), []);
});
