/** The keys that allow or deny a call, and that give an agent its next prompt. */
import { isBlank } from "../../base/text.ts";
import { answerFor } from "../../events/permissions.ts";
import { OWN } from "../../sources/logbook.ts";
import { ask, done, needOn, refuseIfReplaced, selectedSession, selectedTask } from "./actions.ts";
import type { Screen } from "./state.ts";

/** A key that is held down, or pressed twice, repeats sooner than this. */
const REPEAT_MS = 700;

let lastAllowed = -Infinity;

export async function allow(screen: Screen): Promise<void> {
  const { id, tool } = needOn(screen);
  refuseIfReplaced(screen);
  if (performance.now() - lastAllowed < REPEAT_MS) {
    lastAllowed = performance.now();
    throw new Error("That came too soon after the last key: read this call, then press a again");
  }
  if (screen.detail.hasUnreadEnd) {
    screen.view = "read";
    throw new Error("Not all of this call has been on screen: read to its end, then press a");
  }
  await (await selectedSession(screen)).answer("allow", { id: id!, refuseAgents: true });
  lastAllowed = performance.now();
  done(screen, `Allowed ${tool} once for ${selectedTask(screen)}`);
}

export function deny(screen: Screen): void {
  const { id, tool } = needOn(screen);
  ask(screen, `Deny ${tool}, because:`, async (reason) => {
    const answer = answerFor({ allowed: false, reason });
    await (await selectedSession(screen)).answer(answer, { id: id!, refuseAgents: true });
    done(screen, `Denied ${tool} for ${selectedTask(screen)}`);
  });
}

export function prompt(screen: Screen): void {
  ask(screen, `Prompt for ${selectedTask(screen)}:`, async (text) => {
    if (isBlank(text)) return;
    const session = await selectedSession(screen);
    const { note } = await session.send(text);
    const sent = `${session.source === OWN ? "Queued for" : "Sent to"} ${selectedTask(screen)}`;
    screen.notice = note
      ? { text: `${sent}. ${note}`, style: "yellow" }
      : { text: sent, style: "green" };
  });
}
