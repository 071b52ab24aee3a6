/** Finds the tool calls in the JavaScript that Codex's `exec` runs, without running any of it. */
import { type AnyNode, parse, type TemplateLiteral } from "acorn";

/** A call of `tools.NAME`. It has no `input` if only running the script would tell. */
interface InnerCall {
  name: string;
  input?: unknown;
  /** It is made exactly once, with no condition. */
  isCertain: boolean;
}

type Constants = Map<string, unknown>;

// Constants that are built from each other could double in length with every line.
const MAX_TEXT_LENGTH = 1 << 24;
/** How many rounds of loops are followed, in the whole script. */
const MAX_LOOP_ROUNDS = 1000;
const BRANCHING = /^(If|Switch|For|While|DoWhile|Conditional|Logical|Catch)/;

/** The calls in the order that they are written. A script that does not parse has none. */
export function callsInScript(script: string): InnerCall[] {
  try {
    const options = { allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true };
    const walk = new Walk();
    walk.visit(parse(script, { ecmaVersion: "latest", ...options }), true);
    return walk.calls;
  } catch {
    return [];
  }
}

class Walk {
  readonly calls: InnerCall[] = [];
  readonly #constants: Constants = new Map();
  #loopRounds = 0;

  visit(node: AnyNode, isCertain: boolean): void {
    if (this.#unrollLoop(node, isCertain)) return;
    if ("params" in node) {
      // A function may run any number of times, and its parameters hide constants of their names.
      const names = node.params.filter((param) => param.type === "Identifier");
      return this.#visitWith(names.map(({ name }) => [name, undefined]), node.body, false);
    }
    const hasCertainParts = isCertain && !BRANCHING.test(node.type);
    for (const child of childrenOf(node)) this.visit(child, hasCertainParts);
    this.#noteEffect(node, isCertain);
  }

  /** Visits a loop over a known list once for each item. Tells whether `node` was such a loop. */
  #unrollLoop(node: AnyNode, isCertain: boolean): boolean {
    const loop = loopIn(node);
    if (!loop) return false;
    const items = valueOf(loop.list, this.#constants);
    if (!Array.isArray(items)) return false;
    this.#loopRounds += items.length;
    if (this.#loopRounds > MAX_LOOP_ROUNDS) return false;
    for (const item of items) this.#visitWith([[loop.name, item]], loop.body, isCertain);
    return true;
  }

  /** Notes the variable that a node sets, or the tool that it calls. */
  #noteEffect(node: AnyNode, isCertain: boolean): void {
    const constants = this.#constants;
    if (node.type === "VariableDeclarator" && node.id.type === "Identifier") {
      constants.set(node.id.name, valueOf(node.init, constants));
    } else if (node.type === "AssignmentExpression" && node.left.type === "Identifier") {
      const { left, right, operator } = node;
      const parts = operator === "+=" ? [left, right] : [right];
      const value = joined(parts.map((part) => valueOf(part, constants)));
      constants.set(left.name, isCertain ? value : undefined);
    } else if (node.type === "CallExpression") {
      const name = memberOf(node.callee, "tools");
      if (name) this.calls.push({ name, input: valueOf(node.arguments[0], constants), isCertain });
    }
  }

  #visitWith(variables: [string, unknown][], body: AnyNode, isCertain: boolean): void {
    const outer = variables.map(([name]) => this.#constants.get(name));
    for (const [name, value] of variables) this.#constants.set(name, value);
    this.visit(body, isCertain);
    variables.forEach(([name], at) => this.#constants.set(name, outer[at]));
  }
}

/** A `for (const name of list)`, or a `list.map((name) => …)`. */
function loopIn(node: AnyNode): { name: string; list: AnyNode; body: AnyNode } | undefined {
  if (node.type === "ForOfStatement" && node.left.type === "VariableDeclaration") {
    const [{ id }] = node.left.declarations;
    if (id.type !== "Identifier") return undefined;
    return { name: id.name, list: node.right, body: node.body };
  }
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  const { object, property, computed } = node.callee;
  if (keyOf(property, computed) !== "map") return undefined;
  const [callback] = node.arguments;
  if (callback?.type !== "ArrowFunctionExpression") return undefined;
  const [param] = callback.params;
  if (param?.type !== "Identifier") return undefined;
  return { name: param.name, list: object, body: callback.body };
}

function childrenOf(node: AnyNode): AnyNode[] {
  return Object.values(node).flat().filter((value) => typeof value?.type === "string");
}

/** The `name` in `object.name`. */
function memberOf(node: AnyNode, object: string): string | undefined {
  if (node.type !== "MemberExpression" || node.object.type !== "Identifier") return undefined;
  return node.object.name === object ? keyOf(node.property, node.computed) : undefined;
}

function keyOf(key: AnyNode, isComputed: boolean): string | undefined {
  if (key.type === "Literal") return `${key.value}`;
  return key.type === "Identifier" && !isComputed ? key.name : undefined;
}

/** The value of an expression made of literals and constants, or else nothing. */
function valueOf(node: AnyNode | null | undefined, constants: Constants): unknown {
  const evaluate = (inner: AnyNode | null): unknown => valueOf(inner, constants);
  switch (node?.type) {
    case "Literal":
      return node.value;
    case "Identifier":
      return constants.get(node.name);
    case "TemplateLiteral":
      return templateText(node, "cooked", constants);
    case "TaggedTemplateExpression":
      if (memberOf(node.tag, "String") !== "raw") return undefined;
      return templateText(node.quasi, "raw", constants);
    case "BinaryExpression":
      return node.operator === "+"
        ? joined([evaluate(node.left), evaluate(node.right)])
        : undefined;
    case "ArrayExpression":
      return node.elements.map(evaluate);
    case "ObjectExpression":
      return Object.fromEntries(
        node.properties.filter((property) => property.type === "Property")
          .map(({ key, computed, value }) => [keyOf(key, computed), evaluate(value)]),
      );
    case "CallExpression": {
      const { callee, arguments: [separator] } = node;
      if (callee.type !== "MemberExpression") return undefined;
      if (keyOf(callee.property, callee.computed) !== "join") return undefined;
      const list = evaluate(callee.object);
      if (!Array.isArray(list)) return undefined;
      return joined(list.flatMap((item, at) => at > 0 ? [evaluate(separator), item] : [item]));
    }
  }
}

function templateText(
  { quasis, expressions }: TemplateLiteral,
  form: "raw" | "cooked",
  constants: Constants,
): string | undefined {
  const parts: unknown[] = [];
  for (const [at, { value, tail }] of quasis.entries()) {
    parts.push(value[form]);
    if (!tail) parts.push(valueOf(expressions[at], constants));
  }
  return joined(parts);
}

/** The parts as one text, or nothing if one of them is not known to be text. */
function joined(parts: unknown[]): string | undefined {
  if (!parts.every((part) => typeof part === "string")) return undefined;
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  return length <= MAX_TEXT_LENGTH ? parts.join("") : undefined;
}
