import { assert, assertEquals } from "@std/assert";
import { dirname, join, relative } from "@std/path";
import { ROOT } from "./support/program.ts";
import { filesIn } from "./support/scratch.ts";

/** A part may import only from its own layer and those before it. */
const LAYERS = [
  ["platform"],
  ["base"],
  ["disk"],
  ["events"],
  ["formats"],
  ["sources"],
  ["folds"],
  ["cache"],
  ["store"],
  ["overview"],
  ["progress", "sessions"],
  ["plans", "questions", "usage", "search"],
  ["transcripts", "upkeep"],
  ["mcp", "agents", "setup"],
  ["remote", "session.ts", "logbook.ts", "mod.ts", "std.d.ts"],
  ["cli"],
  ["adapters"],
];

const LIB = join(ROOT, "lib");
const texts = new Map(
  filesIn(LIB).filter((path) => path.endsWith(".ts")).map((
    path,
  ) => [path, Deno.readTextFileSync(path)]),
);
const importsOf = (path: string, pattern = /(?:from |import\()"(\.[^"]+\.ts)"/g) =>
  [...texts.get(path).matchAll(pattern)].map(([, name]) => join(dirname(path), name));
const layerOf = (path: string) =>
  LAYERS.findIndex((parts) => parts.includes(relative(LIB, path).split(/[\\/]/)[0]));

Deno.test("imports point one way", () => {
  for (const path of texts.keys()) {
    assert(layerOf(path) >= 0, `${path} is in no layer`);
    for (const target of importsOf(path)) {
      assert(layerOf(target) <= layerOf(path), `${path} imports ${target}`);
    }
  }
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

Deno.test("the program starts without loading a large library", () => {
  const loaded = new Set([join(LIB, "cli", "main.ts")]);
  for (const path of loaded) {
    for (
      const target of importsOf(path, /^(?:import|export) (?!type )[^;]* from "(\.[^"]+\.ts)"/gm)
    ) loaded.add(target);
    assertEquals(texts.get(path).match(/^import (?!type )[^;]* from "(?!\.|@std\/)/m), null, path);
  }
});

const layersUsing = (pattern: RegExp) =>
  new Set(
    [...texts].filter(([path, text]) => !path.endsWith(".d.ts") && pattern.test(text))
      .map(([path]) => LAYERS[layerOf(path)][0]),
  );

Deno.test("only the platform names a runtime", () => {
  assertEquals(layersUsing(/\b(Deno|Bun)\.\w|"node:|"@std\/fs"/), new Set(["platform"]));
});

Deno.test("only the disk layer changes files, and only the command line prints", () => {
  assertEquals(layersUsing(/\bdisk\.(create|append|rename|remove|link)\(/), new Set(["disk"]));
  assertEquals(layersUsing(/\bterminal\.std|\bos\.exit|^\s*console\./m), new Set(["cli"]));
});

Deno.test("nothing opens a connection", () => {
  const ways = /\bfetch\(|WebSocket|\bDeno\.(connect|listen|serve)|"node:(net|tls|dgram|dns|http)/;
  assertEquals(layersUsing(ways), new Set());
});
