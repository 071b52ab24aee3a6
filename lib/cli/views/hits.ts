/** What `search` and `recall` print. */
import { oneLine } from "../../base/text.ts";
import type { RecallHit } from "../../history/recall/recall.ts";
import type { SearchHit } from "../../history/search/search.ts";
import type { Logbook } from "../../logbook.ts";
import { LOCAL } from "../../store/places.ts";
import { minute, ROLE_STYLES, withTilde } from "../format.ts";
import { type Line, type Span, stdout, styled } from "../output.ts";
import { fit, prepareToMeasure, widthOf } from "../table.ts";
import { openCommand, readCommand } from "./next_commands.ts";

type Hit = SearchHit | RecallHit;

/** The hits of one session, under its title, its place and the commands that open it. */
export async function hitLines(logbook: Logbook, hits: readonly SearchHit[]): Promise<Line[]> {
  if (stdout.isTerminal) {
    await prepareToMeasure([hits[0].title, ...hits.map(({ snippet }) => snippet)]);
  }
  const { columns } = stdout.size;
  const lines = hits.map((hit): Line => {
    const time = `  ${minute(hit.time)} `;
    const role = `${hit.role} `;
    const room = Math.max(20, columns - time.length - role.length);
    return [styled("dim", time), styled(ROLE_STYLES[hit.role], role), ...highlighted(hit, room)];
  });
  return [...await heading(logbook, hits[0], columns), ...lines];
}

/** Each session under the same heading, with the message that fits best. */
export async function recallLines(logbook: Logbook, hits: readonly RecallHit[]): Promise<Line[]> {
  if (stdout.isTerminal) {
    await prepareToMeasure(hits.flatMap(({ title, snippet }) => [title, snippet]));
  }
  const { columns } = stdout.size;
  const lines: Line[] = [];
  for (const hit of hits) {
    const time = `  ${minute(hit.time)} `;
    const snippet = highlighted(hit, Math.max(20, columns - time.length));
    if (lines.length > 0) lines.push("");
    lines.push(...await heading(logbook, hit, columns), [styled("dim", time), ...snippet]);
  }
  return lines;
}

async function heading(logbook: Logbook, hit: Hit, columns: number): Promise<Line[]> {
  const { origin, source, title, cwd, node } = hit;
  const [id] = (await logbook.shortIds([hit.session])).values();
  const label = `${source} ${id}`;
  const place = [origin === LOCAL ? "" : origin, cwd].filter(Boolean).map(withTilde).join(": ");
  const details = [
    place && `in ${oneLine(place)}`,
    readCommand({ origin, source, id }, node),
    openCommand(logbook, { origin, source, id }),
  ];
  const room = Math.max(20, columns - label.length - 2);
  return [
    [styled("bold", label), title && `  ${fit(oneLine(title), room)}`],
    ...details.filter(Boolean).map((text) => styled("dim", `  ${text}`)),
  ];
}

/** Where there is too little room, what comes before the match gets a third of what is left. */
function highlighted({ snippet, match: [start, end] }: Hit, room: number): Span[] {
  const match = fit(oneLine(snippet.slice(start, end)), room - 2);
  const after = oneLine(snippet.slice(end));
  const left = room - widthOf(match);
  const allowed = Math.max(1, Math.floor(left / 3), left - widthOf(after));
  let before = oneLine(snippet.slice(0, start));
  while (widthOf(before) > allowed) before = before.replace(/^…?./su, "…");
  return [before, styled("yellow", match), fit(after, left - widthOf(before))];
}
