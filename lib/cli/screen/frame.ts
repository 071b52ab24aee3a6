/** Lays out a heading, the list, the selected session below or beside it, and the keys. */
import { visibleWidth } from "@earendil-works/pi-tui";
import { oneLine, plural } from "../../base/text.ts";
import type { MonitoredRow } from "../../mod.ts";
import { nearLimitText } from "../views/limits.ts";
import { turnLabel } from "../views/turns.ts";
import { bindingsOf, isOffered } from "./keys.ts";
import { type Group, groupOf, type List } from "./list.ts";
import { GROUP_LOOKS, listLines, taskOf, whereOf } from "./list_view.ts";
import type { Reader } from "./reader.ts";
import { type Binding, listOf, type Screen } from "./state.ts";
import { fitted, MAX_TEXT_WIDTH, paint, plain, spread, textWidthIn } from "./text.ts";

/** From this width on, the selected session is beside the list. */
const WIDE = 160;
const MAX_HINT_LINES = 2;
/** The groups that the heading counts, and its words for them. */
const COUNTED: [Group, string][] = [
  ["waiting", "waiting"],
  ["broken", "lost or failed"],
  ["your turn", "your turn"],
  ["running", "running"],
];

export function frame(screen: Screen, width: number, height: number): string[] {
  const footer = footerLines(screen, width);
  const room = Math.max(0, height - 2 - footer.length);
  return [heading(screen, width), "", ...padded(body(screen, width, room), room), ...footer]
    .slice(-height);
}

/** For the terminal's title, which is often all that shows of the screen. */
export function title({ rows }: Screen): string {
  const summary = counts(rows).map(([, text]) => text).join(" · ");
  return summary ? `${summary} – logbook` : "logbook";
}

function counts(rows: readonly MonitoredRow[]): [Group, string][] {
  const groups = Map.groupBy(rows, groupOf);
  return COUNTED
    .filter(([group]) => groups.has(group))
    .map(([group, words]) => [group, `${groups.get(group)!.length} ${words}`]);
}

function heading(screen: Screen, width: number): string {
  const summary = counts(screen.rows).map(([group, text]) => paint(GROUP_LOOKS[group].style, text));
  const { reader } = screen;
  if (reader) summary.push(oneLine(`${reader.session.source} ${reader.session.id}`));
  const left = ` ${paint("bold", "logbook")}  ${summary.join(paint("dim", " · "))}`;
  const note = reader ? readerNote(reader) : headingNote(screen);
  const limit = reader ? "" : oneLine(nearLimitText(screen.limits));
  const right = [paint("yellow", limit), paint("dim", note)].filter(Boolean);
  return spread(left, ` ${right.join(paint("dim", " · "))} `, width);
}

function readerNote({ conversation, turn }: Reader): string {
  const label = turnLabel(conversation.turns[turn], conversation);
  return conversation.active ? label : `abandoned branch · ${label}`;
}

function headingNote({ rows, isPartial, unreachable, search, past }: Screen): string {
  if (search) return `found in ${plural(search.results.items.length, "session")}`;
  if (isPartial || past?.isPartial) return "reading logs…";
  if (unreachable) return `no answer from ${unreachable.join(", ")}`;
  const exited = rows.filter((row) => groupOf(row) === "exited").length;
  return exited > 0 && !past ? `${exited} exited` : "";
}

function body(screen: Screen, width: number, height: number): readonly string[] {
  const list = listOf(screen);
  if (screen.view === "help") return helpLines(screen);
  if (screen.reader) return screen.reader.window(textWidthIn(width), height);
  if (!list.selected) return plain(emptyText(screen), width - 2, "dim").map((line) => ` ${line}`);
  if (screen.view === "read") return detailLines(screen, width, height);

  if (width < WIDE) {
    const top = scrolledList(list, width, Math.max(1, Math.floor(0.4 * height)));
    return [...top, "", ...detailLines(screen, width, height - top.length - 1)];
  }
  const left = Math.max(Math.floor(0.55 * width), width - MAX_TEXT_WIDTH - 3);
  const right = detailLines(screen, width - left - 1, height);
  return padded(scrolledList(list, left, height), height)
    .map((line, at) =>
      `${fitted(line, left)}${paint("dim", at > 0 ? "│" : "╭")}${right[at] ?? ""}`
    );
}

