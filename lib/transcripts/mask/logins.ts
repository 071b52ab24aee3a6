/** Secrets that are known by their place in a URL, a header, a command or a call. */
import { matchAt } from "../match_at.ts";
import {
  anyOf,
  isLocation,
  isPlaceholder,
  looksLikePassword,
  looksRandom,
  quotedAt,
  type Span,
} from "./values.ts";

export function* findLogins(text: string): Generator<Span> {
  yield* inUrls(text);
  yield* inHeaders(text);
  yield* inCookies(text);
  yield* inArguments(text);
  yield* inPipesAndPairs(text);
  yield* inPasswordFiles(text);
}

// A line of `.pgpass` has a host, a port, a database and a user before its password.
const PGPASS_LINE =
  /(?<=(?:^|[\s"'→]|\\n)([\w.*-]{1,100})):(?:\d{4,5}|\*):(?![\da-f]{1,4}:)[\w*-]{1,64}:[\w.@*-]{1,64}:((?:(?!\\n)[^\s"']){1,256})(?=$|["'\r\n]|\\n)/dg;

function* inPasswordFiles(text: string): Generator<Span> {
  if (!/:(?:\d{4,5}|\*):/.test(text)) return;
  for (const { 1: host, 2: password, indices } of text.matchAll(PGPASS_LINE)) {
    const [start, end] = indices![2]!;
    if (!isLocation(host) && !isPlaceholder(password)) yield { start, end };
  }
}

// A password may hold `/`, `#` and `@` unescaped, so it runs to the last `@` before a host.
const URL_LOGIN = /:(?:\\?\/){2}([^\s/:"'`<>]{0,128}):((?:(?!:\/\/)[^\s"`]){1,256})@(?=[\w[$/{])/g;
const URL_TOKEN = /:\/\/([\w.~-]{20,256}):?@/g;
// The drivers of Go for MySQL and of Oracle take a login without a scheme.
const DRIVER_LOGIN = /(?<=\w):([^\s:"'`]{1,128})@(?:tcp|unix)\(|:thin:\w{1,64}\/([^\s@]{1,128})@/dg;

function* inUrls(text: string): Generator<Span> {
  if (!text.includes("@")) return;
  for (const { 0: login, 1: user, 2: rest, index } of text.matchAll(URL_LOGIN)) {
    // Neither `host:8080/@scope` nor `[::1]/@scope` is a login.
    if (/^\d{1,5}[/?#]/.test(rest) || user.startsWith("[")) continue;
    const password = rest.replace(/@[\w-]+[.:][\w.:-]+[/?,'].*/, "");
    const start = index + login.length - 1 - rest.length;
    if (!isPlaceholder(password)) yield { start, end: start + password.length };
  }
  for (const { 1: token, index } of text.matchAll(URL_TOKEN)) {
    if (looksRandom(token)) yield { start: index + 3, end: index + 3 + token.length };
  }
  for (const { 1: mysql, 2: oracle, indices } of text.matchAll(DRIVER_LOGIN)) {
    const [start, end] = (indices![1] ?? indices![2])!;
    if (!isPlaceholder(mysql ?? oracle)) yield { start, end };
  }
}

const PIPED =
  /\b(?:echo|printf) (?:-n )?["']?(?:\w{1,32}:)?([^\s"']{1,256})["']? ?\|[^\n|]{0,120}?(?:-stdin|--with-token|chpasswd|sudo -S)/dg;
// As in `Login: admin / …`.
const PAIR =
  /\b(?:login|creds|credentials)(?::\*{0,2}| are| is| with| as) `?[\w.@-]{1,64}`?(?::| ?\/ ?)`?([^\s`]{0,127}[^\s`.,)])/dgi;

function* inPipesAndPairs(text: string): Generator<Span> {
  for (const pattern of [PIPED, PAIR]) {
    for (const { 1: password, indices } of text.matchAll(pattern)) {
      const [start, end] = indices![1]!;
      const isSecret = pattern === PIPED || looksLikePassword(password) && !password.includes("/");
      if (isSecret && !isPlaceholder(password)) yield { start, end };
    }
  }
}

const HEADER =
  /(authorization[\\"'\]]{0,6}[ \t]{0,40}(?:=>|[:=,])?[ \t]{0,40}[\\"'`]{0,6})?\b(bearer|basic|token|bot|api-?key|ssws|negotiate|ntlm)[ \t]{1,8}([\w.~+/=|:-]*[\w/=])/gi;

function* inHeaders(text: string): Generator<Span> {
  for (const { 0: whole, 1: name, 2: scheme, 3: value, index } of text.matchAll(HEADER)) {
    const isSecret = name ? isCredential(value) : looksLikeCredential(scheme, value);
    if (isSecret) yield { start: index + whole.length - value.length, end: index + whole.length };
  }
}

/** After `Authorization`, all but a plain word or a placeholder is a secret. */
function isCredential(value: string): boolean {
  return !/^(?:[A-Z]?[a-z]{1,14}|[A-Z_]{1,40}|[Tt]oken=)$/.test(value) && !isPlaceholder(value);
}

/** Without the header's name, "bearer" and "Basic" may be words of a sentence. */
function looksLikeCredential(scheme: string, value: string): boolean {
  if (scheme === "Basic") return looksRandom(value);
  return /^bearer$/i.test(scheme) && value.length >= 12 && looksLikePassword(value);
}

const COOKIES = /(?:cookie[\\"']{0,4}:|--cookie) {0,4}[\\"']{0,4}([^\n"'\\]+)/gi;

function* inCookies(text: string): Generator<Span> {
  for (const { 0: whole, 1: cookies, index } of text.matchAll(COOKIES)) {
    for (const { 1: value, index: at } of cookies.matchAll(/=([^\s;]+)/g)) {
      const start = index + whole.length - cookies.length + at + 1;
      if (looksRandom(value)) yield { start, end: start + value.length };
    }
  }
}

const SAME_COMMAND = String.raw`(?:[^\n|;]|\\\n){0,300}?`;

/** Each pattern ends where the secret starts. With `user`, a name and a colon come first. */
const FLAGS = [
  {
    command: /curl|https?(?= )|xh/,
    flag: /-[a-zA-Z]{0,4}[uU] ?|-a |--(?:proxy-)?user[ =]/,
    user: true,
  },
  { command: /mysql\w{0,8}|mariadb(?:-dump)?|7za?/, flag: /-p/ },
  { command: /sshpass(?= -p)|mongo\w{0,8}|(?:docker|podman|az|oc|registry) login/, flag: /-p ?/ },
  { command: /smbclient|rpcclient/, flag: /-U [^\s%]{1,64}%/ },
  { command: /vault(?= login)/, flag: /login (?![a-z]{1,20}(?:[=\s]|$))/ },
  { command: /lftp/, flag: /-u [^\s,]{1,64},/ },
  { command: /net(?= user )/, flag: /user \S{1,64} (?![/*])/ },
  { command: /redis-cli/, flag: /-a / },
  { command: /sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip/, flag: /-P / },
  { command: /ldap(?:search|add|modify)/, flag: /-w / },
  { command: /ssh-keygen/, flag: /-[NP] / },
  { command: /openssl/, flag: /-pass(?:in|out|word)? pass:/ },
  { command: /htpasswd(?= -[a-zA-Z]{0,3}b)/, flag: /(?:[^\s-]\S{0,128} ){2}/ },
];
const ANY_COMMAND = new RegExp(String.raw`\b${anyOf(...FLAGS.map(({ command }) => command))}\b`);
const ARGUMENTS = FLAGS.map(({ command, flag, user }) => ({
  pattern: new RegExp(
    String.raw`\b(?:${command.source})\b${SAME_COMMAND}\s(?:${flag.source})(?=[^\s-])`,
    "g",
  ),
  user,
}));

const STRING_ARGUMENT = new RegExp(
  anyOf(
    /IDENTIFIED (?:WITH \w{1,40} )?BY |ConvertTo-SecureString (?:-String )?/,
    /getConnection\([^\n,]{1,200}, ?[^\n,]{1,64}, ?/,
    // The second argument of a call that takes a user and a password.
    /(?:auth ?= ?|BasicAuth|basic_auth|Credentials?|\.login)[([]\\?["'][^\n"']{0,128}["'], ?/,
  ) + String.raw`(?=\\?["'])`,
  "gi",
);

function* inArguments(text: string): Generator<Span> {
  // Most texts name none of the commands, which one reading can tell.
  const ofCommands = ANY_COMMAND.test(text) ? ARGUMENTS : [];
  for (const { pattern, user } of [...ofCommands, { pattern: STRING_ARGUMENT, user: false }]) {
    for (let at = 0; matchAt(pattern, text, at);) {
      const word = wordAt(text, pattern.lastIndex);
      at = word.end;
      const colon = user ? text.slice(word.start, word.end).indexOf(":") : -1;
      if (user && colon < 0) continue;
      const start = word.start + colon + 1;
      // In `user:"password"` the first word ends at the quote.
      const quoted = start === word.end && quotedAt(text, start);
      const password = quoted && quoted.closed ? quoted : { start, end: word.end };
      if (!isPlaceholder(text.slice(password.start, password.end))) yield password;
    }
  }
}

/** One word of a shell command, without its quotes. */
function wordAt(text: string, start: number): Span {
  return quotedAt(text, start) ??
    { start, end: matchAt(/[\s"'`]|\\[n"]/g, text, start)?.index ?? text.length };
}
