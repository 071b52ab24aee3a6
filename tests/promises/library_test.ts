/** A program that uses the library as the manual shows works with every later release. */
import { assertEquals } from "@std/assert";
import ts from "typescript";
import { casesOf, choicesOf, EXPORTS, keysOf, typeNamed, typeOf } from "./exported_types.ts";
import { assertKept, type Filter, SHOWN_CODE } from "./pinned.ts";

/** What the manual calls each object, and its type, whose name is free to change. */
const OBJECTS = {
  "logbook": "Logbook",
  "session": "Session",
  "session.plan": "Plan",
  "session.as()": "NativeSession",
  "error": "LogbookError",
  "LogbookSession": "LogbookSession",
  "LogbookSessionStore": "LogbookSessionStore",
};

/** Words that a program compares with, by where it finds them. */
const WORDS = { "error.code": "ErrorCode", "phase": "Phase", "role": "Role" };

/** The choices and keys of a value. An object with methods has a subject of its own. */
function namesIn(type: ts.Type, isListed: Filter): string[] {
  const plain = casesOf(type).filter(({ symbol }) => !(symbol?.flags & ts.SymbolFlags.Class));
  return [
    ...choicesOf(type).filter(isListed).map((choice) => `"${choice}"`),
    ...plain.flatMap(keysOf).map(({ name }) => name).filter(isListed),
  ];
}

function* callFacts(name: string, symbol: ts.Symbol, isListed: Filter): Generator<string> {
  const type = typeOf(symbol);
  for (const call of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
    for (const [at, parameter] of call.parameters.entries()) {
      for (const fact of namesIn(typeOf(parameter), isListed)) {
        yield `${name}, argument ${at + 1}: ${fact}`;
      }
    }
    for (const fact of namesIn(call.getReturnType(), isListed)) yield `${name}, result: ${fact}`;
  }
}

function* libraryFacts(isListed: Filter): Generator<string> {
  for (const { entry, name, symbol } of EXPORTS) {
    if (!isListed(name) || !(symbol.flags & ts.SymbolFlags.Value)) continue;
    yield `${entry}: ${name}`;
    // The manual shows how to catch an error, and not how to make one.
    if (!name.endsWith("Error")) yield* callFacts(name, symbol, isListed);
  }
  for (const [object, type] of Object.entries(OBJECTS)) {
    for (const member of keysOf(typeNamed(type)).filter(({ name }) => isListed(name))) {
      yield `${object}: ${member.name}`;
      yield* callFacts(`${object}.${member.name}`, member, isListed);
    }
  }
  for (const [place, type] of Object.entries(WORDS)) {
    for (const word of namesIn(typeNamed(type), isListed)) yield `${place}: ${word}`;
  }
}

Deno.test("the library keeps its exports, methods, options, results and error codes", () => {
  assertKept("library", libraryFacts);
});

Deno.test("the library has every method that the manual calls", () => {
  const facts = new Set(libraryFacts(() => true));
  const calls = SHOWN_CODE.join("\n").matchAll(/\b(logbook|session|session\.plan)\.(\w+)\(/g);
  const shown = [...calls].map(([, object, method]) => `${object}: ${method}`);
  // The Agents SDK calls its adapter `session` too.
  const isKnown = (fact) =>
    facts.has(fact) || facts.has(fact.replace(/^session:/, "LogbookSession:"));
  assertEquals(shown.filter((fact) => !isKnown(fact)), []);
});
