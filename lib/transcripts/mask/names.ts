/** Tells from the name of a variable, a field or a flag whether its value is a secret. */
import {
  isLocation,
  isPlaceholder,
  looksLikePassword,
  looksRandom,
  SAMPLE_LENGTH,
  type Span,
} from "./values.ts";

/**
 * A `password` can be any word. A `token` is not a plain word, since parsers have tokens too.
 * A `key` is only a secret if it looks generated.
 */
export type NameKind = "password" | "token" | "key";

/** A name that may have a secret after it. */
export interface Name extends Span {
  text: string;
  kind: NameKind;
}

/** Every name that has a kind holds one of these. */
export const NAME_HINT = /pass|pw|secret|token|cred|key|auth|salt|sig|pat\b|psk|sess|mnemonic/gi;

const PASSWORD =
  /pass(?:word|wd|wort|phrase|code)$|secret$|^(?:db|pg|ssh|smtp|require|store|key|admin|user)pass$|^(?:pwd|psk|mnemonic|masterauth)$/;
const TOKEN = /token$|^(?:credentials?|creds|pass|pw|passwords)$/;
const SECRET_KEY =
  /^(?:api|access|private|secret|auth|account|signing|encryption|master|license|subscription|shared|preshared)key$/;
const KEY =
  /key$|^(?:keys|apikeys|tokens|secrets|auth|authorization|salt|sig|signature|pat)$|sessid$|^sessionid$/;

// As in `public_key` and `next_page_token`.
const HARMLESS_BEFORE = wordsOf(`public pub publishable primary foreign sort partition cache row
  idempotency page next continuation cancellation max min num has is use show require needs
  eos bos pad unk host object s3 gpg`);
// As in `token_count` and `PASSWORD_FILE`.
const HARMLESS_AFTER = wordsOf(`count limit limits length len size usage used budget cost index
  file path dir url uri endpoint name names type kind field label header prefix suffix pattern regex
  policy expiry expires expiration ttl timeout lifetime at env var ref arn error message hint prompt
  placeholder required enabled reset stdin method mode provider format version algorithm encoding
  input manager store fingerprint authentication strength rules command id ids user username`);

export function kindOfName(name: string): NameKind | undefined {
  const words = wordsIn(name);
  for (let at = words.length - 1; at >= 0; at--) {
    const kind = kindOfWord(words[at], words[at - 1] ?? "");
    if (!kind) continue;

    const after = words.slice(at + 1);
    // In Vault a `secret_id` is a password, and elsewhere a name.
    if (words[at] === "secret" && after.join() === "id") return "key";
    const isOwned = after.length > 1 && after.at(-1) === "user"; // DB_PASSWORD_APP_USER
    if (!isOwned && after.some((word) => HARMLESS_AFTER.has(word))) return;
    if (HARMLESS_BEFORE.has(words[at - 1])) return kind === "password" ? "token" : undefined;
    const isConstant = words.length > 1 && name === name.toUpperCase();
    if (isConstant) return kind === "token" ? "password" : kind;
    if (after.length === 0) return kind;
    return kind === "password" ? "token" : "key";
  }
}

function wordsIn(name: string): string[] {
  return (name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|s3/g) ?? []).map((word) => word.toLowerCase());
}

function kindOfWord(word: string, before: string): NameKind | undefined {
  if (PASSWORD.test(word) || /^passw?$/.test(word) && /^(?:db|smtp|mail|admin)$/.test(before)) {
    return "password";
  }
  if (TOKEN.test(word) || SECRET_KEY.test(word) || SECRET_KEY.test(before + word)) return "token";
  if (KEY.test(word)) return "key";
}

export function wordsOf(list: string): Set<string> {
  return new Set(list.split(/\s+/));
}

