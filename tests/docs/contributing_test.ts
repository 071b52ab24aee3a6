/** The code that `CONTRIBUTING.md` tells a contributor to write, run against today's `lib/`. */
import { assertEquals, assertObjectMatch, assertThrows } from "@std/assert";
import { basename, join, toFileUrl } from "@std/path";
import { examplesIn } from "../support/examples.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { type Scratch, test } from "../support/scratch.ts";

const PAGE = "CONTRIBUTING.md";
const urlOf = (path: string) => toFileUrl(join(ROOT, path)).href;

/** Saves the example whose first line names `path`, with its imports as if it were there. */
function saveExample(s: Scratch, path: string): string {
  const examples = examplesIn(PAGE, "ts").split(/^(?=\/\/ lib\/)/m);
  const example = examples.find((code) => code.startsWith(`// ${path}\n`));
  const code = example.replace(/(?<=from ")\.[^"]+/g, (name) => new URL(name, urlOf(path)).href);
  return toFileUrl(s.write(basename(path), code)).href;
}

test("the example source is read, and the example command prints from it", async (s) => {
  s.write(".acme/chats/first.jsonl", examplesIn(PAGE, "jsonl"));
  const program = denoRun(s.write(
    "main.ts",
    `import { acme } from "${saveExample(s, "lib/sources/acme.ts")}";
    import { LAST_COMMAND } from "${saveExample(s, "lib/cli/commands/last.ts")}";
    import { SOURCES } from "${urlOf("lib/sources/mod.ts")}";
    import { SECTIONS } from "${urlOf("lib/cli/commands/mod.ts")}";
    import { main } from "${urlOf("lib/cli/main.ts")}";
    SOURCES.push(acme);
    SECTIONS.Sessions.push({ words: ["session"], load: async () => LAST_COMMAND });
    await main(["session", "last", "first", "--json"]);
    console.log(",");
    await main(["usage", "--json"]);`,
  ));
  const { stdout, stderr } = await s.run([], {}, program);
  assertEquals(stderr, "");
  const [last, usage] = JSON.parse(`[${stdout}]`);
  assertEquals(last, { node: "m2", text: "It is fixed." });
  assertObjectMatch(usage.total, { input: 900, output: 40 });
});

test("the example codec gives messages back equal, and refuses another format's", async (s) => {
  const { acme } = await import(saveExample(s, "lib/events/formats/acme.ts"));
  const reply = { role: "model", content: "Hm.", calls: [{ id: "c1", name: "ls", input: {} }] };
  for (const message of [reply, { role: "result", call: "c1", content: "a.txt", ms: 3 }]) {
    acme.check(message, "caller");
    assertEquals(acme.encode(acme.decode(message)), [message]);
  }
  assertThrows(() => acme.check({ role: "assistant", content: "Hm." }, "caller"));
});
