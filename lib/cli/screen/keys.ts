/** The table of the list's keys. It drives what a key does, the line at the bottom, and the help. */
import { parseKey } from "@earendil-works/pi-tui";
import { oneLine } from "../../base/text.ts";
import * as act from "./actions.ts";
import type { PageKind } from "./detail.ts";
import { togglePast } from "./past.ts";
import { READER_BINDINGS } from "./reader_keys.ts";
import * as reply from "./replies.ts";
import { type Binding, listOf, type Screen } from "./state.ts";

const selected = (screen: Screen) => listOf(screen).selected;
const hasPlan = ({ detail }: Screen): boolean => detail.page?.need?.kind === "plan";
const hasPermission = ({ detail }: Screen): boolean => !!detail.page?.need?.tool;
const hasQuestion = ({ detail }: Screen): boolean => detail.page?.need?.kind === "question";

const LIST_BINDINGS: readonly Binding[] = [
  { keys: ["a"], hint: "allow", when: hasPermission, run: reply.allow },
  { keys: ["r"], hint: "deny", when: hasPermission, run: reply.deny },
  {
    keys: ["a"],
    hint: "approve",
    help: "Approve the plan, or allow the call once",
    when: hasPlan,
    run: (screen) => act.approve(screen),
  },
  {
    keys: ["A"],
    help: "Approve it with a comment",
    when: hasPlan,
    run: (screen) => act.decideWithComment(screen, "approve"),
  },
  {
    keys: ["E"],
    help: "Approve it, and let Claude Code edit without asking",
    when: hasPlan,
    run: (screen) => act.approve(screen, { acceptEdits: true }),
  },
  {
    keys: ["r"],
    hint: "reject",
    help: "Reject it with a line, deny the call, or reply to a question",
    when: hasPlan,
    run: (screen) => act.decideWithComment(screen, "reject"),
  },
  {
    keys: ["R"],
    hint: "comment",
    help: "Reject it with comments in place, in $EDITOR",
    when: hasPlan,
    run: (screen) => act.decideInEditor(screen, "rejectAnnotated"),
  },
  {
    keys: ["e"],
    hint: "edit",
    help: "Edit it in $EDITOR, and approve that",
    when: hasPlan,
    run: (screen) => act.decideInEditor(screen, "approveEdited"),
  },
  {
    keys: ["d"],
    hint: "diff",
    help: "Show what changed since your last verdict",
    when: hasPlan,
    run: (screen) => toggle(screen, "diff"),
  },
  {
    keys: [..."123456789"],
    shown: "1-9",
    hint: "choose",
    help: "Pick one of a question's choices",
    when: (screen) => hasQuestion(screen) && screen.detail.page?.need?.choices?.length,
    run: act.choose,
  },
  { keys: ["r"], hint: "reply", when: hasQuestion, run: act.answer },
  {
    keys: ["p"],
    hint: "prompt",
    help: "Give the agent its next prompt",
    when: (screen) => selected(screen)?.row,
    run: reply.prompt,
  },
  {
    keys: ["enter"],
    hint: "read",
    help: "Read the conversation; if it waits or runs, first enlarge this page",
    when: selected,
    run: read,
  },
  {
    keys: ["escape"],
    shown: "esc",
    hint: "back",
    when: ({ view, search }) => view !== "list" || search,
    run: back,
  },
  {
    keys: ["o"],
    hint: "open",
    help: "Go to the agent's pane, or resume the session",
    when: selected,
    run: act.open,
  },
  {
    keys: ["s"],
    hint: "stop",
    help: "Stop the agent, after asking",
    when: (screen) => selected(screen)?.row?.alive,
    run: act.stop,
  },
  {
    keys: ["tab"],
    hint: "next",
    help: "Go to the next session that waits",
    when: othersWait,
    run: ({ sessions }) => sessions.moveToNext(({ row }) => !!row?.needs),
  },
  {
    keys: ["t"],
    hint: "turns",
    help: "Show the latest turns instead",
    when: (screen) =>
      selected(screen)?.hit || selected(screen)?.row?.needs || screen.detail.kind === "turns",
    run: (screen) => toggle(screen, "turns"),
  },
  {
    keys: ["c"],
    hint: "changes",
    help: "Show what has changed since the branch began",
    when: selected,
    run(screen) {
      toggle(screen, "changes");
      screen.view = screen.detail.kind === "changes" ? "read" : "list";
    },
  },
  { keys: ["/"], hint: "search", help: "Search all history", run: act.search },
  {
    keys: ["x"],
    hint: "past",
    help: "Show or hide the sessions that have exited, however long ago",
    when: ({ search, view }) => !search && view === "list",
    run: togglePast,
  },
  {
    keys: ["down", "j"],
    shown: "↑ ↓ j k",
    help: "Move, or scroll while reading",
    run: (screen) => move(screen, 1),
  },
  { keys: ["up", "k"], run: (screen) => move(screen, -1) },
  {
    keys: ["space", "pageDown"],
    shown: "space b",
    help: "Scroll by a page",
    run: ({ detail }) => detail.scrollPages(1),
  },
  { keys: ["b", "pageUp"], run: ({ detail }) => detail.scrollPages(-1) },
  {
    keys: ["g", "home"],
    shown: "g G",
    help: "Go to the start or the end",
    run: (screen) => move(screen, -Infinity),
  },
  { keys: ["G", "end"], run: (screen) => move(screen, Infinity) },
  { keys: ["ctrl+l"], run: ({ display }) => display.invalidate() },
  { keys: ["?"], hint: "keys", run: act.showHelp },
  {
    keys: ["q"],
    hint: "quit",
    help: "Quit; while reading, go back",
    run: (screen) => screen.view === "list" ? screen.quit() : back(screen),
  },
];

