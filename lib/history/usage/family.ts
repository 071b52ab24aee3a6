/** For a model with no price, finds the priced models whose names are most like its own. */
import { bareName } from "./model_names.ts";

/** `claude-opus-4-5` is the words `claude` and `opus`, at version 4.05, so that 4.10 is after 4.9. */
interface ParsedName {
  words: string[];
  version: number;
}

/** These words say how far a release has come, and nothing about its price. */
const RELEASE_STAGES = ["preview", "exp", "beta", "instruct", "v"];
/** These words mark small models. A new line of models is seldom as cheap as those. */
const SMALL_MODELS = ["haiku", "mini", "nano", "lite", "luna"];

/** The models whose names begin with the same word, the nearest first. */
export function relativesOf<T extends { name: string }>(model: string, all: readonly T[]): T[] {
  const own = parseName(model);
  if (!own) return [];
  const [family] = own.words;
  const relatives: { relative: T; distance: number[] }[] = [];
  for (const relative of all) {
    // Parsing is slow, and this rules out most of a long list.
    if (!relative.name.includes(family)) continue;
    const other = parseName(relative.name);
    if (other?.words[0] === family) relatives.push({ relative, distance: distance(own, other) });
  }
  relatives.sort((a, b) => compareDistances(a.distance, b.distance));
  return relatives.map(({ relative }) => relative);
}

function parseName(model: string): ParsedName | undefined {
  // A size such as `70b` is a word.
  const parts = bareName(model).match(/\d+b\b|[a-z]+|\d+/g) ?? [];
  const [major, minor = 0] = parts.filter((part) => /^\d\d?$/.test(part)).map(Number);
  const words = parts.filter((part) => /[a-z]/.test(part) && !RELEASE_STAGES.includes(part));
  const [family = ""] = words;
  // One letter makes no family, except for OpenAI's `o3`.
  const hasFamily = family.length > 1 || family === "o";
  if (major === undefined || !hasFamily) return undefined;
  return { words, version: major + minor / 100 };
}

/** The differences between two models, the most important first. */
function distance(own: ParsedName, other: ParsedName): number[] {
  const missingWords = own.words.filter((word) => !other.words.includes(word));
  const extraWords = other.words.filter((word) => !own.words.includes(word));
  const versionGap = Math.abs(own.version - other.version);
  const isFarOff = versionGap >= 3;
  const isSmaller = extraWords.some((word) => SMALL_MODELS.includes(word));
  // A model is more often priced like the one before it than like the one after.
  const isNewer = other.version > own.version;
  return [missingWords.length, isFarOff, extraWords.length, isSmaller, isNewer, versionGap]
    .map(Number);
}

function compareDistances(a: readonly number[], b: readonly number[]): number {
  const at = a.findIndex((part, index) => part !== b[index]);
  return at < 0 ? 0 : a[at] - b[at];
}
