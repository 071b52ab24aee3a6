/** Styled text for the screen. Whatever an agent wrote is cleaned by one of these functions. */
import {
  Markdown,
  type MarkdownTheme,
  setCapabilities,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { os } from "../../base/platform/mod.ts";
import { clip, oneLine, sanitize } from "../../base/text.ts";
import { type Style, STYLES } from "../output.ts";

const HAS_COLOR = !os.variable("NO_COLOR");
export const MAX_TEXT_WIDTH = 100;
/** Past this, Markdown is too slow to lay out between two keys, and shows as it was written. */
const MAX_MARKDOWN = 100_000;

// A link shows its address, so that its words cannot hide where it leads.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

/** Styles text that is clean already. Under `NO_COLOR`, only bold and dim remain. */
export function paint(style: Style | undefined, text: string): string {
  if (!style || !text) return text;
  if (style === "bold" || style === "dim") return `\x1b[${STYLES[style]}m${text}\x1b[22m`;
  return HAS_COLOR ? `\x1b[${STYLES[style]}m${text}\x1b[39m` : text;
}

/** How wide running text is in a pane of this width. */
export function textWidthIn(width: number): number {
  return Math.max(1, Math.min(width - 2, MAX_TEXT_WIDTH));
}

/** Styled text, cut or padded to a width. */
export function fitted(text: string, width: number): string {
  return truncateToWidth(text, Math.max(0, width), "…", true);
}

/** Any text as one line of exactly this width. */
export function cell(text: string, width: number, style?: Style): string {
  return paint(style, sanitize(fitted(oneLine(clip(text, 4 * width + 1)), width)));
}

/** Styled text at both ends of a line. The left end is cut if both do not fit. */
export function spread(left: string, right: string, width: number): string {
  return fitted(left, width - visibleWidth(right)) + right;
}

/** Any text, wrapped. */
export function plain(text: string, width: number, style?: Style): string[] {
  return wrapTextWithAnsi(sanitize(text).replaceAll("\t", "   "), Math.max(2, width))
    .map((line) => paint(style, line));
}

const painter = (style: Style) => (text: string): string => paint(style, text);
const THEME: MarkdownTheme = {
  heading: painter("bold"),
  link: (text) => text,
  linkUrl: painter("dim"),
  code: painter("cyan"),
  codeBlock: painter("cyan"),
  codeBlockBorder: painter("dim"),
  quote: (text) => text,
  quoteBorder: painter("dim"),
  hr: painter("dim"),
  listBullet: painter("dim"),
  bold: painter("bold"),
  italic: (text) => `\x1b[3m${text}\x1b[23m`,
  strikethrough: (text) => `\x1b[9m${text}\x1b[29m`,
  underline: (text) => text,
};

/** Any text, rendered as Markdown. */
export function markdown(text: string, width: number): readonly string[] {
  if (text.length > MAX_MARKDOWN) return plain(text, width);
  // A character reference could bring a control code back after the cleaning.
  const clean = sanitize(text).replace(/&#(x[\da-f]+|\d+);/gi, (reference, digits) => {
    // With a 0 before them, both "x1b" and "27" are numbers to JavaScript.
    const point = Number(`0${digits}`);
    return point <= 0x10ffff && oneLine(String.fromCodePoint(point)) ? reference : "\ufffd";
  });
  const options = { renderLatex: false, preserveOrderedListMarkers: true };
  try {
    return new Markdown(clean, 0, 0, THEME, undefined, options).render(Math.max(2, width));
  } catch {
    return plain(text, width); // It is nested too deeply to parse.
  }
}
