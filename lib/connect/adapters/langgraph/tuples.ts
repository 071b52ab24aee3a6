/** A stored checkpoint as LangGraph takes it. */
import {
  type CheckpointTuple,
  maxChannelVersion,
  type SerializerProtocol,
  TASKS,
} from "@langchain/langgraph-checkpoint";
import { compare } from "../../../base/text.ts";
import {
  keyOf,
  type Place,
  type StoredCheckpoint,
  type ThreadState,
  type Write,
} from "./thread_fold.ts";
import { revive } from "./values.ts";

/** A checkpoint, and the thread that it is in. */
export type Found = {
  thread: string;
  session: string;
  state: ThreadState;
  stored: StoredCheckpoint;
};

/** Before this version, a checkpoint left its sends in its parent's writes. */
const HOLDS_SENDS = 4;

export function configOf(thread_id: string, { ns, id }: Place): CheckpointTuple["config"] {
  return { configurable: { thread_id, checkpoint_ns: ns, checkpoint_id: id } };
}

export async function tupleOf(
  { thread, session, state, stored }: Found,
  serde: SerializerProtocol,
): Promise<CheckpointTuple> {
  const { ns, id, parent, metadata } = stored;
  const needsSends = Number(stored.checkpoint.v) < HOLDS_SENDS && parent !== undefined;
  const sends = needsSends && writesOf(state, { ns, id: parent })
    .filter(({ channel }) => channel === TASKS).map(({ value }) => value);
  const channel_values = { ...stored.values, ...sends && { [TASKS]: sends } };
  const parts = {
    checkpoint: { ...stored.checkpoint, id, channel_values },
    metadata,
    pendingWrites: writesOf(state, stored).map((
      { task, channel, value },
    ) => [task, channel, value]),
  };
  const tuple = await revive(state.messages.expand(parts, session), serde) as CheckpointTuple;
  if (sends) {
    const versions = tuple.checkpoint.channel_versions;
    const known = Object.values(versions);
    versions[TASKS] = known.length > 0 ? maxChannelVersion(...known) : 1;
  }
  tuple.config = configOf(thread, stored);
  if (parent !== undefined) tuple.parentConfig = configOf(thread, { ns, id: parent });
  return tuple;
}

/** In the order in which the graph applies them. */
function writesOf(state: ThreadState, place: Place): Write[] {
  return [...state.writes.get(keyOf(place))?.values() ?? []]
    .sort((a, b) => compare(a.path, b.path) || compare(a.task, b.task) || a.index - b.index);
}