/** If not all items fit, the last line says how many are out of view. */
function scrolledList(list: List, width: number, height: number): string[] {
  if (list.items.length <= height || height < 2) return listLines(list, list.window(height), width);
  const shown = list.window(height - 1);
  const above = list.items.indexOf(shown[0]);
  const below = list.items.length - above - shown.length;
  const more = [above && `${above} above`, below && `${below} below`].filter(Boolean).join(", ");
  return [...listLines(list, shown, width), paint("dim", `   ${more}`)];
}

function emptyText({ search, isPartial }: Screen): string {
  if (search) return `No message has any of “${search.words}”.`;
  if (isPartial) return "";
  return "No agent is at work. One that starts shows here, from any tool that logbook knows. " +
    "Press x for past sessions.";
}

function detailLines(screen: Screen, width: number, height: number): string[] {
  const { detail } = screen;
  const { row, hit } = listOf(screen).selected!;
  const textWidth = textWidthIn(width);
  const { lines, position } = detail.window(textWidth, Math.max(1, height - 1));
  const about = row ? [whereOf(row), row.agent, taskOf(row)] : [hit.source, hit.title];
  const end = `${position && ` ${position} `}─`;
  const name = [
    paint("bold", detail.page?.title ?? "…"),
    detail.wasReplaced && detail.page?.need ? paint("yellow", "changed while you read") : "",
    paint("dim", oneLine(about.filter(Boolean).join(" · "))),
  ].filter(Boolean).join(paint("dim", " · "));
  const room = Math.max(0, width - end.length - 4);
  const label = visibleWidth(name) > room ? fitted(name, room) : name;
  const rule = "─".repeat(Math.max(0, room - visibleWidth(label)) + 1);
  return [
    `${paint("dim", "─")} ${label} ${paint("dim", rule + end)}`,
    ...lines.map((line) => ` ${line}`),
  ];
}

function footerLines(screen: Screen, width: number): string[] {
  const { prompt, notice } = screen;
  const above = notice ? plain(oneLine(notice.text), width - 2, notice.style).slice(0, 4) : [""];
  if (!prompt) return [...above, ...hints(screen, width - 2)].map((line) => ` ${line}`);
  const label = ` ${paint("yellow", oneLine(prompt.label))} `;
  const rest = prompt.input
    ? prompt.input.render(width - visibleWidth(label) - 1)[0]
    : `${hint("y", "yes")}  ${hint("n", "no")}`;
  return [...above.map((line) => ` ${line}`), label + rest];
}

function hint(key: string, word: string): string {
  return `${paint("bold", key)} ${paint("dim", word)}`;
}

function keyOf({ shown, keys }: Binding): string {
  return shown ?? keys[0];
}

/** The keys that would do something now, on as few lines as they fit. */
function hints(screen: Screen, width: number): string[] {
  if (screen.view === "help") return [hint("esc", "back")];
  const lines: string[] = [];
  for (const binding of bindingsOf(screen)) {
    if (!binding.hint || !isOffered(binding, screen)) continue;
    const next = hint(keyOf(binding), binding.hint);
    const fits = lines.length > 0 && visibleWidth(`${lines.at(-1)}  ${next}`) <= width;
    if (fits) lines[lines.length - 1] += `  ${next}`;
    else lines.push(next);
  }
  return lines.slice(0, MAX_HINT_LINES);
}

function helpLines(screen: Screen): string[] {
  return bindingsOf(screen)
    .filter(({ help }) => help)
    .map((binding) => ` ${paint("bold", keyOf(binding).padStart(8))}  ${binding.help}`);
}

function padded(lines: readonly string[], height: number): string[] {
  return Array.from({ length: height }, (_, at) => lines[at] ?? "");
}