export function bindingsOf({ reader }: Screen): readonly Binding[] {
  return reader ? READER_BINDINGS : LIST_BINDINGS;
}

export function isOffered({ when }: Binding, screen: Screen): boolean {
  return !when || !!when(screen);
}

export async function press(screen: Screen, data: string): Promise<void> {
  const key = /^[!-~]$/.test(data) ? data : parseKey(data) ?? "";
  screen.notice = undefined;
  if (key === "ctrl+c" && !screen.prompt) return screen.quit();
  if (screen.prompt) return await pressInPrompt(screen, key, data);
  if (screen.view === "help") return back(screen);
  // This key waits for the page. If it were dropped, the reply typed after it would act as keys.
  if (key === "r" && !screen.reader && !screen.detail.page) await screen.detail.loaded;
  const binding = bindingsOf(screen).find((one) =>
    one.keys.includes(key) && isOffered(one, screen)
  );
  await binding?.run(screen, key);
}

/** Outside a prompt a paste is dropped, or its letters would be taken for keys. */
export function paste({ prompt }: Screen, text: string): void {
  prompt?.input?.handleInput(`\x1b[200~${oneLine(text)}\x1b[201~`);
}

async function pressInPrompt(screen: Screen, key: string, data: string): Promise<void> {
  const prompt = screen.prompt!;
  if (prompt.input && !["enter", "escape", "ctrl+c"].includes(key)) {
    return prompt.input.handleInput(data);
  }
  screen.prompt = undefined;
  if (!prompt.input) {
    if (key === "y") await prompt.confirm();
    return;
  }
  if (key !== "enter") return;
  screen.unsent = prompt.input.getValue();
  await prompt.submit(screen.unsent);
  screen.unsent = undefined;
}

function move(screen: Screen, steps: number): void {
  if (screen.view === "read") screen.detail.scroll(steps);
  else listOf(screen).move(steps);
}

/** The page of a session that waits or runs is kept up to date, which the reader is not. */
async function read(screen: Screen): Promise<void> {
  const { row } = selected(screen)!;
  const isLive = row?.needs || (row?.phase === "running" && !row.stale);
  const showsPage = screen.view === "list" ? isLive : screen.detail.wasReplaced;
  if (!showsPage) return await act.readConversation(screen);
  screen.view = "read";
  screen.detail.wasReplaced = false;
}

function toggle({ detail }: Screen, kind: PageKind): void {
  detail.switchTo(detail.kind === kind ? "usual" : kind);
  detail.wasReplaced = false;
}

function back(screen: Screen): void {
  if (screen.view === "list") screen.search = undefined;
  if (screen.detail.kind === "changes") screen.detail.switchTo("usual");
  screen.view = "list";
}

function othersWait(screen: Screen): boolean {
  const { items, selected } = listOf(screen);
  return items.some((item) => item !== selected && item.row?.needs);
}