/** Whether what a name or a path ends in is a secret, with no value at hand to judge by. */
export function isSecretName(name: string): boolean {
  const last = name.split(/[/:.]/).findLast((part) => /[a-z]/i.test(part)) ?? "";
  const kind = kindOfName(last);
  if (!kind || namesDetail(last) || /^existing/i.test(last)) return false;
  // `DB_PASSWORD_PROD` is one, and `TOKEN_ISSUER` is not.
  const ending = wordsIn(last).findLast((word) => !VARIANT.has(word))!;
  if (kind !== "key") return kindOfName(ending) !== undefined;
  // A bare `key` is mostly that of a map, and `tokens` are counted.
  return /\w[_-]?(?:key|auth|pat|salt)$|secret.?(?:id|key.?base)$/i.test(last);
}

const VARIANT = wordsOf("prod production staging dev test live old new admin base value b");
const DETAIL = wordsOf(`id ids uid uuid arn name names keys type kind version user username login
  email host hostname port region url uri endpoint path file date time created updated at timestamp
  namespace label title status length count ttl accessor bucket database command directory sha
  commit etag`);

/** Whether a name ends in something that is kept beside a secret, such as its id or its user. */
export function namesDetail(name: string): boolean {
  const words = wordsIn(name);
  if (words.includes("metadata")) return true;
  return DETAIL.has(words.at(-1)!) && words.slice(-2).join() !== "secret,id";
}

const PLAIN_EXTENSION = /\.(?:txt|b64|gpg|enc)$/;
const NO_SECRET_FOLDER = /(?:^|\/)(?:\.git|bin|scripts)\/|\/etc\/passwd$/;
const SECRET_FOLDER = /(?:^|[/\\])\.?(?:secrets?|credentials)[/\\]/;

/** Whether a file holds a secret and nothing else. */
export function isSecretFile(path: string): boolean {
  // A variable such as `$TOKEN_FILE` says what its file holds.
  const name = path.split(/[/\\]/).at(-1)!.replace(/^\$\{?(\w+)_(?:FILE|PATH)\}?$/, "$1")
    .replace(PLAIN_EXTENSION, "");
  if (/pub(?:lic|key|$)|^(?:README|LICENSE)|^\.git|^-/i.test(name) || NO_SECRET_FOLDER.test(path)) {
    return false;
  }
  if (/^\.?key$|\.(?:key|cookie)$/.test(name) || isSecretName(name) && !/\.\w{1,4}$/.test(name)) {
    return true;
  }
  return SECRET_FOLDER.test(path) && /^[\w-]+$/.test(name) && !namesDetail(name);
}

/**
 * Whether a value that is known not to be code is a secret, given the name it has. It is `loose`
 * when it only stands next to the name, and then it has to look like a secret too.
 */
export function isSecret(
  value: string,
  name: Pick<Name, "text" | "kind">,
  loose: boolean,
): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH).trim();
  if (isPlaceholder(sample) || isLocation(sample) || sample.startsWith("-----")) return false;
  // The name of a variable, a label, or a message about the secret.
  if (/^[A-Z]+(?:_[A-Z]+)+$|^Password:?$/.test(sample)) return false;
  const isSentence = /^[A-Za-z ,.:!'-]*$/.test(sample) && sample.includes(" ");
  if (isSentence && /password|token|key|secret/i.test(sample)) return false;
  if (name.kind === "key") {
    const isId = /^(?:[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(sample);
    if (isId && (loose || /^keys?$|session/i.test(name.text))) return false;
    return sample.length >= 16 && /^[\w+/=.:%~-]+$/.test(sample) && looksRandom(sample);
  }
  if (loose) return looksLikePassword(sample) && (name.kind === "password" || sample.length >= 10);
  if (name.kind === "password") return !/^(?:.{0,2}|\d{3})$/.test(sample);
  if (/^(?:token|credentials?|pass)$/i.test(name.text)) {
    return looksLikePassword(sample) || /^[\w-]{20}/.test(sample);
  }
  return sample.length >= 6 && !/^[\d,._]{1,11}$/.test(sample);
}
