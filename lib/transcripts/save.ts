/** Saves a session as a transcript file, and remembers where. */
import { dirname, resolve } from "@std/path";
import { readAt, withFile } from "../base/disk/read.ts";
import { removeFile } from "../base/disk/write.ts";
import { unlessMissing } from "../base/errors.ts";
import { fromBytes } from "../base/text.ts";
import { spokenText } from "../events/content.ts";
import { totalsOf } from "../history/usage/totals.ts";
import { loggedOf } from "../progress/overview.ts";
import type { Handle } from "../store/handle.ts";
import type { View } from "../store/view.ts";
import { activeBranch, type Branch } from "./branch.ts";
import {
  agentsDirFor,
  type LongTranscript,
  NoProjectError,
  writeTranscript,
  ZERO_TIME,
} from "./files.ts";
import { type Mask, maskOf, NO_MASK } from "./mask/mask.ts";

/** Where and how a transcript is saved. */
export type SaveOptions = {
  /** The project's `.agents` folder. By default it is found from the session's directory. */
  agentsDir?: string;
  /** Secrets are masked, as in an export, unless this is false. */
  redact?: boolean;
};

const SAVED: View<{ path?: string }> = {
  depth: "outline",
  start: () => ({}),
  step(saved, event) {
    if (event.type === "transcript") saved.path = event.path;
  },
};

/** Saves a session's transcript in its project, in place of the one that it saved before. */
export async function saveSessionTranscript(
  handle: Handle,
  { agentsDir, redact }: SaveOptions,
): Promise<string> {
  const { store } = handle;
  if (agentsDir === "") return "";
  handle.journal.refuseOtherStore();
  const folder = agentsDir === undefined
    ? agentsDirFor(store, (await loggedOf(handle)).details.cwd ?? "")
    : resolve(store.cwd, agentsDir);
  const branch = await activeBranch(handle);
  const transcript = transcriptOf(branch, redact === false ? NO_MASK : await maskOf(handle));
  // If a saved file was deleted, a session of the same second may have taken its name.
  const isOurs = (path?: string): path is string =>
    !!path && startedAtIn(path) === transcript.started_at;
  const { path: before } = await handle.readJournal(SAVED);
  const replacing = isOurs(before) ? before : undefined;
  // A long transcript takes a while, so the lock is taken only to record it.
  const path = await writeTranscript(store.disk, folder, transcript, store.time(), replacing);
  if (path === before) return path;
  return await handle.writeJournal(async ({ write, look }) => {
    const { path: latest } = await look(SAVED);
    const wasSavedMeanwhile = latest !== before && latest !== path;
    if (wasSavedMeanwhile && isOurs(latest) && dirname(latest) === dirname(path)) {
      removeFile(store.disk, path); // The file of the other process stays.
      return latest;
    }
    write([{ type: "transcript", path }]);
    return path;
  });
}

/** A transcript's `started_at`, from its first bytes, since the whole file may be very large. */
function startedAtIn(path: string): string | undefined {
  const head = unlessMissing(() => withFile(path, (file) => readAt(file, 0, 256)));
  return head && /"started_at":\s*"([^"]*)"/.exec(fromBytes(head))?.[1];
}

/** For the end of a session, where having no project is no fault. */
export async function saveIfInProject(handle: Handle, redact: boolean | undefined): Promise<void> {
  try {
    await saveSessionTranscript(handle, { redact });
  } catch (error) {
    if (!(error instanceof NoProjectError)) throw error;
  }
}

function transcriptOf({ overview, model, nodes, spent }: Branch, mask: Mask): LongTranscript {
  function* messages(): Generator<{ role: string; text: string }> {
    let hasBegun = false;
    for (const node of nodes) {
      // A summary only repeats the messages above it, if there are any.
      if (node.role === "tool_result" || (node.compacted_count > 0 && hasBegun)) continue;
      hasBegun ||= node.role !== "system";
      const text = spokenText(node.content);
      if (text) yield { role: node.role, text: mask.text(text) };
    }
  }
  const usage = totalsOf(spent);
  return {
    started_at: overview.summary.created || ZERO_TIME,
    ended_at: overview.updated,
    model,
    messages: messages(),
    usage: {
      turns: spent.length, // This schema's word for replies.
      input_tokens: Math.round(usage.input),
      output_tokens: Math.round(usage.output),
      cost_usd: usage.cost_usd ?? 0,
      unpriced: spent.some(({ cost }) => cost === undefined),
      estimated_usd: usage.estimated_usd,
    },
  };
}
