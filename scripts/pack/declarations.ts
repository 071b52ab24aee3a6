/** The package's types. Making them also proves that `lib/` keeps to the JavaScript of Node 20. */
import { dirname, join, relative, resolve } from "@std/path";
import ts from "typescript";
import config from "../../deno.json" with { type: "json" };
import { COMMAND, LIBRARIES } from "./manifest.ts";

const OPTIONS: ts.CompilerOptions = {
  strict: true,
  declaration: true,
  emitDeclarationOnly: true,
  allowImportingTsExtensions: true,
  resolveJsonModule: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.Preserve,
  types: [],
  // `es2024.collection` is `Map.groupBy`, which the bundle brings along.
  lib: ["es2023", "es2024.string", "es2024.collection", "dom"].map((name) => `lib.${name}.d.ts`),
};

const RELATIVE_IMPORT = /((?:from |import\()")(\.[^"]+)\.ts"/g;

export function writeDeclarations(source: string, outdir: string): void {
  const roots = LIBRARIES.map((library) => resolve(source, library.source));
  const others = [COMMAND.source, ...config.compilerOptions.types].map((it) => resolve(source, it));
  const program = ts.createProgram([...roots, ...others], OPTIONS);
  checkFeatures(program, source);

  // The set grows as it is walked, to just the files that the entry points' types lead to.
  const paths = new Set(roots);
  for (const path of paths) {
    const text = declarationOf(program, path);
    for (const [, , name] of text.matchAll(RELATIVE_IMPORT)) {
      paths.add(resolve(dirname(path), `${name}.ts`));
    }
    const target = join(outdir, relative(source, path)).replace(/\.ts$/, ".d.ts");
    Deno.mkdirSync(dirname(target), { recursive: true });
    Deno.writeTextFileSync(target, text.replace(RELATIVE_IMPORT, '$1$2.js"'));
  }
}

function checkFeatures(program: ts.Program, source: string): void {
  // `lib/base/platform` needs the types of its runtimes, and `deno task check` has those.
  const problems = program.getSourceFiles()
    .filter(({ fileName }) => /^lib[\\/](?!base[\\/]platform)/.test(relative(source, fileName)))
    .flatMap((file) => program.getSemanticDiagnostics(file));
  refuse("Cannot pack code that Node 20 may not run", problems, source);
}

function declarationOf(program: ts.Program, path: string): string {
  let declaration = "";
  const { diagnostics } = program.emit(program.getSourceFile(path), (_, text) => {
    declaration = text;
  });
  refuse("Cannot write the types", diagnostics, dirname(path));
  return declaration;
}

function refuse(action: string, problems: readonly ts.Diagnostic[], folder: string): void {
  if (problems.length === 0) return;
  const list = ts.formatDiagnostics(problems, {
    getCurrentDirectory: () => folder,
    getCanonicalFileName: (name) => name,
    getNewLine: () => "\n",
  });
  throw new Error(`${action}:\n${list}`);
}
