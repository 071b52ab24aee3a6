/** The way into a long page: a chart of its turns, and a list of its prompts. Both are links. */
import { withCommas } from "../base/text.ts";
import type { OutlineTurn } from "./outline.ts";

type Escape = (text: string) => string;

/** A longer list is folded, so that the conversation still begins on the first screen. */
const MAX_UNFOLDED = 12;

/** Turns that a fork has copied come first, and have no number. */
export function anchorOf({ number }: OutlineTurn, index: number): string {
  return number > 0 ? `turn-${number}` : `copied-${index + 1}`;
}

export function htmlOfOutline(turns: readonly OutlineTurn[], escape: Escape): string {
  if (turns.length < 2) return "";
  const items = turns.map((turn, index) => {
    const cost = turn.cost > 0 ? `<small>${dollarsOf(turn)}</small>` : "";
    const link = `<a href="#${anchorOf(turn, index)}" dir="auto">${escape(turn.preview)}</a>`;
    const mark = turn.number > 0 ? `value="${turn.number}"` : 'style="list-style:disc"';
    return `<li ${mark}>${link}${cost}</li>`;
  });
  const tokensOf = ({ context }: OutlineTurn): string => `${withCommas(context)} tokens`;
  return `<nav aria-label="Outline">
${chartOf("Context", turns, ({ context }) => context, tokensOf)}
${chartOf("Cost", turns, ({ cost }) => cost, dollarsOf)}
<details${turns.length > MAX_UNFOLDED ? "" : " open"}><summary>${turns.length} turns</summary>
<ol>${items.join("\n")}</ol></details>
</nav>
`;
}

function chartOf(
  name: string,
  turns: readonly OutlineTurn[],
  sizeOf: (turn: OutlineTurn) => number,
  describe: (turn: OutlineTurn) => string,
): string {
  const largest = turns.reduce((a, b) => sizeOf(b) > sizeOf(a) ? b : a);
  if (sizeOf(largest) === 0) return "";
  const bars = turns.map((turn, index) => {
    const height = (100 * sizeOf(turn) / sizeOf(largest)).toFixed(1);
    const title = turn.number > 0 ? `Turn ${turn.number}: ${describe(turn)}` : "Copied turn";
    const anchor = anchorOf(turn, index);
    return `<a href="#${anchor}" title="${title}" tabindex="-1" style="--size:${height}%"></a>`;
  });
  const caption = `<figcaption>${name} by turn, up to ${describe(largest)}</figcaption>`;
  return `<figure>${caption}<div class="bars">${bars.join("")}</div></figure>`;
}

function dollarsOf({ cost, isEstimated }: OutlineTurn): string {
  return `${isEstimated ? "~" : ""}$${cost.toFixed(cost < 0.01 ? 4 : 2)}`;
}
