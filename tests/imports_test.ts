import { assert, assertEquals } from "@std/assert";
import { dirname, join, relative } from "@std/path";
import { ROOT } from "./support/program.ts";
import { filesIn } from "./support/scratch.ts";

/** A part may import only from its own layer and those before it. */
const LAYERS = [
  ["base"],
  ["disk"],
  ["events"],
  ["sources"],
  ["catalog"],
  ["progress"],
  ["sessions"],
  ["plans", "planning", "usage", "search"],
  ["transcripts", "upkeep"],
  ["agents"],
  ["session.ts", "logbook.ts", "mod.ts", "std.d.ts"],
  ["cli"],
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

Deno.test("only the disk layer changes files, and only the command line prints or exits", () => {
  const using = (pattern: RegExp) =>
    new Set(
      [...texts].filter(([, text]) => pattern.test(text)).map(([path]) => LAYERS[layerOf(path)][0]),
    );
  assertEquals(using(/Deno\.(write|rename|remove|truncate|mkdir|link|utime)/), new Set(["disk"]));
  assertEquals(using(/Deno\.(stdout|stderr|exit|args)|^\s*console\./m), new Set(["cli"]));
});
