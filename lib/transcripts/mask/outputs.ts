/** Picks the secrets out of the result of a call that was to print some. */
import { asEmbeddedJson, asText, isContainer } from "../../base/json.ts";
import { isSecretName, namesDetail } from "./names.ts";
import { anyOf, isLocation, isPlaceholder, looksLikePassword, looksRandom } from "./values.ts";

/** What a call says of its result. */
export interface Expected {
  /** The call itself. What is printed from it, such as a heading, is no secret. */
  asked: string;
  /** It prints nothing else, so even a plain word is the secret. */
  isAlone: boolean;
  /** It prints a record from a store of secrets, whose fields can have any name. */
  hasFields: boolean;
  /** The lines that it prints a secret in, with a group for each. */
  templates: RegExp[];
  /** No line is a secret by itself. */
  onlyTemplates?: boolean;
}

// What is longer than this is no answer to a request for secrets.
const MAX_OUTPUT_LENGTH = 1 << 20;
const MAX_TEMPLATE_LINE = 2000;
const MAX_DEPTH = 12;
// Tools number the lines of a file, and label the output of a command.
const LINE_PREFIX = /^(?: {0,8}\d{1,6}(?:→|\t|[:|).] )|(?:Output|Stdout): )/;
const FIELD = /^[\s-]{0,40}"?([\w.:/-]{1,80}?)"?(?:: +| += |=| {2,80}|\t)"?([^\s"]+)"?,?$/;
const PUBLIC_BLOCK = /-BEGIN (?:CERTIFICATE|[A-Z ]{0,20}PUBLIC KEY)/;
const OUTPUT_FIELD = /^(?:output|stdout|text|content|result|SecretString)$/;
const VALUE_FIELD = /^(?:value|plaintext)$/i;

export function secretsInOutput(output: string, expected: Expected): string[] {
  if (output.length > MAX_OUTPUT_LENGTH || PUBLIC_BLOCK.test(output)) return [];
  const { asked, isAlone, hasFields } = expected;
  // Most things that are called a key are names, so a key has to look generated.
  const isOnlyKey = !hasFields && !/pass|pw|secret|token|cred/i.test(asked);
  const hasCommits = !isAlone && /\bgit /.test(asked);
  const found = [...inText(output, expected, 0)];
  return (isOnlyKey ? found.filter(looksRandom) : found).filter((value) =>
    mayBeSecret(value) && !asked.includes(value) && !(hasCommits && /^[\da-f]{40}$/.test(value))
  );
}

function* inText(text: string, expected: Expected, depth: number): Generator<string> {
  // Codex says how a command ended before it gives the output.
  const body = text.replace(/^(?:[A-Z][^\n]{0,80}\n){1,6}Output:\n/, "");
  const document = asEmbeddedJson(body);
  if (isContainer(document)) return yield* inDocument(document, expected, depth + 1);
  const lines = body.split("\n").map((line) => line.replace(LINE_PREFIX, "").trim())
    .filter((line) => line && !/^<\/?[\w-]+>|^\(.*\)$/.test(line));
  const words = lines.filter((line) => !/\s/.test(line));
  for (const line of lines) {
    for (const template of line.length <= MAX_TEMPLATE_LINE ? expected.templates : []) {
      yield* template.exec(line)?.slice(1) ?? [];
    }
    if (expected.onlyTemplates) continue;
    const inner = /^[[{]/.test(line) && asEmbeddedJson(line);
    if (isContainer(inner)) yield* inDocument(inner, expected, depth + 1);
    else yield* inLine(line, expected, expected.isAlone && words.length <= 3);
  }
}

function* inLine(line: string, { hasFields, asked }: Expected, isOnly: boolean): Generator<string> {
  const word = line.replace(/^(["'])(.*)\1$/, "$2");
  // A name before `=` has a finder of its own, but Base64 ends in that sign.
  if (!/\s|^[\w.-]+=[^=]|:$/.test(word)) {
    // Words with dashes or dots mostly name something, and only a passphrase is made that way.
    const mayBeName = /^[a-z\d]+(?:[-_./][a-z\d]{1,15}){1,12}$/.test(word) && !looksRandom(word);
    if (mayBeName && !(isOnly && /pass|pw|secret/i.test(asked))) return;
    if (isOnly || word.length >= 8 && looksLikePassword(word)) yield word;
  } else if (hasFields) {
    const [, name, value] = FIELD.exec(line) ?? /\t(SecureString)\t(\S+)/.exec(line) ?? [];
    if (name && isSecretField(name, value)) yield value;
  }
}

function* inDocument(document: object, expected: Expected, depth: number): Generator<string> {
  if (depth > MAX_DEPTH) return;
  const { Name, Type, sensitive, id } = document as Record<string, unknown>;
  // A parameter that is not encrypted is a secret only if its name says so.
  const isPlain = /^String/.test(asText(Type)) && !isSecretName(asText(Name));
  if (isPlain || sensitive === false || id === "username") return;
  for (const [name, value] of Object.entries(document)) {
    if (isContainer(value)) {
      if (name !== "metadata") yield* inDocument(value, expected, depth + 1);
    } else if (typeof value !== "string") continue;
    else if (OUTPUT_FIELD.test(name)) yield* inText(value, expected, depth);
    else if (expected.hasFields ? isSecretField(name, value) : VALUE_FIELD.test(name)) yield value;
  }
}

function isSecretField(name: string, value: string): boolean {
  return VALUE_FIELD.test(name) || !namesDetail(name) && looksLikePassword(value);
}

const NOT_SECRET = new RegExp(
  anyOf(
    /^(?:(?:un|not)?set|empty|missing|present|found|exists|ok|done|error|failed|bearer|(?:en|dis)abled)[.!]?$/,
    /^\d{4}-\d\d-\d\d|^v?\d+(?:\.\d+)+(?:-[\w.]+)?$|^\d{1,5}$/, // a date, a version, a count
    /^[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|dev|internal|local)(?:$|[:/])/, // a host
    /^[\w.+-]+@[\w-]+\.[a-z.]+$/, // an address
    /^[a-z]+(?::[\w-]+)+$|^#[\da-f]{6}$|^#!\//, // a key of Redis, a colour, a script
    /^[^:]+:(?:\d+|\*):[^:]+:/, // a line of .pgpass, of which only the end is secret
  ),
  "i",
);

/** Whether a value that should be a secret is one, and not word that there is none. */
export function mayBeSecret(value: string): boolean {
  const sample = value.slice(0, 200);
  return value.length >= 4 && !NOT_SECRET.test(sample) && !isPlaceholder(sample) &&
    !isLocation(sample);
}
