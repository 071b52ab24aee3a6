/** TOML, edited at the places that its parser reports. */
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import type { Fields } from "../../base/json.ts";
import type { Key } from "../../sources/settings.ts";
import {
  addItem,
  type Brackets,
  indentAt,
  insertAt,
  lineEndOf,
  removeItem,
  type Span,
  splice,
} from "./brackets.ts";
import { isObject, nested, type Syntax } from "./document.ts";

/** A `name = value`, or an item of a list, with its whole key. */
interface Item {
  key: Key;
  span: Span;
  value: AST.TOMLContentNode;
  /** The brackets that it stands in, unless it has a line to itself. */
  within?: Brackets;
}

interface Table {
  key: Key;
  /** The pairs at the top of the file have no header. */
  header?: AST.TOMLTable;
  pairs: AST.TOMLKeyValue[];
}

export const TOML_SYNTAX: Syntax = {
  parse: (text) => getStaticTOMLValue(treeOf(text)),

  set(text, key, value) {
    const tables = tablesOf(text);
    const items = tables.flatMap(itemsIn);
    const holder = items.findLast((item) => startsWith(key, item.key));
    if (holder) return setInline(text, holder, key.slice(holder.key.length), value);

    const parent = key.slice(0, -1);
    const table = tables.findLast((table) => startsWith(parent, table.key))!;
    const isTable = isObject(value) || (Array.isArray(value) && isObject(value[0]));
    if (isTable && !parent.some((name) => typeof name === "number")) {
      return append(text, tableLines(key, value));
    }
    const hasParent = table.key.length === parent.length ||
      itemsIn(table).some((item) => startsWith(item.key, parent));
    if (!hasParent) return append(text, tableLines(parent, nested(key.slice(-1), value)));

    const line = pair(key.slice(table.key.length), value);
    const last = table.pairs.at(-1) ?? table.header;
    const eol = lineEndOf(text);
    if (!last) return line + eol + text;
    const [start, end] = last.range;
    return insertAt(text, endOfLine(text, end), eol + indentAt(text, start) + line);
  },

  remove(text, key) {
    const tables = tablesOf(text);
    const item = tables.flatMap(itemsIn).find((item) => startsWith(item.key, key));
    if (item?.within) {
      const rest = removeItem(text, item.within, item.within.items.indexOf(item.span));
      return item.key.length === key.length ? rest : this.remove(rest, key);
    }
    const spans = tables.flatMap((table): Span[] => {
      if (table.header && startsWith(table.key, key)) return [linesOf(text, table.header, true)];
      return table.pairs.filter((pair) => startsWith([...table.key, ...keyOf(pair)], key))
        .map((pair) => linesOf(text, pair, false));
    });
    // They are cut from the last to the first, so that each cut leaves the other offsets right.
    return spans.reduceRight(cutLines, text);
  },
};

function treeOf(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: "1.1" });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new Error(`line ${error.lineNumber} is not TOML (${error.message.toLowerCase()})`);
  }
}

function tablesOf(text: string): Table[] {
  const { body } = treeOf(text).body[0];
  return [
    { key: [], pairs: body.filter((node) => node.type === "TOMLKeyValue") },
    ...body.filter((node) => node.type === "TOMLTable")
      .map((header) => ({ key: header.resolvedKey, header, pairs: header.body })),
  ];
}

/** Every item at any depth, each before those in it. */
function itemsIn({ key, pairs }: Table): Item[] {
  const visit = (
    parent: Key,
    nodes: (AST.TOMLKeyValue | AST.TOMLContentNode)[],
    within?: Brackets,
  ): Item[] =>
    nodes.flatMap((node, at) => {
      const isPair = node.type === "TOMLKeyValue";
      const key = [...parent, ...isPair ? keyOf(node) : [at]];
      const value = isPair ? node.value : node;
      const item = { key, value, within, span: within?.items[at] ?? spanOf(node) };
      return [item, ...visit(key, childrenOf(value), bracketsOf(value))];
    });
  return visit(key, pairs);
}

function setInline(text: string, holder: Item, rest: Key, value: unknown): string {
  if (rest.length === 0) return splice(text, spanOf(holder.value), inline(value));
  const item = holder.value.type === "TOMLArray" ? inline(value) : pair(rest, value);
  return addItem(text, bracketsOf(holder.value), () => item);
}

function append(text: string, lines: string[]): string {
  const eol = lineEndOf(text);
  if (text === "") return lines.join(eol) + eol;
  return text.endsWith("\n") ? text + eol + lines.join(eol) + eol : [text, "", ...lines].join(eol);
}

function tableLines(key: Key, value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap((item, at) => tableLines([...key, at], item));
  const header = typeof key.at(-1) === "number"
    ? `[[${dotted(key.slice(0, -1))}]]`
    : `[${dotted(key)}]`;
  return [header, ...Object.entries(value as Fields).map(([name, field]) => pair([name], field))];
}

function pair(key: Key, value: unknown): string {
  return `${dotted(key)} = ${inline(value)}`;
}

function dotted(key: Key): string {
  return key.map((name) => /^[\w-]+$/.test(`${name}`) ? name : inline(name)).join(".");
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{ ${Object.entries(value).map(([name, field]) => pair([name], field)).join(", ")} }`;
}

/** The lines of a node, with the line end before them. A table also takes a blank line above. */
function linesOf(text: string, { range: [start, end] }: AST.TOMLNode, isTable: boolean): Span {
  const lead = isTable ? /(\r?\n){0,2}[ \t]*$/ : /(\r?\n)?[ \t]*$/;
  return { start: text.slice(0, start).search(lead), end: endOfLine(text, end) };
}

function cutLines(text: string, span: Span): string {
  const rest = splice(text, span);
  return span.start === 0 ? rest.replace(/^\r?\n/, "") : rest;
}

function endOfLine(text: string, from: number): number {
  return from + text.slice(from).search(/\r?\n|$/);
}

function startsWith(key: Key, start: Key): boolean {
  return start.every((name, at) => key[at] === name);
}

function keyOf(pair: AST.TOMLKeyValue): Key {
  return getStaticTOMLValue(pair.key);
}

function childrenOf(node: AST.TOMLContentNode): (AST.TOMLKeyValue | AST.TOMLContentNode)[] {
  if (node.type === "TOMLArray") return node.elements;
  return node.type === "TOMLInlineTable" ? node.body : [];
}

function spanOf({ range: [start, end] }: AST.TOMLNode): Span {
  return { start, end };
}

function bracketsOf(node: AST.TOMLContentNode): Brackets {
  return { ...spanOf(node), items: childrenOf(node).map(spanOf) };
}
