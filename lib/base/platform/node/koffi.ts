/**
 * Finds koffi's binary, also in an application that was bundled and then moved. Bundlers read the
 * paths here to know what to copy, so each has to stay spelt out in one expression.
 */
// deno-lint-ignore-file no-process-global -- Turbopack evaluates only the global.
import { existsSync } from "node:fs";
import { arch, platform } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** What is used of koffi's native module. */
export interface Koffi {
  /** `null` is the running program, with the C library that it is linked to. */
  load(library: string | null): { func(declaration: string): (...args: unknown[]) => number };
  errno(): number;
}

/** The `koffi` package has an install script. The packages that hold its binaries have none. */
export async function loadKoffi(): Promise<Koffi> {
  const name = `@koromix/koffi-${process.platform}-${process.arch}`;
  try {
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)).default;
  } catch (cause) {
    const copy = loadCopy();
    if (copy) return copy;
    throw new Error(
      `the package ${name}, which takes the lock, did not load (${(cause as Error).message}). ` +
        "Install @logbook/logbook on this machine with its optional dependencies, " +
        "or mark it as external in your bundler",
      { cause },
    );
  }
}

function loadCopy(): Koffi | undefined {
  // A bundle in CommonJS may have no address of its own.
  if (!import.meta.url) return undefined;
  const paths = [...assets(), ...installed().flatMap(whereNow)];
  for (const path of paths.filter((path) => existsSync(path))) {
    const module = { exports: {} };
    try {
      process.dlopen(module, path);
      return module.exports as Koffi;
    } catch {
      // Linux has a binary for each C library, and only one of them loads.
    }
  }
}

/** Turbopack copies these files into its output, and puts the address of each copy here. */
function assets(): string[] {
  try {
    return [
      new URL(
        `@koromix/koffi-${process.platform}-${process.arch}/${process.platform}_${process.arch}/koffi.node`,
        import.meta.url,
      ),
      new URL(
        `@koromix/koffi-${process.platform}-${process.arch}/musl_${process.arch}/koffi.node`,
        import.meta.url,
      ),
    ].map(({ href }) => fileURLToPath(href));
  } catch {
    // Inside a `try`, a file that this system does not have is no error of the build.
    return [];
  }
}

/** Seen from this package's `dist/chunks`, with npm as with pnpm. File tracing copies these. */
function installed(): string[] {
  const here = dirname(fileURLToPath(import.meta.url));
  const name = `koffi-${platform()}-${arch()}`;
  return [
    join(here, "../../../../@koromix", name, `${platform()}_${arch()}`, "koffi.node"),
    join(here, "../../../../@koromix", name, `musl_${arch()}`, "koffi.node"),
  ];
}

/** webpack keeps the path of the build, and tracing puts its `node_modules` above the program. */
function whereNow(path: string): string[] {
  const start = path.indexOf("node_modules");
  if (start < 0) return [];
  const paths = [path];
  for (let at = process.argv[1] ?? ""; at !== dirname(at); at = dirname(at)) {
    paths.push(join(dirname(at), path.slice(start)));
  }
  return paths;
}
