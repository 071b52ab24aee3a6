import { Pacer } from "../base/pacer.ts";
import { bar, bytes } from "./format.ts";
import { stderr, styled } from "./output.ts";

const SHOW_AFTER_MS = 500;
const REDRAW_MS = 100;
const WIDTH = 24;

/** Makes a callback that shows a bar on a terminal, once reading has gone on for a while. */
export function progressBar(): (done: number, total: number) => void {
  const draws = new Pacer({ minMs: REDRAW_MS });
  let began: number | undefined;
  return (done, total) => {
    if (!stderr.isTerminal) return;
    if (done >= total) {
      began = undefined;
      return stderr.clearTransient();
    }
    began ??= performance.now();
    if (performance.now() - began < SHOW_AFTER_MS || !draws.take()) return;
    const filled = styled("cyan", bar(done / total, WIDTH).padEnd(WIDTH, "·"));
    const percent = Math.floor(100 * done / total);
    stderr.transient(["Reading ", filled, ` ${percent}% of ${bytes(total)}`]);
  };
}
