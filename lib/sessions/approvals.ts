/** Keeps the inbox in step with the AI SDK's tool approvals, and gives requests its decisions. */
import { asText, type Fields } from "../base/json.ts";
import {
  approvalsIn,
  isPending,
  responseIn,
  withDecisions,
} from "../events/formats/ai_sdk_approvals.ts";
import { isApproval } from "../events/formats/ai_sdk_ui.ts";
import type { BareMessage } from "../events/formats/codec.ts";
import {
  dismissesAll,
  isOpen,
  listOpen,
  type OpenQuestions,
  questionIn,
  stepOpenQuestions,
  withdrawsApprovals,
} from "../events/open_questions.ts";
import { answerFor, type Decision, decisionIn, permissionEvent } from "../events/permissions.ts";
import type { Node } from "../events/tree.ts";
import type { Handle } from "../store/handle.ts";
import type { Writer } from "../store/journal.ts";
import type { Draft } from "../store/journal_lines.ts";
import { plainCheckpoint, type View } from "../store/view.ts";

interface Approvals {
  open?: OpenQuestions;
  /** By the permission's id. One that was dismissed counts as denied. */
  decided: Record<string, Decision>;
}

const DISMISSED: Decision = { allowed: false, reason: "The request was dismissed." };

const APPROVALS: View<Approvals> = {
  checkpoint: plainCheckpoint("approvals"),
  depth: "full",
  start: () => ({ decided: {} }),
  step(state, event) {
    if (event.type === "answer" || event.type === "dismissed") {
      const named = questionIn(event);
      const isAll = event.type === "dismissed" && dismissesAll(event);
      for (const { id, approval } of listOpen(state.open)) {
        if (!approval || (id !== named && !isAll)) continue;
        state.decided[id] ??= event.type === "answer" ? decisionIn(event.text) : DISMISSED;
      }
    }
    state.open = stepOpenQuestions(state.open, event);
  },
};

/**
 * The events that go with a write: an answer for each approval that it decides, and a permission for
 * each that `end` leaves open. `end` is the messages that the path will end with.
 */
export async function withPermissions(
  drafts: readonly Draft[],
  { look }: Writer,
  end?: readonly BareMessage[],
): Promise<readonly Draft[]> {
  const messages = drafts.filter((draft) => draft.type === "message");
  end ??= messages;
  if (drafts.length === 0 || !end.some(({ content }) => content.some(isApproval))) return drafts;
  const { open, decided } = await look(APPROVALS);
  const blocks: Fields[] = messages.flatMap(({ content }) => content);
  const answers = listOpen(open).flatMap(({ id, approval }): Draft | [] => {
    const given = blocks.find((block) =>
      responseIn(block) && asText(block.approvalId) === approval
    );
    return given ? { type: "answer", id, text: answerFor(responseIn(given)!) } : [];
  });
  const stillOpen = drafts.some(withdrawsApprovals) ? undefined : open;
  const questions = approvalsIn(end)
    .filter((one) => isPending(one) && !one.response && !decided[one.permission])
    .filter(({ permission }) => !isOpen(stillOpen, permission))
    .map(({ id, permission, tool, input }) => (
      { ...permissionEvent({ id: permission, tool, input }), approval: id }
    ));
  return [...drafts, ...answers, ...questions];
}

/** The path as the AI SDK has to see it to act on what was decided. */
export async function decidedPath(handle: Handle, path: readonly Node[]): Promise<readonly Node[]> {
  const approvals = approvalsIn(path);
  if (approvals.every((one) => one.response && !isPending(one))) return path;
  const { decided } = await handle.readJournal(APPROVALS);
  return withDecisions(path, approvals, decided);
}
