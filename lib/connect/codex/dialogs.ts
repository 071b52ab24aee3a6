/**
 * Codex hides its dialog while a hook that could decide runs. So this hook runs in the background,
 * and replies through the daemon. The terminal's dialog stays usable, and closes at either reply.
 */
import { createIfMissing, removeFile, withoutSync } from "../../base/disk/write.ts";
import { causeOf } from "../../base/errors.ts";
import { hashText } from "../../base/hash.ts";
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { Pacer } from "../../base/pacer.ts";
import { fs } from "../../base/platform/mod.ts";
import { sleep } from "../../base/time.ts";
import type { WaitOptions } from "../../base/wait.ts";
import { decisionIn, permissionText } from "../../events/permissions.ts";
import { overviewOf } from "../../progress/overview.ts";
import { aliveBy } from "../../progress/presence/presence.ts";
import { writeReport } from "../../progress/presence/reports.ts";
import { awaitReply } from "../../progress/presence/waiters.ts";
import { LIVE } from "../../sources/logbook.ts";
import { ownEntry } from "../../store/entry.ts";
import { Handle } from "../../store/handle.ts";
import type { Store } from "../../store/store.ts";
import { collectAnswers } from "../hooks/dialogs.ts";
import { type HookCall, inBrief } from "../hooks/state_hook.ts";
import { type Approval, approvalIn } from "./approvals.ts";
import { Daemon } from "./daemon.ts";
import { followRequests, type Requests } from "./requests.ts";

/** How long after its hook a request may come. None does if a reviewer or another hook decides. */
const REQUEST_LAG_MS = 15_000;
const TERMINAL_CHECK_MS = 5000;

/** One request, which this hook has taken on. */
interface Dialog {
  handle: Handle;
  daemon: Daemon;
  request: Fields;
  /** Whether a reply would still count. With one in hand, it checks afresh. */
  isOpen(hasReply: boolean): Promise<boolean>;
}

/** Puts one open request in the inbox, and passes the reply on. Any fault leaves it unanswered. */
export async function relayDialog(store: Store, call: HookCall, wait: WaitOptions): Promise<void> {
  const handle = new Handle(store, ownEntry(store, call.source, call.id));
  if (!(await handle.refresh()).log) return;
  const daemon = await Daemon.of(store, handle.entry);
  if ("refusal" in daemon) return;
  let taken: { request: Fields; mark: string } | undefined;
  try {
    const requests = await followRequests(daemon, call.id);
    taken = requests && await takeRequest(handle, daemon, requests, wait);
    if (!requests || !taken) return;
    const { request } = taken;
    const checks = new Pacer({ minMs: TERMINAL_CHECK_MS });
    const isOpen = async (hasReply: boolean): Promise<boolean> => {
      if ((hasReply || checks.take()) && !await hasTerminal(handle)) return false;
      if (hasReply && !await hasCaughtUp(daemon, call.id)) return false;
      return daemon.isOpen && requests.open.has(request.id);
    };
    const dialog = { handle, daemon, request, isOpen };
    const approval = approvalIn(request, requests.items);
    const result = await (approval ? decide(dialog, approval, wait) : answer(dialog, wait));
    if (result) {
      await daemon.respond(request.id, result);
      await hasCaughtUp(daemon, call.id);
      requests.open.delete(request.id);
    }
    // The log does not show that a dialog has closed until its call has a result.
    if (requests.open.size === 0) await writeReport(store, call);
  } finally {
    if (taken) removeFile(store.disk, taken.mark);
    await daemon.close();
  }
}

/** Parallel calls start a hook each, and each sees all the requests. A file marks one as taken. */
async function takeRequest(
  { store, entry }: Handle,
  daemon: Daemon,
  { open, items }: Requests,
  { signal }: WaitOptions,
): Promise<{ request: Fields; mark: string } | undefined> {
  const deadline = performance.now() + REQUEST_LAG_MS;
  while (daemon.isOpen && performance.now() < deadline) {
    for (const request of open.values()) {
      if (!approvalIn(request, items) && questionsIn(request).length === 0) continue;
      // Ids begin again with each daemon, and a turn is run by only one.
      const name = hashText(`${entry.id} ${asFields(request.params).turnId} ${request.id}`);
      const mark = store.path(LIVE, `${name}.taken`);
      if (fs.exists(mark)) continue;
      if (await createIfMissing(withoutSync(store.disk), mark, "")) return { request, mark };
    }
    await sleep(25, signal);
    signal?.throwIfAborted();
  }
}

/** Messages keep their order, so after one round trip each side has what the other had sent. */
function hasCaughtUp(daemon: Daemon, id: string): Promise<boolean> {
  return daemon.thread(id).then(() => true, () => false);
}

/** Without a terminal the daemon would go on, with nobody to see it or to answer its next dialog. */
async function hasTerminal(handle: Handle): Promise<boolean> {
  const { presence } = await overviewOf(handle);
  return aliveBy(presence) !== false && presence.kind !== "daemon_only";
}

async function decide(
  { handle: { store, entry }, daemon, isOpen }: Dialog,
  { tool, input, gist, allow, deny }: Approval,
  wait: WaitOptions,
): Promise<Fields | undefined> {
  const text = inBrief(permissionText(`${tool} ${gist}`));
  const wish = { kind: "permission", text, tool, input } as const;
  const reply = await awaitReply(store, entry, wish, (_, hasReply) => isOpen(hasReply), wait);
  if (reply === undefined) return undefined;
  const { allowed, reason } = decisionIn(reply);
  if (allowed) return allow;
  if (!reason) return deny;
  // A response has no room for a reason. Sent first, this reaches the model with the call's result.
  const said = `The user denied this call (${inBrief(`${tool} ${gist}`)}): ${reason}`;
  const items = [{ type: "message", role: "user", content: [{ type: "input_text", text: said }] }];
  await daemon.call("thread/inject_items", { threadId: entry.id, items }).catch((error) =>
    store.warn({ path: entry.log!.path, message: `Codex took no reason: ${causeOf(error)}` })
  );
  return deny;
}

async function answer(
  { handle, request, isOpen }: Dialog,
  wait: WaitOptions,
): Promise<Fields | undefined> {
  const questions = questionsIn(request);
  const isClosed = async (): Promise<boolean> => !await isOpen(false);
  const answers = await collectAnswers(handle, { questions }, wait, isClosed);
  if (!answers) return undefined;
  const given = questions.map(({ id }, at) => [asText(id), { answers: [answers[at]] }]);
  return { answers: Object.fromEntries(given) };
}

/** The store would keep the answer to a secret, so such questions are left to the terminal. */
function questionsIn({ method, params }: Fields): Fields[] {
  if (method !== "item/tool/requestUserInput") return [];
  const questions = asList(asFields(params).questions).map(asFields);
  return questions.some(({ isSecret }) => isSecret) ? [] : questions;
}
