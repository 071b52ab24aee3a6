/** Puts a summary in the place of the older messages on the active path. */
import { ConflictError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { requireText } from "../base/text.ts";
import { requestIn } from "../events/formats/mod.ts";
import type { Format } from "../events/formats/names.ts";
import { withoutSignedThinking } from "../events/formats/signed_thinking.ts";
import type { NativeRequests } from "../events/formats/types.ts";
import { checkEvent } from "../events/input.ts";
import { leadingSystemCount, type Node } from "../events/tree.ts";
import type { Usage } from "../events/types.ts";
import type { Handle } from "../store/handle.ts";
import { withContent } from "./bodies.ts";
import { chooseCut, type CutOptions, partsResultFromCall } from "./cut.ts";
import { pathFoldOf, treeOf } from "./nodes.ts";

/** Where a compaction cuts, and what it passes on to its summariser. */
export type CompactOptions = CutOptions & { instructions?: string; signal?: AbortSignal };

/** A summary with what it cost, which then counts in the session's usage. */
export type CostedSummary = { summary: string; usage?: Partial<Usage>; model?: string };

/** Makes one text of the messages. It may ask for them in a provider's format, and say its cost. */
export type Summarizer = (
  messages: Node[],
  options: CompactOptions & { request<F extends Format>(format: F): NativeRequests[F] },
) => string | CostedSummary | Promise<string | CostedSummary>;

/** Gives the id of the summary, or `null` if there was nothing new to summarise. */
export async function compact(
  handle: Handle,
  summarize: Summarizer,
  options: CompactOptions,
): Promise<string | null> {
  handle.refuseForeign("compact");
  options.signal?.throwIfAborted();
  const fold = pathFoldOf(handle, { lazy: true });
  const { tree: treeAtStart } = await handle.readConversation(fold);
  const path = treeAtStart.path().map(withContent);
  const cut = chooseCut(path, options);
  if (!cut) return null;
  const { id: before, parent } = path[cut.at];
  const replaced = path.slice(leadingSystemCount(path), cut.at);
  // A summariser has a system prompt and tools of its own, under which no signature holds.
  const request = <F extends Format>(format: F) =>
    requestIn(format, withoutSignedThinking(replaced), { awaitsResults: false });

  // No lock is held meanwhile: a summary can take minutes, and the session goes on.
  const summarizing = summarize([...replaced], { ...options, request });
  const summary = checkSummary(await untilAborted(summarizing, options.signal));
  // What was added meanwhile is read now, so that the lock is held for less time.
  await handle.readConversation(fold);
  const id = await handle.writeConversation("compact", async ({ write }) => {
    const { tree } = await handle.readConversation(fold, true);
    // After a rewind, the node may be missing from a tree that has only the active path.
    const kept = tree.find(before) ?? (await treeOf(handle, { lazy: true })).find(before);
    const wasAnswered = cut.leavesCall && partsResultFromCall(tree.path().map(withContent), before);
    if (kept?.parent !== parent || wasAnswered) {
      throw new ConflictError(
        "Cannot compact: the session was compacted, or an earlier tool call was answered, " +
          "while the summary was being made; try again",
      );
    }
    options.signal?.throwIfAborted();
    const id = randomId();
    write([{ type: "compaction", id, before, ...summary }]);
    return id;
  });
  // This leaves a checkpoint of the short path, so that no reader has to fold the long one.
  await handle.readConversation(fold);
  return id;
}

/** A summary's usage and model are held to the same rules as a reply's. */
function checkSummary(made: string | CostedSummary): CostedSummary & { usage?: Usage } {
  const costed: CostedSummary = typeof made === "string" ? { summary: made } : made;
  const { summary, usage, model } = costed ?? {};
  requireText(summary, "compact with a summary");
  const reply = { type: "message", role: "assistant", content: "", usage, model };
  const checked = checkEvent(reply, () => "the summary") as { usage?: Usage; model?: string };
  return { summary, usage: checked.usage, model: checked.model };
}

/** Rejects as soon as the signal aborts, even if the work ignores it. */
function untilAborted<T>(work: T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    Promise.resolve(work).then(resolve, reject).finally(() =>
      signal?.removeEventListener("abort", abort)
    );
  });
}
