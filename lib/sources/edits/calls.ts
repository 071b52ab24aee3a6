/** Recognises edits and commands in tool calls, by the names and inputs that agents use. */
import { asEmbeddedJson, asFields, asList, asText, type Fields } from "../../base/json.ts";
import type { ToolUse } from "../../events/content.ts";
import { callsInScript } from "../codex/script.ts";
import { SOURCES } from "../mod.ts";
import { changesInHunks, editsInPatch } from "./patch.ts";
import { stepsInShell } from "./shell.ts";
import type { CallKind, Change, FileEdit, ParsedCall, Step } from "./types.ts";

type Parser = (input: unknown) => ParsedCall | undefined;

// The names that different tools give to the same field of an input.
const PATH = ["file_path", "filePath", "path", "notebook_path", "TargetFile"];
const BEFORE = ["old_string", "oldString", "oldText", "old_str", "old_text", "TargetContent"];
const AFTER = [
  "new_string",
  "newString",
  "newText",
  "new_str",
  "new_text",
  "insert_text",
  "new_source",
  "ReplacementContent",
];
const CONTENT = ["content", "contents", "file_text", "CodeContent"];
const EDITS = ["edits", "ReplacementChunks"];
const PATCH = ["input", "patch", "patchText", "command"];
const SHOWN_AS_DIFF = new Set([...PATH, ...BEFORE, ...AFTER, ...CONTENT, ...EDITS, "command"]);

const PARSERS: Record<CallKind, Parser> = {
  replace: parseReplace,
  write: parseWrite,
  delete: (input) => editOfOneFile(input, "delete", []),
  editor: parseEditor,
  patch: parsePatch,
  shell: parseShell,
  script: parseScript,
};

// A clone or a builder's session can hold any tool's calls, so only a call's name counts.
const PARSERS_BY_NAME = new Map(
  SOURCES.flatMap(({ calls = {} }) => Object.entries(calls))
    .flatMap(([kind, names]) => names.map((name) => [name, PARSERS[kind as CallKind]])),
);

/** Gives nothing for a call that neither edits a file nor wraps other calls. */
export function parseCall(
  { name, input }: Pick<ToolUse, "name" | "input">,
): ParsedCall | undefined {
  return PARSERS_BY_NAME.get(name.toLowerCase())?.(input);
}

/** All that a call does, even if it only runs a command. A tool of any name may be a shell. */
export function stepsOf({ name, input }: Pick<ToolUse, "name" | "input">): Step[] {
  const parser = PARSERS_BY_NAME.get(name.toLowerCase());
  return !parser || parser === parseShell ? stepsInShell(input) : parser(input)?.steps ?? [];
}

function textIn(input: unknown, names: readonly string[]): string | undefined {
  const fields = asFields(input);
  return names.map((name) => fields[name]).find((value) => typeof value === "string");
}

function callThatMakes(edits: FileEdit[], rest?: Fields): ParsedCall | undefined {
  return edits.length > 0 ? { steps: [{ edits, folders: [] }], rest } : undefined;
}

function editOfOneFile(
  input: unknown,
  action: FileEdit["action"],
  changes: Change[],
): ParsedCall | undefined {
  const path = textIn(input, PATH);
  if (!path) return undefined;
  const rest = Object.entries(asFields(input))
    .filter(([name, value]) => !SHOWN_AS_DIFF.has(name) && value !== false);
  return callThatMakes([{ action, path, changes }], Object.fromEntries(rest));
}

function parseReplace(input: unknown): ParsedCall | undefined {
  const fields = asFields(input);
  // Some models write the list as a string of JSON, and pi takes that.
  const listed = EDITS.flatMap((name) => asList(asEmbeddedJson(fields[name])));
  const changes: Change[] = [];
  for (const edit of [...listed, input]) {
    const before = textIn(edit, BEFORE);
    const after = textIn(edit, AFTER);
    if (before === undefined && after === undefined) continue;
    changes.push({ before: before ?? "", after: after ?? "" });
  }
  if (changes.length === 0 && fields.edit_mode !== "delete") return undefined;
  return editOfOneFile(input, "update", changes);
}

function parseWrite(input: unknown): ParsedCall | undefined {
  const after = textIn(input, CONTENT);
  return after === undefined ? undefined : editOfOneFile(input, "write", [{ before: "", after }]);
}

/** Anthropic's text editor, which can also just view a file. */
function parseEditor(input: unknown): ParsedCall | undefined {
  switch (asFields(input).command) {
    case "create":
      return parseWrite(input) ?? editOfOneFile(input, "write", []);
    case "str_replace":
    case "insert":
      return parseReplace(input);
    case "undo_edit":
      return editOfOneFile(input, "update", []);
  }
}

function parsePatch(input: unknown): ParsedCall | undefined {
  const patch = typeof input === "string" ? input : textIn(input, PATCH);
  if (patch !== undefined) return callThatMakes(editsInPatch(patch));
  return parseOperation(asFields(asFields(input).operation ?? input)) ?? parseShell(input);
}

const OPERATIONS = new Map<unknown, FileEdit["action"]>([
  ["create_file", "write"],
  ["update_file", "update"],
  ["delete_file", "delete"],
]);

/** OpenAI's built-in tool, which takes one file at a time. */
function parseOperation({ type, path, diff, move_to }: Fields): ParsedCall | undefined {
  const action = OPERATIONS.get(type);
  if (!action || !asText(path)) return undefined;
  const changes = diff ? changesInHunks(asText(diff).replace(/\n$/, "").split("\n")) : [];
  const movedTo = asText(move_to) || undefined;
  return callThatMakes([{ action, path: asText(path), movedTo, changes }]);
}

function parseShell(input: unknown): ParsedCall | undefined {
  const steps = stepsInShell(input);
  return steps.some(({ edits }) => edits.length > 0) ? { steps } : undefined;
}

/** Codex's `exec`. The script is kept as `rest`, unless the steps show all that it surely does. */
function parseScript(input: unknown): ParsedCall | undefined {
  const script = typeof input === "string" ? input : textIn(input, ["code", "input"]);
  if (script === undefined) return parseShell(input);
  const calls = callsInScript(script);
  const stepsOfCalls = calls.map(({ name, input }) => {
    const parser = PARSERS_BY_NAME.get(name);
    if (parser === parseShell) return stepsInShell(input);
    return parser === parsePatch ? parsePatch(input)?.steps ?? [] : [];
  });
  const steps = stepsOfCalls.flat();
  if (steps.length === 0) return undefined;
  const isAllShown = calls.every(({ isCertain }, at) => isCertain && stepsOfCalls[at].length > 0);
  return { steps, rest: isAllShown ? undefined : script };
}
