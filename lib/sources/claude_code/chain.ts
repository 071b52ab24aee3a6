/**
 * Where a record goes in the tree. Each record names a parent, but records are not always written
 * in that order, and some hang beside a reply. Only a person rewinds, and always to before a prompt,
 * so a parent in the turn under way makes no branch. A parent of `undefined` is the active node.
 *
 * A link is a record that is not a message, but that other records may name as their parent. A
 * caveat is the note that comes before a local command.
 */
import { hashText } from "../../base/hash.ts";
import { asText } from "../../base/json.ts";
import type { Block, Role } from "../../events/types.ts";
import type { ClaudeRecord } from "./state.ts";

type Parent = string | null | undefined;

const MAX_TURN = 4096;
const MAX_LINKS = 32;
const MAX_CAVEATS = 8;

/** The parent that a record names, if that leads out of the turn under way. */
function distantParent(record: ClaudeRecord): string | undefined {
  const { fields: { parentUuid }, state: { chain } } = record;
  // A subagent is never rewound, and old versions leave some of its parents unwritten.
  if (chain.subagent || typeof parentUuid !== "string") return undefined;
  return chain.away.includes(parentUuid) || !isInTurn(record, parentUuid) ? parentUuid : undefined;
}

export function isInTurn({ state: { chain } }: ClaudeRecord, id: string): boolean {
  return chain.turn.lastIndexOf(hashText(id)) >= 0;
}

/** Whether the reply before this record has named it as its parent already. */
export function isLate({ state: { chain }, id }: ClaudeRecord): boolean {
  return chain.awaited === id;
}

/** Begins a turn. Only a prompt can rewind to the very start. */
export function addPrompt(record: ClaudeRecord, content: Block[]): void {
  const { fields: { parentUuid }, state: { chain }, emit, time } = record;
  if (isLate(record)) return addMessage(record, "user", content);
  const parent = parentUuid === null && !chain.subagent ? null : distantParent(record);
  if (parent === undefined && typeof parentUuid === "string" && !chain.subagent) {
    // A rewind to this prompt will name the same parent, and has to keep all that came since.
    if (hashText(parentUuid) !== chain.turn.at(-1)) emit({ type: "link", time, id: parentUuid });
  }
  if (parent === undefined) chain.turn = [];
  else leaveBranch(record);
  addMessage(record, "user", content, parent);
}

/** A reply rewinds nothing, but two processes that resumed one session each have their branch. */
export function parentOfReply(record: ClaudeRecord): Parent {
  const { chain } = record.state;
  const parent = distantParent(record);
  chain.awaited = parent;
  if (parent === undefined || !chain.left.includes(hashText(parent))) return undefined;
  leaveBranch(record);
  return parent;
}

/** A command or a notice never rewinds, so its parent counts only if that is the latest link. */
export function parentOfNotice(record: ClaudeRecord): Parent {
  const { chain } = record.state;
  const parent = distantParent(record);
  if (parent === undefined || parent !== chain.link) return undefined;
  leaveBranch(record);
  return parent;
}

function leaveBranch({ state: { chain } }: ClaudeRecord): void {
  chain.left = chain.turn.slice(-MAX_LINKS);
  chain.turn = [];
}

export function addMessage(
  record: ClaudeRecord,
  role: Role,
  content: Block[],
  parent?: Parent,
): void {
  const { emit, time, id } = record;
  noteMessage(record);
  emit({ type: "message", time, id, parent, role, content });
}

/** For a record that may be the first after a rewind, ahead of the prompt. */
export function addLink(record: ClaudeRecord): void {
  const { chain } = record.state;
  const named = distantParent(record);
  // Naming an old caveat is not a rewind.
  const namesOldCaveat = !!named && named !== chain.link && chain.caveats.includes(named);
  emitLink(record, namesOldCaveat ? undefined : named);
}

/** For a record that only trails the work, however late it is written. */
export function addTrailingLink(record: ClaudeRecord): void {
  const parent = asText(record.fields.parentUuid);
  emitLink(record, record.state.chain.away.includes(parent) ? parent : undefined);
}

function emitLink(record: ClaudeRecord, parent: string | undefined): void {
  const { state: { chain }, emit, time, id } = record;
  joinTurn(record);
  if (parent !== undefined && chain.away.push(id) > MAX_LINKS) chain.away.shift();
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

/** A message shows that the links before it began no other branch than its own. */
export function noteMessage(record: ClaudeRecord): void {
  const { chain } = record.state;
  joinTurn(record);
  chain.link = undefined;
  if (chain.away.length > 0) chain.away = [];
  if (record.fields.isSidechain !== true) chain.head = record.id;
}

export function joinTurn({ state: { chain }, id }: ClaudeRecord): void {
  if (chain.subagent) return;
  if (chain.turn.push(hashText(id)) > MAX_TURN) chain.turn.shift();
}
