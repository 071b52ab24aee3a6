/** JSON with comments. The parser's own `modify` reformats nearby lines, and moves comments. */
import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Key } from "../../sources/settings.ts";
import {
  addItem,
  type Brackets,
  indentAt,
  lineEndOf,
  removeItem,
  type Span,
  splice,
} from "./brackets.ts";
import { nested, type Syntax } from "./document.ts";

export const JSON_SYNTAX: Syntax = {
  parse(text) {
    const root = treeOf(text);
    return root ? valueOf(root) : {};
  },

  set(text, key, value) {
    const eol = lineEndOf(text);
    const root = treeOf(text);
    if (!root) return this.set(`${text}${/[^\n]$/.test(text) ? eol : ""}{}${eol}`, key, value);
    const step = indentAt(text, root.children?.[0]?.offset ?? 0) || "  ";
    const render = (value: unknown, indent?: string): string =>
      indent === undefined
        ? JSON.stringify(value)
        : JSON.stringify(value, undefined, step).replaceAll("\n", eol + indent);

    const { node, rest: [name, ...below] } = descend(root, key);
    if (name === undefined) {
      const isSpread = text.slice(node.offset, node.offset + node.length).includes("\n");
      const indent = isSpread ? indentAt(text, node.offset) : undefined;
      return splice(text, spanOf(node), render(value, indent));
    }
    const label = node.type === "array" ? "" : `${JSON.stringify(name)}: `;
    const item = (indent?: string): string => label + render(nested(below, value), indent);
    return addItem(text, bracketsOf(node), item, step);
  },

  remove(text, key) {
    const { node } = descend(treeOf(text)!, key.slice(0, -1));
    return removeItem(text, bracketsOf(node), indexIn(node, key.at(-1)!));
  },
};

function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length === 0) return root;
  const [{ error, offset }] = errors;
  const cause = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw new Error(`line ${text.slice(0, offset).split("\n").length} is not JSON (${cause})`);
}

function valueOf({ type, value, children = [] }: Node): unknown {
  if (type === "array") return children.map(valueOf);
  if (type !== "object") return value;
  return Object.fromEntries(children.map((property) => property.children!.map(valueOf)));
}

/** Follows `key` as far as the file has it. */
function descend(node: Node, key: Key): { node: Node; rest: Key } {
  const child = key.length > 0 ? node.children?.[indexIn(node, key[0])] : undefined;
  if (!child) return { node, rest: key };
  return descend(child.type === "property" ? child.children![1] : child, key.slice(1));
}

/** Of two properties with one name, tools read the last. */
function indexIn(node: Node, name: string | number): number {
  if (typeof name === "number") return name;
  return node.children!.findLastIndex((property) => property.children![0].value === name);
}

function spanOf({ offset, length }: Node): Span {
  return { start: offset, end: offset + length };
}

function bracketsOf(node: Node): Brackets {
  return { ...spanOf(node), items: node.children!.map(spanOf) };
}
