/** Finds which session an MCP call comes from. The model has no say in that. */
import { randomId } from "../../base/ids.ts";
import type { Fields } from "../../base/json.ts";
import { os } from "../../base/platform/mod.ts";
import { processRecord } from "../../progress/presence/liveness.ts";
import { SUMMARY } from "../../progress/summary.ts";
import { locate } from "../../sessions/locate.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Store } from "../../store/store.ts";
import { CallFinder } from "./call_finder.ts";
import { REVIEW_TOOLS } from "./review_tools.ts";

export interface Request {
  /** The name that the client gave itself. */
  client: string | undefined;
  tool: string;
  input: Fields;
  meta: Fields;
}

/**
 * A call's session: the chosen one, else the one that the client reveals, else the one whose log
 * has the call, else a new one.
 */
export function callerFinder(
  store: Store,
  chosen: string | undefined,
): (request: Request) => Promise<string> {
  if (chosen) return () => Promise.resolve(chosen);
  const callers = SOURCES.toReversed().map((source) => ({
    source,
    reveal: source.mcpCaller?.(store),
  }));
  const finder = new CallFinder(store);
  const fallback = randomId();

  const sessionOf = async (request: Request): Promise<string | undefined> => {
    const named = callers.find(({ source }) =>
      request.client && source.mcpClient === request.client
    );
    // A client passes its environment on, which may be that of another agent further out.
    for (const { source, reveal } of named ? [named] : callers) {
      const id = await reveal?.(request.meta);
      if (id) return `${source.kind}:${id}`;
    }
    if (!named || !REVIEW_TOOLS.includes(request.tool)) return undefined;
    const id = await finder.find(named.source.kind, request);
    return id && `${named.source.kind}:${id}`;
  };
  return async (request) => {
    const session = await sessionOf(request);
    if (session && REVIEW_TOOLS.includes(request.tool)) await recordListener(store, session);
    return session ?? fallback;
  };
}

/** Notes that replies reach the session's agent for as long as this server runs. */
async function recordListener(store: Store, session: string): Promise<void> {
  const handle = await locate(store, session, "whole", true);
  const { listener, review } = (await handle.readJournal(SUMMARY)).progress.memory;
  // A plan from a dialog that has closed can take no verdict, until a new record hands it to us.
  const isPlanStranded = review?.fromDialog && !review.dialog;
  if (listener?.pid === os.pid && !isPlanStranded) return;
  await handle.createIfNew();
  await handle.append([{ type: "listener", process: processRecord(os.pid) }]);
}
