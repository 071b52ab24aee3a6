/** Changes or watches the file system that the library sees, until the result is disposed of. */
import { basename, dirname, join } from "@std/path";
import { fs } from "../../lib/base/platform/mod.ts";

export function wrapping(object, names: string[], wrap): Disposable {
  const originals = Object.fromEntries(names.map((name) => [name, object[name]]));
  for (const name of names) object[name] = wrap(originals[name]);
  return { [Symbol.dispose]: () => void Object.assign(object, originals) };
}

/** Under `root`, a name in any letter case opens the same file, as on macOS and Windows. */
export function ignoringCase(root: string): Disposable {
  const respelled = (path) => {
    if (typeof path !== "string" || !path.startsWith(root) || path === root) return path;
    const [folder, name] = [respelled(dirname(path)), basename(path)];
    try {
      const known = [...Deno.readDirSync(folder)]
        .find((entry) => entry.name.toLowerCase() === name.toLowerCase());
      return join(folder, known?.name ?? name);
    } catch {
      return join(folder, name);
    }
  };
  const wrap = (method) => (...args) => method(...args.map(respelled));
  const wrapped = [
    wrapping(fs, ["exists", "stat", "lstat", "list", "realPath", "open", "openLock"], wrap),
    wrapping(fs.disk, Object.keys(fs.disk), wrap),
  ];
  return { [Symbol.dispose]: () => wrapped.forEach((one) => one[Symbol.dispose]()) };
}

/** How many bytes of the file at `path` are read during `work`. */
export async function bytesReadOf(path: string, work: () => unknown): Promise<number> {
  let total = 0;
  using _ = wrapping(fs, ["open"], (open) => (opened) => {
    const file = open(opened);
    const read = (buffer, offset) => {
      const count = file.read(buffer, offset);
      total += count;
      return count;
    };
    return opened === path ? { ...file, read } : file;
  });
  await work();
  return total;
}
