/**
 * The cached fold behind `read`: a session's tree and turns, with the content left in the log.
 * Later readings take only what is new, but a compressed log, a database or a single JSON document
 * is read whole each time.
 */
import type { LineOffset } from "../base/disk/records.ts";
import { attempt } from "../base/errors.ts";
import { MIB } from "../base/limits.ts";
import { jointOf } from "../events/joints.ts";
import { Tree } from "../events/tree.ts";
import type { Event } from "../events/types.ts";
import { TURNS } from "../history/usage/turns.ts";
import { Bodies, sizeOf } from "../sessions/bodies.ts";
import {
  contentOf,
  isSaid,
  LogContent,
  type Said,
  type Spot,
  type Stretch,
} from "../sessions/in_log.ts";
import { type Decode, decodeOf, type FileSource } from "../sources/decoder.ts";
import type { Log } from "../sources/source.ts";
import type { Handle } from "../store/handle.ts";
import type { View } from "../store/view.ts";

export interface Skeleton {
  /** Read the content of its nodes through `withContent`. */
  tree: Tree;
  /** The turn in which each prompt was given, by its node. What a fork has copied has none. */
  numbers: Map<string, number>;
  cwd: string | null;
  /** Whether the log has changed since. It reads no file. */
  hasChanged(): boolean;
}

/** As much of an event as shapes the tree, with where its content is and the turn going on. */
type Bone = Event & { spot?: Spot; turn?: number };

/** The part of the state that the cache keeps. */
interface Kept {
  bones: Bone[];
  stretches: Stretch[];
  /** The events that arrive now are in the last of those. */
  isInStretch?: boolean;
  /** How many times the last line of that stretch has spoken. */
  spoken: number;
  /** Some content has no place to be found at again, as in a database or a compressed file. */
  holdsContent?: boolean;
  /** Its turns name their prompts by their indexes in `bones`, since ids may be missing. */
  counted: ReturnType<typeof TURNS.start>;
  cwd?: string;
}

interface State {
  kept: Kept;
  tree: Tree;
  content: LogContent;
  /** The index in `bones` of each prompt of the session's own, by its node. */
  prompts: Map<string, number>;
}

// A smaller log is decoded whole in a few milliseconds, and then nothing rests on its file.
const MIN_LOG_BYTES = MIB;

export async function skeletonOf(handle: Handle): Promise<Skeleton> {
  const log = handle.entry.log ?? (await handle.refresh()).log;
  if (!log) return { tree: new Tree(), numbers: new Map(), cwd: null, hasChanged: () => false };
  // Only a log of files has bookmarks to decode from.
  const decode = await decodeOf(log.source as FileSource<unknown>, "full");
  const versionNow = (): number | undefined => attempt(() => log.version());
  const version = versionNow();
  const { kept, tree, prompts } = await handle.read(
    skeletonView(log, decode, new Bodies(handle.store.cache)),
  );
  // A log may mark a turn only after its prompt.
  const begun = new Map(kept.counted.turns.map(({ node, number }) => [node, number]));
  const numbers = new Map<string, number>();
  for (const [node, at] of prompts) numbers.set(node, begun.get(`${at}`) ?? kept.bones[at].turn!);
  const cwd = log.facts?.details?.cwd ?? kept.cwd ?? null;
  return { tree, numbers, cwd, hasChanged: () => versionNow() !== version };
}

function skeletonView(log: Log, decode: Decode<unknown>, bodies: Bodies): View<State> {
  const stateOf = (kept: Kept): State => {
    const content = new LogContent(decode, kept.stretches);
    const state = { kept, tree: new Tree(), content, prompts: new Map() };
    for (const at of kept.bones.keys()) attach(state, at);
    return state;
  };
  const view: View<State> = {
    depth: "full",
    start: () => stateOf({ bones: [], stretches: [], spoken: 0, counted: TURNS.start() }),
    step(state, event, offsetOf) {
      const bone = boneOf(state.kept, event, offsetOf, bodies);
      if (bone) return attach(state, state.kept.bones.push(bone) - 1);
    },
  };
  if ((attempt(() => log.size()) ?? 0) < MIN_LOG_BYTES) return view;
  return {
    ...view,
    bookmark({ kept }, bookmark) {
      kept.isInStretch = !!bookmark;
      if (bookmark) kept.stretches.push({ ...bookmark, last: -1 });
    },
    checkpoint: {
      name: "skeleton",
      save: ({ kept }) => kept.holdsContent ? undefined : { value: kept },
      load: (kept) => stateOf(kept as Kept),
    },
  };
}

/** Adds a bone to the tree, and returns what is wrong with it. */
function attach({ kept, tree, content, prompts }: State, at: number): string | undefined {
  const bone = kept.bones[at];
  const count = tree.nodes.length;
  const standIn = isSaid(bone) && bone.spot && content.standIn(bone.id, bone.spot);
  const isMessage = bone.type === "message";
  const problem = tree.add(standIn && isMessage ? { ...bone, content: standIn } : bone);
  const node = tree.nodes[count];
  if (standIn && !isMessage) node.content = standIn;
  if (node && bone.turn !== undefined) prompts.set(node.id, at);
  if (bone.type === "inherited") prompts.clear();
  return problem;
}

function boneOf(kept: Kept, event: Event, offsetOf: LineOffset, bodies: Bodies): Bone | undefined {
  if (event.type === "usage") return undefined;
  if (event.type === "session" || event.type === "details") kept.cwd = event.cwd ?? kept.cwd;
  const isPrompt = event.type === "message" && event.role === "user";
  TURNS.step(kept.counted, isPrompt ? { ...event, id: `${kept.bones.length}` } : event, offsetOf);
  if (!isSaid(event)) return jointOf(event);

  kept.holdsContent ||= !kept.isInStretch;
  const bone: Bone = kept.isInStretch
    ? withoutContent(event, spotOf(kept, event, offsetOf))
    : { ...bodies.hold(event) };
  if (isPrompt) bone.turn = kept.counted.progress.turn;
  return bone;
}

function spotOf(kept: Kept, said: Said, offsetOf: LineOffset): Spot {
  const stretch = kept.stretches.at(-1)!;
  const line = offsetOf();
  if (line !== stretch.last) kept.spoken = 0;
  stretch.last = line;
  return [kept.stretches.length - 1, line, kept.spoken++, sizeOf(contentOf(said))];
}

function withoutContent(said: Said, spot: Spot): Bone {
  if (said.type === "compaction") return { ...said, summary: "", spot };
  const { type, time, id, parent, role, continues, compacted_count } = said;
  return { type, time, id, parent, role, content: [], continues, compacted_count, spot };
}
