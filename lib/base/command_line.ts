/** Commands that logbook prints for a person, or writes for an agent to run. */
import { os } from "./platform/mod.ts";
import { shellWord } from "./text.ts";

const PLAIN = /^[\w+=:./-][\w@+=:./-]*$/;
// What ends double quotes or is expanded inside them. PowerShell takes curly quotes for straight.
const UNFIT_FOR_DOUBLE_QUOTES = /["“”„`\r\n]|\$(?![\\/])|\\$|^$/;

/** A word of a command, quoted for the shells of `system`. */
export function commandWord(word: string, system: string = os.name): string {
  if (system !== "windows") return shellWord(word);
  if (PLAIN.test(word)) return word;
  // PowerShell, the Command Prompt and Git Bash all read double quotes.
  return UNFIT_FOR_DOUBLE_QUOTES.test(word) ? powerShellText(word) : `"${word}"`;
}

/** A program and its arguments, quoted for the shells of `system`. */
export function commandLine(words: readonly string[], system: string = os.name): string {
  return words.map((word, at) => {
    if (at > 0 || system !== "windows") return commandWord(word, system);
    // PowerShell prints a line that begins with a quote, and its `&` would break the other shells.
    const [, root = "", rest] = /^([A-Za-z]:\/|\/+)?(.*)$/s.exec(word)!;
    return root + commandWord(rest, system);
  }).join(" ");
}

/** Any text, as PowerShell reads it. */
export function powerShellText(text: string): string {
  return `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
}
