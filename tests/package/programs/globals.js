// Uses every entry point, and prints what that added to the globals.
import { createRequire } from "node:module";

const owners = { globalThis, Map, Promise, Object, Array, JSON, Symbol };
const names = () =>
  Object.entries(owners).flatMap(([owner, value]) =>
    [value, value.prototype ?? {}].flatMap(Object.getOwnPropertyNames)
      .map((name) => `${owner}.${name}`)
  );
const before = new Set(names());

const { name, exports } = createRequire(import.meta.url)("@logbook/logbook/package.json");
for (const [subpath, target] of Object.entries(exports)) {
  // That one cannot load without its SDK, which has globals of its own.
  if (subpath === "./langgraph") continue;
  if (target.default) await import(name + subpath.slice(1));
}
const logbook = (await import(name)).openLogbook();
await (await logbook.create({ id: "one" })).append({ role: "user", content: "hello" });
await logbook.status();
console.log(JSON.stringify(names().filter((name) => !before.has(name))));
