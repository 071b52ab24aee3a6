/** What the keys do to sessions. Each takes its session and revision from the screen at the key. */
import { Input } from "@earendil-works/pi-tui";
import { join } from "@std/path";
import { removeFile, replaceFile } from "../../base/disk/write.ts";
import { causeOf } from "../../base/errors.ts";
import { MAX_PLAN_BYTES } from "../../base/limits.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { clip, isBlank } from "../../base/text.ts";
import type { Need, ReachedSession } from "../../mod.ts";
import { formatName } from "../../store/names.ts";
import { fileText } from "../input.ts";
import { stdout } from "../output.ts";
import { edit } from "../shell.ts";
import { List } from "./list.ts";
import { taskOf } from "./list_view.ts";
import { Reader } from "./reader.ts";
import { listOf, type Screen } from "./state.ts";
import { textWidthIn } from "./text.ts";

const MAX_HITS = 50;

/** The selection stays as it is while a key's work goes on, and while a prompt is open. */
export function selectedSession(screen: Screen): Promise<ReachedSession> {
  if (screen.reader) return Promise.resolve(screen.reader.session);
  return screen.reach(listOf(screen).selected!.name);
}

export function selectedTask(screen: Screen): string {
  const { row, hit } = listOf(screen).selected!;
  return `“${clip(row ? taskOf(row) : hit.title, 32)}”`;
}

/** The plan or question on screen. A copy takes no reply, which is best said before one is typed. */
export function needOn(screen: Screen): Need {
  const origin = listOf(screen).selected!.row?.reply_on;
  if (origin) throw new Error(`Only a copy of this session is here: reply on ${origin}`);
  return screen.detail.page!.need!;
}

export function ask(
  screen: Screen,
  label: string,
  submit: (text: string) => void | Promise<void>,
): void {
  const input = new Input({ prompt: "" });
  input.focused = true;
  input.setValue(screen.unsent ?? "");
  screen.unsent = undefined;
  screen.prompt = { label, input, submit };
}

/** Reports that a verdict or an answer was given, and goes back to the list. */
export function done(screen: Screen, text: string): void {
  screen.notice = { text, style: "green" };
  screen.view = "list";
  screen.detail.markHandled();
  screen.detail.kind = "usual";
}

/** One key must not decide on a text that replaced the one the person was reading. */
export function refuseIfReplaced({ detail }: Screen): void {
  if (!detail.wasReplaced) return;
  throw new Error("This took the place of what you were reading: press enter to read it first");
}

export async function approve(screen: Screen, { acceptEdits = false } = {}): Promise<void> {
  refuseIfReplaced(screen);
  const revision = needOn(screen).revision!;
  await (await selectedSession(screen)).plan.approve({ revision, acceptEdits });
  const edits = acceptEdits ? ", and its edits" : "";
  done(screen, `Approved revision ${revision} of ${selectedTask(screen)}${edits}`);
}

export function decideWithComment(screen: Screen, verdict: "approve" | "reject"): void {
  const revision = needOn(screen).revision!;
  const [verb, past] = verdict === "approve" ? ["Approve", "Approved"] : ["Reject", "Rejected"];
  ask(screen, `${verb} revision ${revision}:`, async (comment) => {
    await (await selectedSession(screen)).plan[verdict]({ revision, comment: comment.trim() });
    done(screen, `${past} revision ${revision} of ${selectedTask(screen)}`);
  });
}

/** The editor gets a copy, so that the plan under review stays as it is until the verdict. */
export async function decideInEditor(
  screen: Screen,
  verdict: "approveEdited" | "rejectAnnotated",
): Promise<void> {
  const revision = needOn(screen).revision!;
  const { plan } = await selectedSession(screen);
  const { content: original } = await plan.read(revision);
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
      await plan[verdict](content, revision);
      const what = verdict === "approveEdited" ? "Approved your edit of" : "Sent your comments on";
      done(screen, `${what} revision ${revision}`);
    }
  } catch (error) {
    throw new Error(`${causeOf(error)}. Your text is in ${path}`);
  }
  removeFile(fs.disk, path);
}

export function answer(screen: Screen): void {
  const id = needOn(screen).id!;
  ask(screen, "Answer:", async (text) => {
    await (await selectedSession(screen)).answer(text, { id });
    done(screen, `Answered ${selectedTask(screen)}`);
  });
}

export async function choose(screen: Screen, digit: string): Promise<void> {
  const question = screen.detail.page!.need!;
  const choice = question.choices![Number(digit) - 1];
  if (choice === undefined) return;
  refuseIfReplaced(screen);
  await (await selectedSession(screen)).answer(choice, { id: question.id! });
  done(screen, `Answered: ${choice}`);
}

export async function open(screen: Screen): Promise<void> {
  const { display } = screen;
  const session = await selectedSession(screen);
  // Within tmux the screen keeps its terminal, unless the agent is on another server.
  const { command } = await session.howToOpen();
  const staysHere = !!os.variable("TMUX") && !command.includes("attach-session");
  const code =
    await (staysHere ? session.open({ window: true }) : display.lend(() => session.open()));
  display.invalidate();
  if (code !== 0) throw new Error(`The command that opens the session exited with code ${code}`);
}

export function stop(screen: Screen): void {
  screen.prompt = {
    label: `Stop ${selectedTask(screen)}?`,
    async confirm() {
      const pid = await (await selectedSession(screen)).stop();
      screen.notice = { text: `Told process ${pid} to stop`, style: "green" };
    },
  };
}

export function showHelp(screen: Screen): void {
  screen.view = "help";
}

/** Opens the reader at the session's hit, or else at its end. */
export async function readConversation(screen: Screen): Promise<void> {
  const hit = listOf(screen).selected!.hit;
  screen.notice = { text: "Reading…", style: "dim" };
  screen.redraw();
  const session = await selectedSession(screen);
  const conversation = await session.read({ at: hit?.node ?? undefined });
  if (conversation.turns.length === 0) throw new Error("Nothing has been said yet");
  const width = textWidthIn(stdout.size.columns);
  screen.reader = new Reader(session, conversation, width, hit?.snippet.slice(...hit.match));
  if (!conversation.at) screen.reader.move(Infinity);
  screen.notice = undefined;
}

export function search(screen: Screen): void {
  screen.unsent = undefined;
  ask(screen, "Search all history:", async (words) => {
    if (isBlank(words)) return;
    screen.notice = { text: "Searching…", style: "dim" };
    screen.redraw();
    const hits = await screen.logbook.recall(words, { ...screen.where, limit: MAX_HITS });
    const results = new List();
    results.show(hits.map((hit) => ({ name: formatName({ ...hit, id: hit.session }), hit })));
    screen.search = { words, results };
    screen.view = "list";
    screen.notice = undefined;
    screen.detail.switchTo("usual");
  });
}
