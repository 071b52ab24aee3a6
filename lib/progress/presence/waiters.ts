/**
 * A hook that waits for a person has a file in `live`, and a reply to it is another file there.
 * Whoever removes the reply owns it: the hook, to pass it on, or its sender, to take it back. So a
 * reply arrives once or is refused, whoever is killed meanwhile.
 */
import { readDocumentSync } from "../../base/disk/documents.ts";
import { listFolder } from "../../base/disk/folders.ts";
import { removeFile, replaceFile, withoutSync } from "../../base/disk/write.ts";
import { attempt } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { asAmount, asFields, type Fields, toJson } from "../../base/json.ts";
import { Pacer } from "../../base/pacer.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { compareTimes, sleep } from "../../base/time.ts";
import type { WaitOptions } from "../../base/wait.ts";
import type { Process } from "../../events/types.ts";
import { LIVE } from "../../sources/logbook.ts";
import type { Permission } from "../../sources/program.ts";
import type { Entry } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";
import { isAlive, processRecord } from "./liveness.ts";

/** What a hook waits for: a decision on one call, or its agent's next prompt. */
export type Wish = { kind: "prompt" } | ({ kind: "permission"; text: string } & Permission);

export type Waiter<Kind extends Wish["kind"] = Wish["kind"]> = Extract<Wish, { kind: Kind }> & {
  /** It is random, so a reply can never reach a later call. */
  id: string;
  source: string;
  session: string;
  since: string;
  process: Process;
};

/** Whether a reply would still reach the agent. It looks harder when there is one to pass on. */
export type IsWanted = (own: Waiter, hasReply: boolean) => Promise<boolean>;

type Named = Pick<Entry, "source" | "id" | "machine" | "scope">;

/** How often a hook looks for a reply, and whether it is still wanted. A prompt's waits for days. */
const PAUSES_MS = {
  permission: { reply: 50, wanted: 150 },
  prompt: { reply: 250, wanted: 3000 },
};
/** How long a reply is good for. */
const HAND_OVER_MS = 3000;

/** The hooks of this machine that wait, oldest first. */
export async function waitersIn<Kind extends Wish["kind"]>(
  store: Store,
  kind: Kind,
): Promise<Waiter<Kind>[]> {
  const waiters: Waiter<Kind>[] = [];
  for (const { fields } of filesIn(store, "", `.${kind}`)) {
    if (await isAlive(asFields(fields.process) as Process)) waiters.push(fields as Waiter<Kind>);
  }
  return waiters.sort((a, b) => compareTimes(a.since, b.since));
}

/** Those that wait in one session. */
export async function waitersFor<Kind extends Wish["kind"]>(
  store: Store,
  session: Named,
  kind: Kind,
): Promise<Waiter<Kind>[]> {
  return (await waitersIn(store, kind)).filter(isFor(session));
}

export function isFor({ source, id, machine, scope }: Named) {
  return (waiter: Waiter): boolean =>
    !machine && !scope && waiter.source === source && waiter.session === id;
}

/** Gives a person's reply. It gives nothing once `isWanted` fails, or the wait is withdrawn. */
export async function awaitReply(
  store: Store,
  { source, id: session }: Named,
  wish: Wish,
  isWanted: IsWanted,
  { signal, timeoutMs = Infinity }: WaitOptions = {},
): Promise<string | undefined> {
  await removeKilled(store);
  const process = processRecord(os.pid);
  const own: Waiter = { ...wish, id: randomId(), source, session, since: process.seen, process };
  const deadline = performance.now() + timeoutMs;
  const checks = new Pacer({ minMs: PAUSES_MS[wish.kind].wanted });
  await replaceFile(withoutSync(store.disk), pathOf(store, own), toJson(own));
  try {
    while (fs.exists(pathOf(store, own)) && performance.now() < deadline) {
      const reply = filesIn(store, `${own.id}.`, ".reply").find(({ fields }) =>
        typeof fields.text === "string" && Date.now() < asAmount(fields.until)
      );
      if ((reply || checks.take()) && !await isWanted(own, !!reply)) return undefined;
      if (reply && removeFile(store.disk, reply.path)) return reply.fields.text as string;
      await sleep(PAUSES_MS[wish.kind].reply, signal);
      signal?.throwIfAborted();
    }
  } finally {
    withdraw(store, own);
  }
}

/** Gives a hook its reply, and tells whether it took it. If it did not, it never will. */
export async function handOver(store: Store, waiter: Waiter, text: string): Promise<boolean> {
  const path = store.path(LIVE, `${waiter.id}.${randomId()}.reply`);
  const until = Date.now() + HAND_OVER_MS;
  await replaceFile(withoutSync(store.disk), path, toJson({ text, until }));
  while (fs.exists(path) && fs.exists(pathOf(store, waiter)) && Date.now() < until) await sleep(20);
  return !removeFile(store.disk, path);
}

/** Ends a hook's wait, with no reply. */
export function withdraw(store: Store, waiter: Waiter): void {
  removeFile(store.disk, pathOf(store, waiter));
}

async function removeKilled(store: Store): Promise<void> {
  for (const kind of Object.keys(PAUSES_MS)) {
    for (const { path, fields } of filesIn(store, "", `.${kind}`)) {
      const isKilled = await isAlive(asFields(fields.process) as Process) === false;
      if (isKilled) removeFile(store.disk, path);
    }
  }
}

function pathOf(store: Store, { id, kind }: Waiter): string {
  return store.path(LIVE, `${id}.${kind}`);
}

/** One that has gone meanwhile, or that is damaged, is left out. */
function filesIn(store: Store, start: string, end: string): { path: string; fields: Fields }[] {
  return listFolder(store.path(LIVE), () => {})
    .filter(({ name }) => name.startsWith(start) && name.endsWith(end))
    .flatMap(({ path }) => attempt(() => ({ path, fields: readDocumentSync(path) })) ?? []);
}
