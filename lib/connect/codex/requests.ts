/** What a thread waits for, as its daemon tells a client that joins it. */
import { asFields, asList, type Fields } from "../../base/json.ts";
import type { Daemon } from "./daemon.ts";

export interface Requests {
  /** Those that no client has answered yet, by id. */
  open: Map<unknown, Fields>;
  /** The items of the turn, by id. A request for an edit only names its item. */
  items: Map<unknown, Fields>;
}

/** Gives nothing for a thread whose requests are best left to the terminal. */
export async function followRequests(
  daemon: Daemon,
  threadId: string,
): Promise<Requests | undefined> {
  const { status, parentThreadId } = await daemon.thread(threadId);
  // Joining a thread that is not in a turn could load it.
  if (asFields(status).type !== "active") return undefined;
  // A subagent takes no reason, and its dialog stays on screen after another client's response.
  if (parentThreadId) return undefined;
  const { open, items }: Requests = { open: new Map(), items: new Map() };
  const keep = (item: unknown): void => void items.set(asFields(item).id, asFields(item));
  daemon.onMessage = (message) => {
    const params = asFields(message.params);
    if (params.threadId !== threadId) return;
    if (message.id !== undefined) open.set(message.id, message);
    else if (message.method === "serverRequest/resolved") open.delete(params.requestId);
    else if (message.method === "turn/completed") open.clear();
    else if (message.method === "item/started") keep(params.item);
  };
  // It names no setting, so the thread keeps its own. The daemon then repeats each open request.
  const { initialTurnsPage } = await daemon.call("thread/resume", {
    threadId,
    excludeTurns: true,
    initialTurnsPage: { limit: 1, itemsView: "full" },
  });
  const [turn] = asList(asFields(initialTurnsPage).data);
  asList(asFields(turn).items).filter((item) => !items.has(asFields(item).id)).forEach(keep);
  return { open, items };
}
