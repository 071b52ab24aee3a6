/**
 * The library's types as a caller's compiler sees them, as one fact for each type that an option,
 * argument or result can have:
 *
 *     Logbook.status(0): StatusOptions     its first argument
 *     Logbook.status()<Promise>[]: StatusRow
 *     Block{tool_use}.name: string         in the member of a union that has this `type`
 *
 * No fact has a name that is not exported, so the code behind them is free to change.
 */
import { join } from "@std/path";
import ts from "typescript";
import config from "../../deno.json" with { type: "json" };
import { ROOT } from "../support/program.ts";

const { "./cli": _, ...libraries } = config.exports;
const entries = Object.values(libraries).map((path) => join(ROOT, path));
const program = ts.createProgram(entries, {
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

const exported = entries.flatMap((path) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)))
).map((symbol) => symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);

const names = new Map<ts.Type, string>(
  exported.filter(({ flags }) => flags & ts.SymbolFlags.Type)
    .map((symbol) => [checker.getDeclaredTypeOfSymbol(symbol), symbol.name]),
);

/** The largest first, since one may hold another. */
const namedUnions = [...names.keys()].filter((type) => type.isUnion())
  .sort((a, b) => b.types.length - a.types.length);

export function* publicTypes(): Generator<string> {
  for (const symbol of exported) {
    if (symbol.flags & ts.SymbolFlags.Type) {
      yield* shapeOf(symbol.name, checker.getDeclaredTypeOfSymbol(symbol));
    }
    if (symbol.flags & ts.SymbolFlags.Value) {
      yield* shapeOf(symbol.name, checker.getTypeOfSymbol(symbol));
    }
  }
}

/** An exported type is only named, since it has facts of its own. */
function* factsOf(path: string, type: ts.Type): Generator<string> {
  if (names.has(type)) yield `${path}: ${names.get(type)}`;
  else yield* shapeOf(path, type);
}

function* shapeOf(path: string, type: ts.Type): Generator<string> {
  if (type.isUnion() && type.origin?.isIntersection()) {
    // The compiler multiplies `(A | B) & C` out, and keeps what was written as `origin`.
    for (const part of type.origin.types) yield* factsOf(path, part);
  } else if (
    type.isIntersection() && type.types.some(({ symbol }) => symbol?.name === "Iterable")
  ) {
    for (const part of type.types) yield* factsOf(path, part);
  } else if (type.isUnion()) {
    yield* unionOf(path, type);
  } else if (checker.isArrayType(type) || checker.isTupleType(type)) {
    for (const item of checker.getTypeArguments(type)) yield* factsOf(`${path}[]`, item);
  } else if (type.isTypeParameter()) {
    yield* factsOf(path, type.getConstraint());
  } else if (type.flags & ts.TypeFlags.IndexedAccess) {
    yield* factsOf(`${path}[key]`, type.objectType);
  } else if (!(type.flags & ts.TypeFlags.StructuredType)) {
    yield `${path}: ${checker.typeToString(type)}`;
  } else if (type.symbol?.flags & ts.SymbolFlags.Interface && isBuiltIn(type.symbol)) {
    yield* builtInOf(path, type);
  } else {
    yield* membersOf(path, type);
  }
}

/** Of a `Promise`, an `Iterable` and the like, only what it gives matters. */
function* builtInOf(path: string, type: ts.TypeReference): Generator<string> {
  const { name } = type.symbol;
  const [content] = checker.getTypeArguments(type);
  if (content && name !== "Uint8Array") yield* factsOf(`${path}<${name}>`, content);
  else yield `${path}: ${name}`;
}

function* unionOf(path: string, union: ts.UnionType): Generator<string> {
  let members = union.types;
  // The compiler spreads `Role | undefined` into six members.
  for (const type of namedUnions) {
    if (type === union || !type.types.every((member) => members.includes(member))) continue;
    members = members.filter((member) => !type.types.includes(member));
    yield `${path}: ${names.get(type)}`;
  }
  for (const member of members) {
    const tags = tagsOf(member);
    if (member.flags & ts.TypeFlags.BooleanLiteral) yield `${path}: boolean`;
    else if (tags.length === 0) yield* factsOf(path, member);
    for (const tag of tags) {
      yield `${path}: {${tag}}`;
      yield* membersOf(`${path}{${tag}}`, member, tagKeyOf(member));
    }
  }
}

/** The key that tells a member of a union from the others. */
function tagKeyOf(member: ts.Type): ts.Symbol | undefined {
  return member.getProperty("type") ?? member.getProperty("role");
}

function tagsOf(member: ts.Type): string[] {
  const key = tagKeyOf(member);
  if (!key || names.has(member)) return [];
  const type = checker.getTypeOfSymbol(key);
  return (type.isUnion() ? type.types : [type])
    .filter((word) => word.isStringLiteral()).map(({ value }) => value);
}

function* membersOf(path: string, type: ts.Type, tagKey?: ts.Symbol): Generator<string> {
  for (const property of type.getProperties()) {
    if (property === tagKey || !isPublic(property)) continue;
    yield* factsOf(`${path}.${property.name}`, checker.getTypeOfSymbol(property));
  }
  for (const index of checker.getIndexInfosOfType(type)) yield* factsOf(`${path}.*`, index.type);
  for (const base of type.isClass() ? type.getBaseTypes() : []) {
    yield `${path}: extends ${base.symbol.name}`;
  }
  const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
  for (const signature of signatures.filter(({ declaration }) => !isInternal(declaration))) {
    for (const [at, parameter] of signature.parameters.entries()) {
      yield* factsOf(`${path}(${at})`, checker.getTypeOfSymbol(parameter));
      if (parameter.valueDeclaration.initializer) yield `${path}(${at}): undefined`;
    }
    yield* factsOf(`${path}()`, signature.getReturnType());
  }
}

function isPublic(property: ts.Symbol): boolean {
  if (property.name.startsWith("#") || property.name === "prototype") return false;
  return !isBuiltIn(property) && !isInternal(property.valueDeclaration);
}

function isBuiltIn({ declarations: [first] = [] }: ts.Symbol): boolean {
  return first !== undefined && program.isSourceFileDefaultLibrary(first.getSourceFile());
}

function isInternal(declaration?: ts.Node): boolean {
  return declaration?.getFullText().slice(0, declaration.getLeadingTriviaWidth())
    .includes("@internal");
}
