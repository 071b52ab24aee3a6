/** Makes a session's active path say what a graph's conversation does. */
import { randomId } from "../../../base/ids.ts";
import type { Node } from "../../../events/tree.ts";
import type { Draft } from "../../../store/journal_lines.ts";
import type { Body } from "./messages.ts";
import { isSame } from "./values.ts";

/** A message of the conversation. It has a `draft` if its node is not stored yet. */
export type Wanted = { node: string; body: Body; draft?: Draft };

/**
 * The events that make the `whole` path say `all` the messages. A message that has gone is edited
 * out, and one that has changed is edited in its place. Only what follows a message with no place
 * is copied. If `messages` is a `DeltaChannel`, a removal gets here only with the channel's next
 * snapshot.
 */
export function eventsToShow(whole: readonly Node[], all: readonly Wanted[]): Draft[] {
  // In most steps, all of the path stays.
  let same = 0;
  while (same < whole.length && whole[same].content === all[same]?.body.content) same++;
  const [path, wanted] = [whole.slice(same), all.slice(same)];
  const places = new Map(path.map(({ id }, at) => [id, at]));
  const used = new Set<number>();
  const events: Draft[] = [];
  let from = 0;
  const isFree = (at: number): boolean => at >= from && !used.has(at);
  const placeOf = ({ node, body }: Wanted): number => {
    const says = ({ role, content }: Node): boolean =>
      role === body.role && isSame(content, body.content);
    if (from < path.length && isFree(from) && says(path[from])) return from;
    const own = places.get(node) ?? -1;
    if (isFree(own) && says(path[own])) return own;
    return path.findIndex((other, at) => isFree(at) && says(other));
  };

  const drafted = new Set<Draft>();
  for (const [index, message] of wanted.entries()) {
    const { role, content, model } = message.body;
    let at = message.draft ? -1 : placeOf(message);
    const isOutOfPlace = at !== from && index + 1 < wanted.length && !isResultAhead(path, from, at);
    const next = isOutOfPlace ? placeOf(wanted[index + 1]) : -1;
    if (next >= 0 && (at < 0 || at > next)) {
      const slot = path.findLastIndex((node, at) => at < next && isFree(at) && node.role === role);
      if (slot >= 0) {
        events.push({ type: "edited", node: path[slot].id, content });
        at = slot;
      }
    }
    if (at >= 0) {
      used.add(at);
      // Tools that run at once finish in any order, and that order says nothing.
      if (!isResultAhead(path, from, at)) from = at;
      while (used.has(from)) from++;
      continue;
    }
    from = path.length;
    const { draft } = message;
    const isFirst = draft && !drafted.has(draft);
    events.push(isFirst ? draft : { type: "message", id: randomId(), role, content, model });
    if (draft) drafted.add(draft);
  }
  const gone = path.filter((_, at) => !used.has(at));
  return [...gone.map(({ id }): Draft => ({ type: "edited", node: id, content: null })), ...events];
}

/** Whether the path has only results of tools from `from` up to and with `at`. */
function isResultAhead(path: readonly Node[], from: number, at: number): boolean {
  return at > from && path.slice(from, at + 1).every(({ role }) => role === "tool_result");
}
