/**
 * Runs a person's regular expression without hanging. The runtime's engine is fast, but some
 * patterns make it backtrack for years. So it gets a limited time, and then RE2 takes over.
 */
import { attempt, causeOf, InputError } from "../../base/errors.ts";
import { os } from "../../base/platform/mod.ts";
import type { TimeLimited } from "../../base/platform/types.ts";
import { quote } from "../../base/text.ts";

/** Where a match starts and ends. */
export type Range = [start: number, end: number];

type Batch = { regex: RegExp; texts: readonly string[] };
type Find = (text: string) => Range | undefined;

// A batch of texts gets some time for each character, and beyond that it draws on a reserve.
// Time that a batch leaves unused fills the reserve up again.
const RESERVE_MS = 500;
const RESERVE_WITHOUT_RE2_MS = 4000;
const MS_FOR_A_CHARACTER = 0.002;

/** It uses nothing from outside itself, since it may be sent to a worker. */
export function firstMatches({ regex, texts }: Batch): (Range | undefined)[] {
  return texts.map((text) => {
    const match = regex.exec(text);
    return match ? [match.index, match.index + match[0].length] : undefined;
  });
}

export class GuardedRegex {
  readonly #regex: RegExp;
  #native: TimeLimited<Batch, (Range | undefined)[]> | undefined;
  #re2: Find | undefined;
  #reserve = RESERVE_MS;
  #timeLeft = RESERVE_MS;

  constructor(readonly source: string, ignoreCase: boolean) {
    this.#regex = regexOf(source, ignoreCase ? "im" : "m");
  }

  async find(texts: readonly string[]): Promise<(Range | undefined)[]> {
    if (this.#re2) return texts.map(this.#re2);
    const found = await this.#findInTime(texts);
    if (found) return found;
    if (this.#reserve === RESERVE_WITHOUT_RE2_MS) {
      throw new InputError(
        `Cannot search for the pattern ${quote(this.source)}: it backtracks too much; ` +
          "leave out its lookarounds and backreferences, or search for plain text",
        { code: "invalid_pattern" },
      );
    }
    this.#re2 = await withRe2(this.source, this.#regex.ignoreCase);
    // If RE2 cannot run the pattern, the runtime's engine gets one more try, with more time.
    this.#reserve = RESERVE_WITHOUT_RE2_MS;
    this.#timeLeft = RESERVE_WITHOUT_RE2_MS;
    return await this.find(texts);
  }

  close(): void {
    this.#native?.close();
    this.#native = undefined;
  }

  async #findInTime(texts: readonly string[]): Promise<(Range | undefined)[] | undefined> {
    this.#native ??= await os.timeLimited(firstMatches);
    const length = texts.reduce((sum, text) => sum + text.length, 0);
    const allowed = Math.max(1, this.#timeLeft + length * MS_FOR_A_CHARACTER);
    const start = performance.now();
    // Backtracking can also run out of stack.
    const found = await this.#native.call({ regex: this.#regex, texts }, allowed).catch(() => {});
    this.#timeLeft = Math.min(this.#reserve, allowed - (performance.now() - start));
    if (found) return found;
    this.close();
    return undefined;
  }
}

function regexOf(source: string, flags: string): RegExp {
  try {
    // Unicode mode refuses harmless habits such as `\-`.
    return attempt(() => new RegExp(source, `${flags}u`)) ?? new RegExp(source, flags);
  } catch (error) {
    const cause = causeOf(error).replace(/^.*: /s, "").toLowerCase();
    throw new InputError(
      `Cannot read the pattern ${quote(source)}: ${cause}; mend it, or search for plain text`,
      { code: "invalid_pattern" },
    );
  }
}

/** Gives nothing for a pattern that RE2 cannot run, such as one with a lookaround. */
async function withRe2(source: string, ignoreCase: boolean): Promise<Find | undefined> {
  const { RE2JS } = await import("re2js");
  const flags = RE2JS.MULTILINE | (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  const pattern = attempt(() => RE2JS.compile(RE2JS.translateRegExp(spelledOut(source)), flags));
  if (!pattern) return undefined;
  return (text) => {
    const matcher = pattern.matcher(text);
    return matcher.find() ? [matcher.start(), matcher.end()] : undefined;
  };
}

const SPACES = String.raw`\s\v\p{Z}\ufeff`;
const CLASSES: Record<string, string> = {
  "\\s": `[${SPACES}]`,
  "\\S": `[^${SPACES}]`,
  ".": String.raw`[^\n\r\u2028\u2029]`,
};

/** Writes out the classes that mean something else to RE2 than to JavaScript. */
function spelledOut(source: string): string {
  return source.replace(/\[(?:\\.|[^\]\\])*\]|\\.|\./gs, (token) => {
    if (!token.startsWith("[")) return CLASSES[token] ?? token;
    return token.replace(/\\./gs, (escape) => escape === "\\s" ? SPACES : escape);
  });
}
