/**
 * Where a line goes in the tree. Each line names a parent, but naming an older line is not always
 * a rewind. A parent of `undefined` is the active node.
 *
 * A step is one reply with its tool results. A link is a line that is not a message, but that other
 * lines may name as their parent. A caveat is the note that comes before a local command.
 */
import type { Block, Role } from "../../events/types.ts";
import type { ClaudeLine } from "./state.ts";

type Parent = string | null | undefined;

const MAX_STEP = 256;
const MAX_CAVEATS = 8;

/** The parent that a line names. Only a prompt can rewind to the very start. */
export function namedParent({ record: { parentUuid }, state: { chain } }: ClaudeLine): Parent {
  // A subagent is never rewound, and old versions leave some of its parents unwritten.
  if (chain.subagent || typeof parentUuid !== "string") return undefined;
  return chain.step.includes(parentUuid) ? undefined : parentUuid;
}

export function parentOfPrompt(line: ClaudeLine): Parent {
  const isRoot = line.record.parentUuid === null && !line.state.chain.subagent;
  return isRoot ? null : namedParent(line);
}

/** A command or a notice never rewinds, so its parent counts only if that is the latest link. */
export function parentOfNotice(line: ClaudeLine): Parent {
  const parent = namedParent(line);
  return parent === line.state.chain.link ? parent : undefined;
}

export function addMessage(line: ClaudeLine, role: Role, content: Block[], parent: Parent): void {
  const { emit, time, id } = line;
  startStep(line);
  emit({ type: "message", time, id, parent, role, content });
}

export function addLink(line: ClaudeLine): void {
  const { state: { chain }, emit, time, id } = line;
  const named = namedParent(line);
  // Naming an old caveat is not a rewind.
  const namesOldCaveat = !!named && named !== chain.link && chain.caveats.includes(named);
  const parent = namesOldCaveat ? undefined : named;
  if (parent === undefined) joinStep(line);
  chain.link = id;
  emit({ type: "link", time, id, parent });
}

export function addCaveat(line: ClaudeLine): void {
  addLink(line);
  const { caveats } = line.state.chain;
  caveats.push(line.id);
  if (caveats.length > MAX_CAVEATS) caveats.shift();
}

export function followsCaveat({ state: { chain } }: ClaudeLine): boolean {
  return chain.link !== undefined && chain.link === chain.caveats.at(-1);
}

export function startStep(line: ClaudeLine): void {
  line.state.chain.step = [];
  extendStep(line);
}

/** For a message that belongs to the step under way. */
export function extendStep(line: ClaudeLine): void {
  const { chain } = line.state;
  joinStep(line);
  chain.link = undefined;
  if (line.record.isSidechain !== true) chain.head = line.id;
}

/** For any line of the step under way, so that naming it as a parent makes no branch. */
export function joinStep({ state: { chain }, id }: ClaudeLine): void {
  chain.step.push(id);
  if (chain.step.length > MAX_STEP) chain.step.shift();
}
