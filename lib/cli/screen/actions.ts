/** What the keys do to sessions. Each takes its session and revision from the screen at the key. */
import { Input } from "@earendil-works/pi-tui";
import { join } from "@std/path";
import { removeFile, replaceFile } from "../../base/disk/write.ts";
import { causeOf } from "../../base/errors.ts";
import { MAX_PLAN_BYTES } from "../../base/limits.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { clip, isBlank } from "../../base/text.ts";
import { fileText } from "../input.ts";
import { edit } from "../shell.ts";
import type { Revision } from "./agents.ts";
import { List } from "./list.ts";
import { taskOf } from "./list_view.ts";
import { listOf, type Screen } from "./state.ts";

function selectedName(screen: Screen): string {
  return listOf(screen).selected!.name;
}

function selectedTask(screen: Screen): string {
  const { row, hits } = listOf(screen).selected!;
  return `“${clip(row ? taskOf(row) : hits[0].title, 32)}”`;
}

/** A copy from another machine takes no reply, and it is better to say so before one is typed. */
function refuseCopy(screen: Screen): void {
  const origin = listOf(screen).selected!.row?.reply_on;
  if (origin) throw new Error(`Only a copy of this session is here: reply on ${origin}`);
}

function revisionOn(screen: Screen): Revision {
  refuseCopy(screen);
  return { name: selectedName(screen), revision: screen.detail.page!.need!.revision! };
}

function ask(screen: Screen, label: string, submit: (text: string) => Promise<void>): void {
  const input = new Input({ prompt: "" });
  input.focused = true;
  input.setValue(screen.unsent ?? "");
  screen.unsent = undefined;
  screen.prompt = { label, input, submit };
}

/** Reports that a verdict or an answer was given, and goes back to the list. */
function done(screen: Screen, text: string): void {
  screen.notice = { text, style: "green" };
  screen.view = "list";
  screen.detail.markHandled();
  screen.detail.kind = "usual";
}

/** One key must not decide on a text that replaced the one the person was reading. */
function refuseIfReplaced({ detail }: Screen): void {
  if (!detail.wasReplaced) return;
  throw new Error("This took the place of what you were reading: press enter to read it first");
}

export async function approve(screen: Screen): Promise<void> {
  refuseIfReplaced(screen);
  const plan = revisionOn(screen);
  await screen.agents.decide("approve", plan);
  done(screen, `Approved revision ${plan.revision} of ${selectedTask(screen)}`);
}

export function decideWithComment(screen: Screen, verdict: "approve" | "reject"): void {
  const plan = revisionOn(screen);
  const [verb, past] = verdict === "approve" ? ["Approve", "Approved"] : ["Reject", "Rejected"];
  ask(screen, `${verb} revision ${plan.revision}:`, async (comment) => {
    await screen.agents.decide(verdict, plan, comment.trim());
    done(screen, `${past} revision ${plan.revision} of ${selectedTask(screen)}`);
  });
}

/** The editor gets a copy, so that the plan under review stays as it is until the verdict. */
export async function decideInEditor(
  screen: Screen,
  verdict: "approveEdited" | "rejectAnnotated",
): Promise<void> {
  const plan = revisionOn(screen);
  const original = await screen.agents.planText(plan);
  const folder = os.variable("TMPDIR") || os.variable("TEMP") || "/tmp";
  const path = join(folder, `logbook-plan-${crypto.randomUUID().slice(0, 8)}.md`);
  await replaceFile(fs.disk, path, original);
  try {
    await screen.display.lend(() => edit(path));
    const content = await fileText(path, MAX_PLAN_BYTES);
    // Leaving the editor without a change is how a person backs out.
    if (content.trimEnd() === original.replaceAll("\r\n", "\n").trimEnd()) {
      screen.notice = { text: "The plan was not changed, so no verdict was given", style: "dim" };
    } else {
      await screen.agents.decideEdited(verdict, plan, content);
      const what = verdict === "approveEdited" ? "Approved your edit of" : "Sent your comments on";
      done(screen, `${what} revision ${plan.revision}`);
    }
  } catch (error) {
    throw new Error(`${causeOf(error)}. Your text is in ${path}`);
  }
  removeFile(fs.disk, path);
}

export function answer(screen: Screen): void {
  refuseCopy(screen);
  const name = selectedName(screen);
  const question = screen.detail.page!.need!;
  ask(screen, "Answer:", async (text) => {
    await screen.agents.answer(name, question, text);
    done(screen, `Answered ${selectedTask(screen)}`);
  });
}

export async function choose(screen: Screen, digit: string): Promise<void> {
  const question = screen.detail.page!.need!;
  const choice = question.choices![Number(digit) - 1];
  if (choice === undefined) return;
  refuseIfReplaced(screen);
  await screen.agents.answer(selectedName(screen), question, choice);
  done(screen, `Answered: ${choice}`);
}

export async function open(screen: Screen): Promise<void> {
  const { agents, display } = screen;
  const name = selectedName(screen);
  const go = (): Promise<number> => agents.open(name);
  const needsTerminal = await agents.opensHere(name);
  const code = needsTerminal ? await display.lend(go) : await go();
  display.invalidate();
  if (code !== 0) throw new Error(`The command that opens the session exited with code ${code}`);
}

export function stop(screen: Screen): void {
  const name = selectedName(screen);
  screen.prompt = {
    label: `Stop ${selectedTask(screen)}?`,
    async confirm() {
      const pid = await screen.agents.stop(name);
      screen.notice = { text: `Told process ${pid} to stop`, style: "green" };
    },
  };
}

export function search(screen: Screen): void {
  screen.unsent = undefined;
  ask(screen, "Search all history:", async (words) => {
    if (isBlank(words)) return;
    screen.notice = { text: "Searching…", style: "dim" };
    screen.redraw();
    const found = await screen.agents.search(words);
    const results = new List();
    results.show([...found].map(([name, hits]) => ({ name, hits })));
    screen.search = { words, results };
    screen.view = "list";
    screen.notice = undefined;
    screen.detail.turnTo("usual");
  });
}
