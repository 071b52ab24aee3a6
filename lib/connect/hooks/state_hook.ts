/** Records what hooks and extensions know and the log lacks: the process, and open dialogs. */
import { causeOf } from "../../base/errors.ts";
import { checkId } from "../../base/ids.ts";
import { asText, type Fields } from "../../base/json.ts";
import { clip, collapseSpaces } from "../../base/text.ts";
import { processRecord } from "../../progress/presence/liveness.ts";
import { writeReport } from "../../progress/presence/reports.ts";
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
    return { source, id, news: { ...news, waitingFor: inBrief(news.waitingFor ?? "") } };
  }
}

/** What a dialog asks, as one line of a row. */
export function inBrief(text: string): string {
  return clip(collapseSpaces(text), MAX_LENGTH);
}

export async function noteState(store: Store, call: HookCall): Promise<void> {
  const { pid, shared, waitingFor, command } = call.news;
  if (pid === undefined && !waitingFor) return;
  const report = pid === null ? undefined : {
    since: new Date().toISOString(),
    process: pid === undefined ? undefined : processRecord(pid),
    shared,
    waitingFor,
    command,
  };
  // The report only improves `status`, so its failure must not keep a plan from its review.
  await writeReport(store, call, report).catch((error) =>
    store.warn({ path: store.dir, message: causeOf(error) })
  );
}
