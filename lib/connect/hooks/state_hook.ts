/** Records what hooks and extensions know and the log lacks: the process, and open dialogs. */
import { causeOf } from "../../base/errors.ts";
import { checkId } from "../../base/ids.ts";
import { asText, type Fields } from "../../base/json.ts";
import { clip, collapseSpaces } from "../../base/text.ts";
import { compareTimes } from "../../base/time.ts";
import { callingAgent } from "../../progress/presence/agent_processes.ts";
import { processRecord } from "../../progress/presence/liveness.ts";
import { reportsIn, withdrawOthers, writeReport } from "../../progress/presence/reports.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { HookNews } from "../../sources/program.ts";
import type { Store } from "../../store/store.ts";

const MAX_LENGTH = 500;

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
    const waitingFor = clip(collapseSpaces(news.waitingFor ?? ""), MAX_LENGTH);
    return { source, id, news: { ...news, waitingFor } };
  }
}

export async function noteState(store: Store, call: HookCall): Promise<void> {
  // The report only improves `status`, so its failure must not keep a plan from its review.
  await updateReport(store, call).catch((error) =>
    store.warn({ path: store.dir, message: causeOf(error) })
  );
}

async function updateReport(store: Store, call: HookCall): Promise<void> {
  const { waitingFor, command, dialog, answered } = call.news;
  if (answered) return await noteAnswered(store, call, answered);
  const since = new Date().toISOString();
  const pid = call.news.pid === "caller" ? await callingAgent(call.source) : call.news.pid;
  if (pid === null) return await writeReport(store, call);
  if (pid === undefined && !waitingFor) return;
  const process = pid === undefined ? undefined : processRecord(pid);
  await writeReport(store, call, { since, process, waitingFor, command, dialog });
  if (process && call.news.pid === "caller") withdrawOthers(store, call, process);
}

/** The news may come late, or be of a call that ran beside the one that is being asked about. */
async function noteAnswered(
  store: Store,
  call: HookCall,
  { dialog, time }: NonNullable<HookNews["answered"]>,
): Promise<void> {
  const report = reportsIn(store)(call);
  if (report?.dialog !== dialog || compareTimes(time, report.since) < 0) return;
  await writeReport(store, call, report.process && { since: time, process: report.process });
}
