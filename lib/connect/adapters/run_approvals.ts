/** The OpenAI Agents SDK's tool approvals, as permissions in the inbox. */
import type { RunState, RunToolApprovalItem } from "@openai/agents";
import { asEmbeddedJson, asFields, asText } from "../../base/json.ts";
import type { WaitOptions } from "../../base/wait.ts";
import { listOpen } from "../../events/open_questions.ts";
import { openCallsOn } from "../../events/pairing.ts";
import type { Node } from "../../events/tree.ts";
import {
  decisionIn,
  denialFor,
  permissionEvent,
  type PermissionRequest,
} from "../../events/permissions.ts";
import { waitForAnswer } from "../../plans/questions.ts";
import { EXCHANGE } from "../../plans/questions_fold.ts";
import { activePath } from "../../sessions/nodes.ts";
import type { Handle } from "../../store/handle.ts";
import type { Draft } from "../../store/journal_lines.ts";
import type { View } from "../../store/view.ts";

/** What is used of the SDK's state of a run that has paused. */
export type PausedRun = Pick<
  RunState<unknown, never>,
  "getInterruptions" | "approve" | "reject" | "toString"
>;

const PREFIX = "approval-";
const PAUSED = "openai-agents.paused";

/** The state that was saved at a pause, for as long as the conversation has not gone on. */
const SAVED: View<{ state?: string }> = {
  depth: "full",
  start: () => ({}),
  step(saved, event) {
    if (event.type === "custom" && event.name === PAUSED) saved.state = asText(event.data);
    if (event.type === "message" || event.type === "fork") saved.state = undefined;
  },
};

export async function savedRun(handle: Handle): Promise<string | undefined> {
  return handle.journal.exists() ? (await handle.readJournal(SAVED)).state : undefined;
}

/** The SDK writes only at a run's end or at a pause, so a call with no result awaits approval. */
export async function noteApprovals(
  handle: Handle,
  added: readonly Pick<Node, "role" | "content">[],
): Promise<void> {
  if (!handle.journal.exists()) return;
  const { open } = await handle.readJournal(EXCHANGE);
  if (!open && openCallsOn(added).length === 0) return;
  await showOnly(handle, openPermissions(await activePath(handle)));
}

export async function decideApprovals(
  handle: Handle,
  state: PausedRun,
  options: WaitOptions,
): Promise<void> {
  const path = await activePath(handle);
  const items = state.getInterruptions();
  const requests = items.map((item) => requestFor(item, path));
  const data = state.toString();
  const saving: Draft[] = await savedRun(handle) ? [] : [{ type: "custom", name: PAUSED, data }];
  await showOnly(handle, requests, saving);
  for (const [at, { id }] of requests.entries()) {
    const decision = decisionIn(await waitForAnswer(handle, id, options));
    if (decision.allowed) state.approve(items[at]);
    else state.reject(items[at], { message: denialFor(decision) });
  }
}

function openPermissions(path: readonly Node[]): PermissionRequest[] {
  return openCallsOn(path).map(({ id, name, input }) => (
    { id: idOf(id, path), tool: name, input }
  ));
}

function requestFor(item: RunToolApprovalItem, path: readonly Node[]): PermissionRequest {
  const { callId, id, type, action, operation } = asFields(item.rawItem);
  const input = item.arguments === undefined ? action ?? operation : asEmbeddedJson(item.arguments);
  return { id: idOf(asText(callId ?? id), path), tool: item.name ?? asText(type), input };
}

/** Some servers give every call the same id, and a decision must not pass to a later one. */
function idOf(call: string, path: readonly Node[]): string {
  const isCall = (node: Node): boolean =>
    node.content.some((block) => block.type === "tool_use" && block.id === call);
  const isOpen = openCallsOn(path).some(({ id }) => id === call);
  // The call of an agent that runs as a tool is not on the path.
  return PREFIX + (isOpen ? path.findLast(isCall)!.id : `${path.at(-1)?.id}-${call}`);
}

/** Asks for those that are new, and withdraws the adapter's other permissions. */
function showOnly(
  handle: Handle,
  requests: readonly PermissionRequest[],
  first: readonly Draft[] = [],
): Promise<void> {
  return handle.writeJournal(async ({ write, look }) => {
    const { questions, open } = await look(EXCHANGE);
    const isOver = (id: string): boolean =>
      id.startsWith(PREFIX) && !requests.some((request) => request.id === id);
    write([
      ...first,
      ...listOpen(open).filter(({ id }) => isOver(id))
        .map(({ id }): Draft => ({ type: "dismissed", question: id })),
      ...requests.filter(({ id }) => !questions.has(id)).map(permissionEvent),
    ]);
  }, { views: [EXCHANGE] });
}
