/** What an export shows of a tool call's input. */
import { diffArrays } from "diff";
import { asFields, asText } from "../base/json.ts";
import { clip, firstLine } from "../base/text.ts";
import { describeInput, gistOf, type ToolUse } from "../events/content.ts";
import { planTitle } from "../events/review.ts";
import { parseCall } from "../sources/edits/calls.ts";
import type { Change, FileEdit, Step } from "../sources/edits/types.ts";
import { SOURCES } from "../sources/mod.ts";

/** Makes a text fit to show: it may mask secrets, and take out what would command a terminal. */
export type Clean = (text: string) => string;

/** A piece of a call's input: a command, an edit as a diff, or the rest as text. */
export type InputPiece = { kind: "plain" | "command"; text: string } | Diff;

/** What an edit changes in one file. */
export interface Diff {
  /** Tells it from the other pieces. */
  kind: "diff";
  /** What is done to which file. */
  title: string;
  /** Each begins with `+`, `-`, a space, or `@@` between two changes. */
  lines: string[];
}

export interface ShownInput {
  /** One line that stands for the call while it is folded. */
  gist: string;
  input: InputPiece[];
  /** For each step that edits, the paths that it names, by which its result is judged. */
  edited: string[][];
  proposes_plan?: boolean;
}

const PLAN_CALLS = new Set(SOURCES.map(({ planCall }) => planCall));
const GIST_LENGTH = 100;
const VERBS = { write: "Write", update: "Edit", delete: "Delete" };
// Finding the shortest diff is quadratic. Past this, all of one text replaces all of the other.
const MAX_CHANGED_LINES = 1000;

export function inputOf(call: Pick<ToolUse, "name" | "input">, clean: Clean): ShownInput {
  if (PLAN_CALLS.has(call.name)) return planIn(call, clean);
  const { steps, rest } = parseCall(call) ?? { steps: [], rest: call.input };
  const input: InputPiece[] = [];
  for (const step of steps) {
    if (step.command) input.push({ kind: "command", text: clean(commandOf(step)) });
    for (const edit of step.edits) input.push(diffOf(edit, clean));
  }
  const text = clean(describeInput(rest));
  if (text) input.push({ kind: "plain", text });
  const edited = steps.map(({ edits }) => edits.map(({ path }) => path))
    .filter((paths) => paths.length > 0);
  const names = new Set(edited.flat().map((path) => clean(path).split(/[\\/]/).at(-1)));
  const gist = [...names].join(", ") || (steps[0]?.command ?? gistOf(call.input));
  return { gist: clip(firstLine(clean(gist)), GIST_LENGTH), input, edited };
}

function planIn(call: Pick<ToolUse, "input">, clean: Clean): ShownInput {
  const { plan, ...rest } = asFields(call.input);
  const text = clean(asText(plan));
  const input = [text, clean(describeInput(rest))].filter(Boolean)
    .map((text): InputPiece => ({ kind: "plain", text }));
  return { gist: clip(planTitle(text), GIST_LENGTH), input, edited: [], proposes_plan: true };
}

function commandOf({ command, folders }: Step): string {
  return [command, ...folders.map((folder) => `# in ${firstLine(folder)}`)].join("\n");
}

/** Each side is cleaned before it is cut into lines, since a secret can span several. */
function diffOf(edit: FileEdit, clean: Clean): Diff {
  const { action, path, movedTo, changes } = edit;
  const title = movedTo ? `Move ${path} to ${movedTo}` : `${VERBS[action]} ${path}`;
  const lines = changes.flatMap(({ before, after, place = "" }, at) => {
    const changed = linesOf({ before: clean(before), after: clean(after) });
    if (at === 0 && !place) return changed;
    return [`@@ ${firstLine(clean(place))}`.trimEnd(), ...changed];
  });
  return { kind: "diff", title: firstLine(clean(title)), lines };
}

function linesOf({ before, after }: Change): string[] {
  const [old, fresh] = [before, after].map((text) =>
    text ? text.replace(/\r?\n$/, "").split(/\r\n?|\n/) : []
  );
  const marked = (mark: string, lines: string[]): string[] => lines.map((line) => mark + line);
  const runs = old.length > 0 && diffArrays(old, fresh, { maxEditLength: MAX_CHANGED_LINES });
  if (!runs) return [...marked("-", old), ...marked("+", fresh)];
  return runs.flatMap(({ added, removed, value }) => {
    if (added) return marked("+", value);
    return marked(removed ? "-" : " ", value);
  });
}
