/** The library's types, as a caller's compiler sees them. */
import { join } from "@std/path";
import ts from "typescript";
import config from "../../deno.json" with { type: "json" };
import { ROOT } from "../support/program.ts";

const { "./cli": _, ...libraries } = config.exports;
const program = ts.createProgram(Object.values(libraries).map((path) => join(ROOT, path)), {
  strict: true,
  allowImportingTsExtensions: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.Preserve,
  types: [],
  lib: ["lib.es2023.d.ts", "lib.webworker.d.ts"],
}, projectHost());
const checker = program.getTypeChecker();

/** Packages are left out, since their types are slow to read and are not ours to promise. */
function projectHost(): ts.CompilerHost {
  const host = ts.createCompilerHost({});
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.resolveModuleNameLiterals = (names, importer) =>
    names.map(({ text }) => ({
      resolvedModule: /^\..*\.ts$/.test(text)
        ? { resolvedFileName: join(importer, "..", text), extension: ".ts" }
        : undefined,
    }));
  return host;
}

export const EXPORTS = Object.entries(libraries).flatMap(([entry, path]) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(join(ROOT, path))))
    .map((symbol) => ({
      entry: join(config.name, entry).replaceAll("\\", "/"),
      name: symbol.name,
      symbol: symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
    }))
);

export const typeOf = (symbol: ts.Symbol) => checker.getTypeOfSymbol(symbol);

export const typeNamed = (wanted: string) =>
  checker.getDeclaredTypeOfSymbol(EXPORTS.find(({ name }) => name === wanted).symbol);

/** What a type can be: each member of a union, and what a list, a promise or a stream holds. */
export function casesOf(type: ts.Type): ts.Type[] {
  if (type.isUnionOrIntersection()) return type.types.flatMap(casesOf);
  if (type.isTypeParameter()) return casesOf(type.getConstraint() ?? checker.getUnknownType());
  if (!isBuiltIn(type.symbol) || !type.typeArguments?.length) return [type];
  return casesOf(type.typeArguments[0]);
}

/** The keys that a value of this type can have, but for those of JavaScript's own classes. */
export function keysOf(type: ts.Type): ts.Symbol[] {
  return casesOf(type).flatMap((one) => one.getProperties()).filter((key) => !isBuiltIn(key));
}

/** The strings that a type allows, if it lists them. */
export function choicesOf(type: ts.Type): string[] {
  return casesOf(type).filter((one) => one.isStringLiteral()).map(({ value }) => value);
}

function isBuiltIn(symbol?: ts.Symbol): boolean {
  const [first] = symbol?.declarations ?? [];
  return first !== undefined && program.isSourceFileDefaultLibrary(first.getSourceFile());
}
