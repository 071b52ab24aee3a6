/** Planning: a session that starts from a goal, has a status, and counts its iterations. */
import { dirname, join } from "@std/path";
import { ensureFolder } from "../base/disk/write.ts";
import { InputError } from "../base/errors.ts";
import { quote, requireText } from "../base/text.ts";
import { listOpen } from "../events/open_questions.ts";
import { PLANNING_STATUSES, type PlanningStatus } from "../events/types.ts";
import { loggedOf } from "../progress/overview.ts";
import { createSession, type NewSession } from "../sessions/create.ts";
import { pathOf } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import type { Store } from "../store/store.ts";
import { type ConversationEntry, EXCHANGE } from "./questions_fold.ts";

/** A session seen as a goal, and the questions and answers on the way to it. */
export type Planning = {
  id: string;
  prompt: string;
  config: string | null;
  status: PlanningStatus;
  /** The oldest open question. */
  waiting_for: string | null;
  iterations: number;
  created_at: string | null;
  updated_at: string | null;
  path: string;
  artifacts_dir: string;
  conversation: ConversationEntry[];
};

export async function startPlanning(
  store: Store,
  prompt: string,
  { config, ...session }: Omit<NewSession, "resume"> & { config?: string },
): Promise<Handle> {
  requireText(prompt, "start planning with a prompt");
  if (config !== undefined) requireText(config, "start planning with a config");
  const handle = await createSession(store, session, [{ type: "planning", prompt, config }]);
  ensureFolder(store.disk, artifactsOf(handle));
  return handle;
}

function artifactsOf({ entry }: Handle): string {
  return join(dirname(pathOf(entry)), "artifacts");
}

export async function showPlanning(handle: Handle): Promise<Planning> {
  const { summary, updated } = await loggedOf(handle);
  const exchange = await handle.read(EXCHANGE);
  const { status = "active" } = exchange;
  return {
    id: handle.entry.id,
    prompt: exchange.prompt ?? summary.preview ?? "",
    config: exchange.config ?? null,
    status,
    waiting_for: listOpen(exchange.open)[0]?.id ?? null,
    iterations: exchange.iterations,
    created_at: summary.created || null,
    updated_at: updated || null,
    path: pathOf(handle.entry),
    artifacts_dir: artifactsOf(handle),
    conversation: structuredClone(exchange.entries),
  };
}

export async function setPlanningStatus(handle: Handle, status: PlanningStatus): Promise<void> {
  if (!PLANNING_STATUSES.includes(status)) {
    throw new InputError(
      `Cannot set the status ${quote(status)}: choose one of ${PLANNING_STATUSES.join(", ")}`,
    );
  }
  await handle.writeConversation(
    "set the status of",
    ({ write }) => write([{ type: "planning_status", status }]),
  );
}

/** Counts one more iteration, and gives the count. */
export function iterate(handle: Handle): Promise<number> {
  return handle.writeConversation("count an iteration of", async ({ write, look }) => {
    const { iterations } = await look(EXCHANGE);
    write([{ type: "iteration" }]);
    return iterations + 1;
  }, { views: [EXCHANGE] });
}
