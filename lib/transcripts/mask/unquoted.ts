/** Reads a value that has no quotes, which could as well be code or the next word of a sentence. */
import { matchAt } from "../match_at.ts";
import { isSecret, kindOfName, type Name, wordsOf } from "./names.ts";
import { anyOf, isPlaceholder, looksRandom, SAMPLE_LENGTH, type Span } from "./values.ts";

const WORD_END = /[\s`]|\\{1,8}[nrt"]|["'](?![\w!@#$%^&*])|<\/|&quot;/g;
// The next setting of a connection string, a query or a list.
const NEXT_SETTING = /;[A-Za-z][\w ]{0,30}=|[&,][A-Za-z_][\w.-]{1,30}=/;
const CODE = new RegExp(
  anyOf(
    /[&*!@$(]{0,2}[A-Za-z_]\w{0,40}(?:(?:[?!]?\.|::|->)[A-Za-z_]\w{0,40}){1,8}!?[([<]/, // a.b(
    /[&*!@$(]{0,2}[A-Za-z_]{1,40}\d{0,3}!?[([<](?![^\s()[\]<>"']{1,64}(?:\s|$))/, // f(a)
    /[([{](?:\s|$|[\w.]{0,40}[\s,()\]}"':])/, // a list or an object
    /[-=]>|--|\/\/|\/[\^[(\\]|!(?:Ref|Sub|vault|secret)/, // an arrow, a flag, a pattern, a YAML tag
  ),
  "y",
);
// The rest of a passphrase, or of a password that is given out in groups of four letters.
const MORE_WORDS = /^(?: [a-z]+){3,}(?=\n|$)/;
const MORE_GROUPS = /^(?: [a-z]{4}){3}(?=\n|$)/;

/** `between` is the text from the name to the value. `loose` is as for `isSecret`. */
export function unquotedSecretAt(
  text: string,
  start: number,
  name: Name,
  between: string,
  loose: boolean,
): Span | undefined {
  // `PASSWORD= command` sets nothing.
  if (between === "= " && !/^[a-z]/.test(name.text) || matchAt(CODE, text, start)) return;
  const ahead = text.slice(start, start + SAMPLE_LENGTH);
  let word = ahead.slice(0, matchAt(WORD_END, ahead, 0)?.index);
  const before = text.slice(Math.max(0, name.start - 12), name.start);
  const isSetting = between === "=" || between === ":-";
  const startsLine = /(?:^|\n|\\n|export )[ +]*$/.test(before);
  if (isSetting && !startsLine) word = word.slice(0, NEXT_SETTING.exec(ahead)?.index);
  if (/[?&]$/.test(before)) word = word.replace(/[&#][\w-]*$/, "");
  const value = word.replace(/(?:[,;.:)\]}]|\*\*)+$/, "");
  if (isPlaceholder(word) || !isSecret(value, name, loose)) return;
  const rest = ahead.slice(value.length);
  const isOption = isSetting && (/^(?:-|[A-Z\d_]+$)/.test(name.text) || /[;?&] ?$/.test(before));
  const more = (/phrase|mnemonic/i.test(name.text) ? MORE_WORDS : MORE_GROUPS).exec(rest);
  if (more && name.kind === "password") {
    return { start, end: start + value.length + more[0].length };
  }
  if (!isOption && isCodeOrProse(value, before, rest, name)) return;
  if (isOption && /^[A-Z]+$/.test(value) && kindOfName(value)) return;
  if (word.length < SAMPLE_LENGTH) return { start, end: start + value.length };
  return { start, end: matchAt(WORD_END, text, start)?.index ?? text.length };
}

const COMMON_WORDS = wordsOf(`string str text number int integer bool boolean bytes any unknown
  object option optional required varchar char void never value val input data result raw hash hashed
  await new yield async function lambda typeof not if self this default empty unset missing invalid
  incorrect wrong expired hidden masked set changed updated ok failed unchanged read write include`);

function isCodeOrProse(value: string, before: string, rest: string, name: Name): boolean {
  if (/^[&*!@$:]?[A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*)+!?$/.test(value)) {
    return !value.split(".").some(looksRandom);
  }
  if (looksRandom(value)) return false;
  if (/^[A-Za-z_]+(?:\[\w*\]?|<\w+>|\(\w*)$/.test(value)) return true;
  if (/(?:\b(?:const|let|var|val) |self\.|this\.)$/.test(before)) return true;
  if (/^[a-z]+\d$/.test(value) && /\d$/.test(name.text)) return true; // token2 = token1
  if (!/^[&*!@$:]?[A-Za-z_]+[?!]?$/.test(value)) return false;
  const word = value.replace(/\W/g, "");
  if (COMMON_WORDS.has(word.toLowerCase()) || kindOfName(word)) return true;
  if (word.includes("_") && name.text !== name.text.toUpperCase()) return true;
  // A plain word is a secret only where it ends its line.
  return !/^[ \t]*(?:$|\r?\n|\\n|#|["'`])/.test(rest);
}
