/** The keys of the reader, which take the place of the list's while it is open. */
import { quote } from "../../base/text.ts";
import * as act from "./actions.ts";
import type { Reader } from "./reader.ts";
import type { Binding, Screen } from "./state.ts";

function onReader(work: (reader: Reader) => void): Binding["run"] {
  return ({ reader }) => work(reader!);
}

const isSeeking = ({ reader }: Screen): boolean => reader!.isSeeking;

export const READER_BINDINGS: readonly Binding[] = [
  {
    keys: ["enter"],
    hint: "unfold",
    help: "Open or close the call at the cursor, or open the next one on the screen",
    run: onReader((reader) => reader.toggle()),
  },
  {
    keys: ["tab"],
    hint: "call",
    help: "Go to the next call, or with shift to the one before",
    run: onReader((reader) => reader.moveToCall(1)),
  },
  { keys: ["shift+tab"], run: onReader((reader) => reader.moveToCall(-1)) },
  {
    keys: ["]", "right"],
    shown: "[ ]",
    hint: "turn",
    help: "Go to the turn before or the next one",
    run: onReader((reader) => reader.moveToTurn(1)),
  },
  { keys: ["[", "left"], run: onReader((reader) => reader.moveToTurn(-1)) },
  { keys: ["/"], hint: "find", help: "Find a text, in calls and their results too", run: askText },
  {
    keys: ["n"],
    shown: "n N",
    hint: "match",
    help: "Go to the next match or the one before",
    when: isSeeking,
    run: ({ reader }) => void reader!.find(1),
  },
  { keys: ["N"], when: isSeeking, run: ({ reader }) => void reader!.find(-1) },
  {
    keys: ["o"],
    hint: "open",
    help: "Go to the agent's pane, or resume the session",
    run: act.open,
  },
  {
    keys: ["down", "j"],
    shown: "↑ ↓ j k",
    help: "Move by a line",
    run: onReader((reader) => reader.move(1)),
  },
  { keys: ["up", "k"], run: onReader((reader) => reader.move(-1)) },
  {
    keys: ["space", "pageDown"],
    shown: "space b",
    help: "Move by a page",
    run: onReader((reader) => reader.movePages(1)),
  },
  { keys: ["b", "pageUp"], run: onReader((reader) => reader.movePages(-1)) },
  {
    keys: ["g", "home"],
    shown: "g G",
    help: "Go to the start or the end",
    run: onReader((reader) => reader.move(-Infinity)),
  },
  { keys: ["G", "end"], run: onReader((reader) => reader.move(Infinity)) },
  { keys: ["ctrl+l"], run: ({ display }) => display.invalidate() },
  { keys: ["?"], hint: "keys", run: act.showHelp },
  { keys: ["q", "escape"], hint: "close", help: "Close the reader", run: close },
];

function askText(screen: Screen): void {
  screen.unsent = undefined;
  act.ask(screen, "Find:", (text) => {
    const reader = screen.reader!;
    reader.seek(text);
    if (!reader.isSeeking || reader.find(1)) return;
    reader.seek("");
    screen.notice = { text: `${quote(text)} is not in this conversation`, style: "yellow" };
  });
}

function close(screen: Screen): void {
  if (screen.isReaderOnly) screen.quit();
  else screen.reader = undefined;
}
