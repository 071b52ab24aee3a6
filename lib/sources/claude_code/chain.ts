/**
 * Where a record goes in the tree. Each record names a parent, but naming an older record is not
 * always a rewind. A parent of `undefined` is the active node.
 *
 * A step is one reply with its tool results. A link is a record that is not a message, but that
 * other records may name as their parent. A caveat is the note that comes before a local command.
 */
import type { Block, Role } from "../../events/types.ts";
import type { ClaudeRecord } from "./state.ts";

type Parent = string | null | undefined;

const MAX_STEP = 256;
const MAX_CAVEATS = 8;

/** The parent that a record names. Only a prompt can rewind to the very start. */
export function namedParent({ fields: { parentUuid }, state: { chain } }: ClaudeRecord): Parent {
  // A subagent is never rewound, and old versions leave some of its parents unwritten.
  if (chain.subagent || typeof parentUuid !== "string") return undefined;
  return chain.step.includes(parentUuid) ? undefined : parentUuid;
}

export function parentOfPrompt(record: ClaudeRecord): Parent {
  const isRoot = record.fields.parentUuid === null && !record.state.chain.subagent;
  return isRoot ? null : namedParent(record);
}

/** A command or a notice never rewinds, so its parent counts only if that is the latest link. */
export function parentOfNotice(record: ClaudeRecord): Parent {
  const parent = namedParent(record);
  return parent === record.state.chain.link ? parent : undefined;
}

export function addMessage(
  record: ClaudeRecord,
  role: Role,
  content: Block[],
  parent: Parent,
): void {
  const { emit, time, id } = record;
  startStep(record);
  emit({ type: "message", time, id, parent, role, content });
}

export function addLink(record: ClaudeRecord): void {
  const { state: { chain }, emit, time, id } = record;
  const named = namedParent(record);
  // Naming an old caveat is not a rewind.
  const namesOldCaveat = !!named && named !== chain.link && chain.caveats.includes(named);
  const parent = namesOldCaveat ? undefined : named;
  if (parent === undefined) joinStep(record);
  chain.link = id;
  emit({ type: "link", time, id, parent });
}

export function addCaveat(record: ClaudeRecord): void {
  addLink(record);
  const { caveats } = record.state.chain;
  caveats.push(record.id);
  if (caveats.length > MAX_CAVEATS) caveats.shift();
}

export function followsCaveat({ state: { chain } }: ClaudeRecord): boolean {
  return chain.link !== undefined && chain.link === chain.caveats.at(-1);
}

export function startStep(record: ClaudeRecord): void {
  record.state.chain.step = [];
  extendStep(record);
}

/** For a message that belongs to the step under way. */
export function extendStep(record: ClaudeRecord): void {
  const { chain } = record.state;
  joinStep(record);
  chain.link = undefined;
  if (record.fields.isSidechain !== true) chain.head = record.id;
}

/** For any record of the step under way, so that naming it as a parent makes no branch. */
export function joinStep({ state: { chain }, id }: ClaudeRecord): void {
  chain.step.push(id);
  if (chain.step.length > MAX_STEP) chain.step.shift();
}
