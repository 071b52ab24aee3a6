/** Records what hooks and extensions know and the log lacks: the process, and open dialogs. */
import { withLock } from "../../base/disk/lock.ts";
import { causeOf } from "../../base/errors.ts";
import { checkId } from "../../base/ids.ts";
import { asText, type Fields } from "../../base/json.ts";
import { clip, collapseSpaces } from "../../base/text.ts";
import { compareTimes } from "../../base/time.ts";
import { callingAgent } from "../../progress/presence/agent_processes.ts";
import { processRecord } from "../../progress/presence/liveness.ts";
import {
  type Report,
  reportsIn,
  withdrawOthers,
  writeReport,
} from "../../progress/presence/reports.ts";
import { LIVE } from "../../sources/logbook.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { HookNews } from "../../sources/program.ts";
import type { Store } from "../../store/store.ts";

const MAX_LENGTH = 500;
/** Dialogs that are reported within this time are about the calls of one reply. */
const TOGETHER_MS = 2000;
const LOCK = "dialogs.lock";

/** The session that a call of the hook is about, and what it tells. */
export interface HookCall {
  source: string;
  id: string;
  news: HookNews;
}

export function readCall(payload: Fields): HookCall | undefined {
  // Later tools have followed the first one's payload, so they get to recognise theirs first.
  for (const { kind: source, program } of SOURCES.toReversed()) {
    const news = program?.readHook?.(payload);
    if (!news) continue;
    const id = checkId(news.session || asText(payload.session_id));
    return { source, id, news: { ...news, waitingFor: inBrief(news.waitingFor ?? "") } };
  }
}

/** What a dialog asks, as one line of a row. */
export function inBrief(text: string): string {
  return clip(collapseSpaces(text), MAX_LENGTH);
}

export async function noteState(store: Store, call: HookCall): Promise<void> {
  // The report only improves `status`, so its failure must not keep a plan from its review.
  await updateReport(store, call).catch((error) =>
    store.warn({ path: store.dir, message: causeOf(error) })
  );
}

async function updateReport(store: Store, call: HookCall): Promise<void> {
  const { shared, waitingFor, command, dialog, answered } = call.news;
  if (answered) return await noteAnswered(store, call, answered);
  const since = new Date().toISOString();
  const pid = call.news.pid === "caller" ? await callingAgent(call.source) : call.news.pid;
  if (pid === null) return await writeReport(store, call);
  if (pid === undefined && !waitingFor) return;
  const process = pid === undefined ? undefined : processRecord(pid);
  const report = { since, process, shared, waitingFor, command };
  if (dialog && waitingFor) await addDialog(store, call, report, dialog);
  else await writeReport(store, call, report);
  if (process && call.news.pid === "caller") await withdrawOthers(store, call, process);
}

/** A tool tells of all the calls of a reply at once, and then shows their dialogs in turn. */
function addDialog(store: Store, call: HookCall, report: Report, name: string): Promise<void> {
  return withLock(store.disk, store.path(LIVE, LOCK), async () => {
    const last = reportsIn(store)(call);
    const isTogether = last?.dialogs && Date.now() - Date.parse(last.since) < TOGETHER_MS;
    const dialogs = [...isTogether ? last.dialogs! : [], { name, command: report.command }];
    const texts = isTogether ? [last.waitingFor, report.waitingFor] : [report.waitingFor];
    const waitingFor = clip([...new Set(texts)].join("; "), MAX_LENGTH);
    await writeReport(store, call, { ...report, waitingFor, dialogs });
  });
}

/** The news may come late, or be of a call that ran beside the one that is being asked about. */
async function noteAnswered(
  store: Store,
  call: HookCall,
  { dialog, time }: NonNullable<HookNews["answered"]>,
): Promise<void> {
  const isClosed = (report?: Report): boolean =>
    !!report?.dialogs?.some(({ name }) => name === dialog) && compareTimes(time, report.since) >= 0;
  if (!isClosed(reportsIn(store)(call))) return;
  await withLock(store.disk, store.path(LIVE, LOCK), async () => {
    const report = reportsIn(store)(call);
    const process = report?.process;
    if (isClosed(report)) await writeReport(store, call, process && { since: time, process });
  });
}
