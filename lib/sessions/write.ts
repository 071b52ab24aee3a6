/** Adds a caller's events to a conversation, and chooses the node that they go under. */
import { ConflictError, InputError } from "../base/errors.ts";
import { randomId, SHORT_ID } from "../base/ids.ts";
import { quote } from "../base/text.ts";
import { type CheckedEvent, checkEvent } from "../events/input.ts";
import type { Event } from "../events/types.ts";
import type { Handle } from "../store/handle.ts";
import type { Draft } from "../store/journal_lines.ts";
import type { View } from "../store/view.ts";
import { withPermissions } from "./approvals.ts";
import { checkRepeat } from "./keys.ts";
import { wholeNodeId } from "./nodes.ts";

/** What has to hold for a write to be stored. */
export type AppendOptions = {
  /**
   * The node that has to be active, or `null` for none. If another is, nothing is stored and the
   * error's code is `active_moved`. A repeat by key succeeds all the same.
   */
  ifActive?: string | null;
};

/** Where a write is in the log. `id` is its node, if it is a message. */
export type Ack = { seq: number; id: string | null };

/** Stores all the events or none, and gives the node id of each message. */
export async function recordEvents(
  handle: Handle,
  events: readonly unknown[],
  label: (index: number) => string,
  options: AppendOptions,
): Promise<(string | null)[]> {
  handle.refuseForeign("add to");
  if (!Array.isArray(events)) throw new InputError("Cannot store the events: give them as a list");
  const checked = Array.from(events, (event, index) => checkEvent(event, () => label(index)));
  return (await storeEvents(handle, checked, options)).map(({ id }) => id);
}

/**
 * Stores checked events with one write. One whose key is stored gets the ack of that first write.
 * So does one that is `partOf` a write whose key is stored.
 */
export function storeEvents(
  handle: Handle,
  events: readonly ((CheckedEvent | Draft) & { partOf?: string })[],
  { ifActive }: AppendOptions = {},
): Promise<Ack[]> {
  const isNodeId = typeof ifActive === "string" && ifActive !== "";
  if (ifActive !== undefined && ifActive !== null && !isNodeId) {
    throw new InputError(`Cannot expect ${quote(ifActive)} to be active: give the id of a node`);
  }
  const keys = events.map(({ key }) => key).filter((key) => key !== undefined);
  return handle.writeConversation("add to", async (writer) => {
    const { commit, keyed, end } = writer;
    const byKey: Map<string, Event | Draft & { seq: number }> = await keyed(keys);
    const drafts: Draft[] = [];
    // A batch that was cut short has itself moved the active node, to its last stored message.
    let lastStored: string | undefined;
    const acks = events.map(({ partOf, ...event }): Ack => {
      const { key } = event;
      // A repeat may have more messages than the write that first had its key.
      const earlier = key === undefined ? undefined : byKey.get(key) ?? byKey.get(partOf ?? key);
      if (earlier) {
        checkRepeat(handle, key!, earlier, event);
        const id = earlier.type === "message" ? earlier.id : null;
        if (id && drafts.length === 0) lastStored = id;
        return { seq: earlier.seq!, id };
      }
      const id = event.type === "message" ? randomId() : null;
      const draft = (id ? { id, parent: null, ...event } : event) as Draft;
      drafts.push(draft);
      const seq = end.seq + drafts.length;
      if (key !== undefined) byKey.set(key, { ...draft, seq });
      return { seq, id };
    });
    const isRepeat = events.length > 0 && drafts.length === 0;
    if (ifActive !== undefined && !isRepeat && end.active !== lastStored) {
      requireActive(end.active, ifActive);
    }
    await commit(await withPermissions(drafts, writer));
    return acks;
  }, keys.length > 0 ? { keys } : undefined);
}

export function requireActive(active: string | null, expected: string | null): void {
  const isShortForm = !!expected && expected.length >= SHORT_ID && active?.startsWith(expected);
  if (active === expected || isShortForm) return;
  const cause = `the active node is now ${describeNode(active)}`;
  throw new ConflictError(
    `Cannot add under ${describeNode(expected)}: ${cause}, so read the conversation again`,
    { code: "active_moved", subject: active ?? undefined },
  );
}

function describeNode(id: string | null): string {
  return id === null ? "the root" : quote(id);
}

const NODE_IDS: View<string[]> = {
  depth: "outline",
  start: () => [],
  step(ids, event) {
    if (event.type === "message" || event.type === "compaction") ids.push(event.id);
  },
};

/** Makes a node active: one named by its id or the start of it, or with `null` the root. */
export function branchAt(handle: Handle, node: string | null): Promise<void> {
  return handle.writeConversation("fork", async ({ write, look }) => {
    if (node === null) return write([{ type: "fork", node }]);
    const id = wholeNodeId(node, await look(NODE_IDS), {
      action: `Cannot fork at ${quote(node)}`,
      place: "this session's tree",
    });
    write([{ type: "fork", node: id }]);
  }, { views: node ? [NODE_IDS] : [] });
}
