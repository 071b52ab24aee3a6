import { assert, assertEquals } from "@std/assert";
import { dirname, join, relative } from "@std/path";
import { ROOT } from "./support/program.ts";
import { filesIn } from "./support/scratch.ts";

/** A room may import only from itself and those before it. */
const ROOMS = [
  "base",
  "events",
  "sources",
  "store",
  "progress",
  "sessions",
  "plans",
  "history",
  "transcripts",
  "connect",
  "the library's own door",
  "cli",
];

const LIB = join(ROOT, "lib");
const texts = new Map(
  filesIn(LIB).filter((path) => path.endsWith(".ts")).map((
    path,
  ) => [path, Deno.readTextFileSync(path)]),
);
const importsOf = (path: string, pattern = /(?:from |import\()"(\.[^"]+\.ts)"/g) =>
  [...texts.get(path).matchAll(pattern)].map(([, name]) => join(dirname(path), name));
const nameOf = (path: string) => relative(LIB, path).replaceAll("\\", "/");
const roomOf = (path: string) =>
  ROOMS.indexOf(/^(\w+)\//.exec(nameOf(path))?.[1] ?? "the library's own door");

Deno.test("imports point one way", () => {
  const wrong = [...texts.keys()].flatMap((path) => {
    assert(roomOf(path) >= 0, `${path} is in no room`);
    return importsOf(path).filter((target) => roomOf(target) > roomOf(path))
      .map((target) => `${nameOf(path)} imports ${nameOf(target)}`);
  });
  assertEquals(wrong, []);
});

Deno.test("no file imports itself, by any way round", () => {
  const left = new Set(texts.keys());
  for (let size = 0; size !== left.size;) {
    size = left.size;
    for (const path of left) {
      if (!importsOf(path).some((target) => left.has(target))) left.delete(path);
    }
  }
  assertEquals([...left], []);
});

/** These files, and all that they import at once. */
function loadedWith(...names: string[]): string[] {
  const loaded = new Set(names.map((name) => join(LIB, name)));
  for (const path of loaded) {
    for (
      const target of importsOf(path, /^(?:import|export) (?!type )[^;]* from "(\.[^"]+\.ts)"/gm)
    ) loaded.add(target);
  }
  return [...loaded];
}

Deno.test("the hook starts without the code for sessions, plans and history", () => {
  const loaded = loadedWith("cli/main.ts", "cli/commands/agents.ts", "connect/hooks/hook.ts");
  const unneeded = /^(sessions|plans|history|transcripts|cli\/views)\//;
  assertEquals(loaded.map(nameOf).filter((name) => unneeded.test(name)), []);
});

Deno.test("the program and the library start without loading a large library", () => {
  const commands = [...texts.keys()].map(nameOf).filter((name) => name.startsWith("cli/commands/"));
  for (const path of loadedWith("cli/main.ts", "mod.ts", ...commands)) {
    const large = /^import (?!type )[^;]* from "(?!\.|@std\/|@noble\/hashes\/)/m;
    assertEquals(texts.get(path).match(large), null, path);
  }
});

const foldersUsing = (pattern: RegExp) =>
  new Set(
    [...texts].filter(([path, text]) => !path.endsWith(".d.ts") && pattern.test(text))
      .map(([path]) => /^(base\/\w+(?=\/)|\w+)/.exec(nameOf(path))[0]),
  );

Deno.test("only the platform names a runtime", () => {
  assertEquals(foldersUsing(/\b(Deno|Bun)\.\w|"node:|"@std\/fs"/), new Set(["base/platform"]));
});

Deno.test("only the disk layer changes files, and only the command line prints", () => {
  assertEquals(
    foldersUsing(/\bdisk\.(create|append|rename|remove|link)\(/),
    new Set(["base/disk"]),
  );
  assertEquals(foldersUsing(/\bterminal\.std|\bos\.exit|^\s*console\./m), new Set(["cli"]));
});

Deno.test("nothing opens a connection", () => {
  const ways =
    /\bfetch\(|\bWebSocket(Stream)?\(|\bDeno\.(connect|listen|serve)|"node:(net|tls|dgram|dns|http)/;
  assertEquals(foldersUsing(ways), new Set());
});

Deno.test("no two views have one name in the cache", () => {
  const views = [...texts.values()].flatMap((
    text,
  ) => [...text.matchAll(/^const [A-Z_]+ = \{ name: "(\w+)" \}|View<.*\{\n +name: .*?"(\w+)"/gm)]);
  const names = views.map(([, derived, folded]) => derived ?? folded);
  assert(names.includes("summary") && names.includes("words"));
  assertEquals(names, [...new Set(names)]);
});
