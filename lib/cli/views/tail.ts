/** What `tail` prints. */
import { oneLine } from "../../base/text.ts";
import type { LineKind } from "../../events/types.ts";
import type { Logbook } from "../../logbook.ts";
import { formatTailLine, type TailLine } from "../../progress/tail.ts";
import { clock } from "../format.ts";
import { type Line, stdout, type Style, styled } from "../output.ts";
import { fit, prepareToMeasure, widthOf } from "../table.ts";

const KIND_STYLES: Record<LineKind, Style> = {
  turn: "green",
  tool: "blue",
  gate: "yellow",
  merge: "magenta",
  error: "red",
};

/** Renders batches of lines. A terminal gets columns and dates, and a pipe gets plain fields. */
export class TailView {
  /** The sessions seen of each agent. An agent with several is named with each one's id. */
  readonly #sessionsOf = new Map<string, Set<string>>();
  #day = clock(new Date().toISOString()).slice(0, 10);
  #nameWidth = 0;

  constructor(private readonly logbook: Logbook) {}

  async render(lines: readonly TailLine[]): Promise<Line[]> {
    for (const { agent, session } of lines) {
      this.#sessionsOf.set(agent, (this.#sessionsOf.get(agent) ?? new Set()).add(session));
    }
    const isShared = (agent: string): boolean => this.#sessionsOf.get(agent)!.size > 1;
    const ids = await this.logbook.shortIds(lines.map(({ session }) => session));
    const names = lines.map(({ agent, session }) =>
      oneLine(isShared(agent) ? `${agent}/${ids.get(session)}` : agent)
    );
    if (!stdout.isTerminal) {
      return lines.map((line, at) => formatTailLine({ ...line, agent: names[at] }));
    }

    await prepareToMeasure([...names, ...lines.map(({ text }) => text)]);
    this.#nameWidth = names.reduce((most, name) => Math.max(most, widthOf(name)), this.#nameWidth);
    const room = stdout.size.columns - this.#nameWidth - "00:00:00  merge ".length;
    const rendered: Line[] = [];
    for (const [at, { time, kind, text }] of lines.entries()) {
      const [day = this.#day, hour = "00:00:00"] = time ? clock(time).split(" ") : [];
      if (day !== this.#day) rendered.push(styled("dim", `── ${day}`));
      this.#day = day;
      rendered.push([
        styled("dim", `${hour} `),
        styled("bold", names[at]),
        " ".repeat(this.#nameWidth - widthOf(names[at]) + 1),
        styled(KIND_STYLES[kind], kind.padEnd(6)),
        fit(oneLine(text), Math.max(room, 20)),
      ]);
    }
    return rendered;
  }
}
