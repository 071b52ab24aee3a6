/** Splits a shell command into its programs, as far as is needed to tell what it prints. */

/** A program and its arguments, without their quotes. */
export type Words = string[];

const TOKEN =
  /((?:[^\s'"\\;&|<>#]|\\[^\n]|'[^']*'|"[^"]*")(?:[^\s'"\\;&|<>]|\\[^\n]|'[^']*'|"[^"]*")*)|#[^\n]*|\\\n|\d?>&\d|&&|\|\||&?>>?|[;&|\n]/g;
const QUOTED = /'([^']*)'|"([^"]*)"/g;

/** Stands as the last program of a pipeline whose output goes to the file that follows it. */
export const TO_FILE = ">";

export function pipelinesIn(command: string): Words[][] {
  const pipelines: Words[][] = [[[]]];
  let isErrorFile = false;
  for (const { 0: token, 1: word, index } of command.matchAll(TOKEN)) {
    const pipeline = pipelines.at(-1)!;
    if (word !== undefined) {
      const isStream = /^\d$/.test(word) && command[index + 1] === ">";
      if (!isStream && !isErrorFile) pipeline.at(-1)!.push(word.replace(QUOTED, "$1$2"));
      isErrorFile = isStream && word === "2" && command[index + 2] !== "&";
    } else if (token === "|") pipeline.push([]);
    else if (/^&?>>?$/.test(token)) {
      if (!isErrorFile) pipeline.push([TO_FILE]);
    } else if (/^[;&|\n]+$/.test(token)) pipelines.push([[]]);
  }
  return pipelines.map((pipeline) => pipeline.map(withoutPrefix).filter(({ length }) => length > 0))
    .filter(({ length }) => length > 0).flatMap(unwrapped);
}

const PREFIX = /^(?:\w+=|(?:then|else|do|time|command|exec|env|npx|\{|\()$)/;

function withoutPrefix(words: Words): Words {
  const start = words.findIndex((word) => !PREFIX.test(word));
  if (start < 0) return [];
  // In `name=$(program …)` nothing is printed.
  const isCaptured = words.slice(0, start).some((word) => /=(?:\$\(|`)/.test(word));
  const end = isCaptured ? words.findIndex((word) => /[)`]$/.test(word)) + 1 : start;
  return words.slice(end);
}

const WRAPPER = /^(?:sudo|doas|ssh|timeout|(?:ba|z|da)?sh|pwsh|powershell|cmd|su|wsl)$/;
const INNER_PROGRAM =
  /^(?:printenv|echo|printf|cat|head|tail|(?:ba|z|da)?sh|python[\d.]*|node|ruby|php|rails)$/;

/** Takes off `sudo`, `ssh host`, `sh -c`, `docker exec name` and their like. */
function unwrapped(pipeline: Words[]): Words[][] {
  const [[program, ...words], ...rest] = pipeline;
  const runsAnother = words.slice(0, 4).some((word) => /^(?:exec|run|ssh)$/.test(word));
  if (!WRAPPER.test(program) && !runsAnother) return [pipeline];
  const inner = words.findIndex((word) => INNER_PROGRAM.test(word));
  if (inner >= 0) return unwrapped([words.slice(inner), ...rest]);
  const script = words.at(-1) ?? "";
  if (script.includes(" ")) return pipelinesIn(script).map((stages) => [...stages, ...rest]);
  return program === "sudo" && words.length > 0 ? [[words, ...rest]] : [pipeline];
}
