/** Prints the library's warnings on stderr, and sums up those about sessions not shown. */
import type { Warning } from "../base/disk/folders.ts";
import { plural } from "../base/text.ts";
import { warningText } from "./format.ts";
import { stderr, styled } from "./output.ts";

/** A command that never ends, such as `tail -f`, sums up after this long. */
const SUM_UP_AFTER_MS = 5000;

export class WarningPrinter {
  #incidental: Warning[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;

  readonly add = (warning: Warning): void => {
    if (!warning.incidental) return printWarning(warningText(warning));
    this.#incidental.push(warning);
    this.#timer ??= setTimeout(() => this.sumUp(), SUM_UP_AFTER_MS);
  };

  sumUp(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const [first, ...others] = this.#incidental.splice(0);
    if (!first) return;
    const more = `; and ${plural(others.length, "more fault")}, which \`logbook check\` lists`;
    printWarning(warningText(first) + (others.length > 0 ? more : ""));
  }
}

export function printWarning(text: string): void {
  stderr.line([styled("yellow", "logbook: warning: "), text]);
}
