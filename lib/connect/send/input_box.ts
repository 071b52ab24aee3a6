/** Finds an agent's input box on its screen, and tells what that holds. */
import type { InputBox } from "../../sources/program.ts";

export interface Screen {
  /** Its rows, with the sequences that set their styles. */
  rows: string[];
  cursor: { x: number; y: number };
}

/** What the box shows, less its mark. */
export interface BoxContent {
  text: string;
  rows: number;
  isEmpty: boolean;
}

interface Style {
  isDim: boolean;
  colour: string;
}

/** A row's text, with the style of each of its code units. */
interface StyledRow {
  text: string;
  styles: Style[];
}

const RULE = /^ ?[─▄▀]{3}/;
/** The rows above the box that tell what the agent is doing. */
const STATUS_ROWS = 3;
/** A box with this many rows may have scrolled. */
const SCROLLING_ROWS = 5;
// deno-lint-ignore no-control-regex
const SEQUENCE = /\x1b\[([\d;:]*)m|\x1b\][^\x1b]*\x1b\\/;
const STYLE_CODE = /[345]8;(?:5;\d+|2;\d+;\d+;\d+)|[\d:]+/g;

/** Gives nothing unless the cursor is in the box, and the box would take the session's prompt. */
export function readBox(box: InputBox, { rows, cursor }: Screen): BoxContent | undefined {
  const styled = styledRows(rows);
  const texts = styled.map(({ text }) => text);
  const top = texts.findLastIndex((text, at) => at < cursor.y && RULE.test(text));
  const bottom = texts.findIndex((text, at) => at >= cursor.y && RULE.test(text));
  const mark = top >= 0 && bottom > cursor.y && box.mark.exec(`${texts[top + 1]} `)?.[0];
  const around = texts.slice(Math.max(0, top - STATUS_ROWS)).join("\n");
  if (!mark || box.otherUse.test(around)) return undefined;

  const inside = texts.slice(top + 1, bottom);
  const text = inside.join("\n").slice(mark.length).replaceAll("\u200b", "").trim();
  const isAtStart = cursor.y === top + 1 && cursor.x === mark.length;
  const holdsNothing = text === "" ? inside.length === 1 : box.placeholder?.test(text) ||
    isHint(box, styled.slice(top + 1, bottom), styled.slice(bottom), mark);
  return { text, rows: inside.length, isEmpty: isAtStart && holdsNothing };
}

/** Whether the box holds this paste and nothing else. */
export function holdsOnly(box: InputBox, { text, rows }: BoxContent, paste: string): boolean {
  if (box.pasted.test(text)) return true;
  const [shown, wanted] = [text, paste].map(comparable);
  return text !== "" && (rows < SCROLLING_ROWS ? wanted === shown : wanted.endsWith(shown));
}

/** Wrapping changes the spaces, and terminals differ in what they keep of an emoji. */
function comparable(text: string): string {
  return text.normalize().replace(/[^!-~\p{L}\p{N}]/gu, "");
}

/** A suggestion can be any words, so only its style tells it from a line that a person began. */
function isHint(box: InputBox, inside: StyledRow[], below: StyledRow[], mark: string): boolean {
  const colours = below.flatMap(({ text, styles }) => {
    const sample = box.colouredAsHint?.exec(text);
    return (sample && styles[sample.index].colour) || [];
  });
  // The first character is drawn as the cursor.
  const shown = inside.flatMap(({ text, styles }, row) =>
    styles.filter((_, at) => (row > 0 || at > mark.length) && /\S/.test(text[at]))
  );
  return shown.length > 0 && shown.every(({ isDim, colour }) => isDim || colours.includes(colour));
}

/** tmux carries a style on from one row to the next. */
function styledRows(rows: readonly string[]): StyledRow[] {
  let style: Style = { isDim: false, colour: "" };
  return rows.map((row) => {
    const styled: StyledRow = { text: "", styles: [] };
    for (const [at, part = ""] of row.split(SEQUENCE).entries()) {
      if (at % 2 === 1) style = (part.match(STYLE_CODE) ?? []).reduce(restyled, style);
      else {
        styled.text += part;
        styled.styles.push(...Array<Style>(part.length).fill(style));
      }
    }
    return styled;
  });
}

function restyled(style: Style, code: string): Style {
  if (code === "0") return { isDim: false, colour: "" };
  if (code === "2" || code === "22") return { ...style, isDim: code === "2" };
  return /^[39]\d\b/.test(code) ? { ...style, colour: code === "39" ? "" : code } : style;
}
