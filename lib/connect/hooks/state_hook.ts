/** Records what hooks and extensions know and the log lacks: the process, and open dialogs. */
import { causeOf } from "../../base/errors.ts";
import { checkId } from "../../base/ids.ts";
import { asText, type Fields } from "../../base/json.ts";
import { clip, collapseSpaces } from "../../base/text.ts";
import { processRecord } from "../../progress/presence/liveness.ts";
import { writeReport } from "../../progress/presence/reports.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Store } from "../../store/store.ts";

const MAX_LENGTH = 500;

/** Records what a payload tells, and gives the source that it came from. */
export async function noteState(store: Store, payload: Fields): Promise<string | undefined> {
  // Later tools have followed the first one's payload, so they get to recognise theirs first.
  for (const { kind: source, program } of SOURCES.toReversed()) {
    const news = program?.readHook?.(payload);
    if (!news) continue;
    const { pid, waitingFor = "", command } = news;
    const id = checkId(news.session || asText(payload.session_id));
    if (pid === undefined && !waitingFor) return source;
    const report = pid === null ? undefined : {
      since: new Date().toISOString(),
      process: pid === undefined ? undefined : processRecord(pid),
      waitingFor: clip(collapseSpaces(waitingFor), MAX_LENGTH),
      command,
    };
    // The report only improves `status`, so its failure must not keep a plan from its review.
    await writeReport(store, { source, id }, report).catch((error) =>
      store.warn({ path: store.dir, message: causeOf(error) })
    );
    return source;
  }
}
