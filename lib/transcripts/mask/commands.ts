/** Shell commands that print a secret, or are handed one, without its name beside it. */
import { isSecretFile, isSecretName, namesDetail } from "./names.ts";
import type { Expected } from "./outputs.ts";
import { pipelinesIn, TO_FILE, type Words } from "./pipelines.ts";
import { anyOf } from "./values.ts";

export const MAX_COMMAND_LENGTH = 4000;

/** What a pipeline prints: secrets with or without `fields` around them, a line with one, or else. */
type Printed = "value" | "fields" | RegExp | "other" | "nothing";

/** Programs that print a secret, whatever its name is. */
const REVEALS = new RegExp(`^${
  anyOf(
    /(?:kubectl|oc|k) .*\b(?:get|extract) (?:\S+ )*?secrets?(?:\/\S+)? (?:.* )?(?:-o|--output|--template|--to)/,
    /op (?:read|item get) |(?:bw|rbw|keyring) get |secret-tool lookup |(?:lpass|keepassxc-cli) show /,
    /(?:go)?pass (?:show |\S+\/)|security find-\w+-password .*-[wg]\b/,
    /(?:vault|bao) (?:kv get|read|unwrap) |(?:chamber read|credstash get) |aws .*--with-decryption/,
    /(?:sops|gpg|age) (?:.* )?(?:-q?d|--decrypt|decrypt)|ansible-vault view |systemd-creds decrypt /,
    /.*\b(?:secrets?[ :](?:versions access|access|get|show|reveal)\b|(?:get|view)-secret|Get-\w*Secret )/,
    /az .*\b(?:keys list|credential show|list-keys)\b|terraform output -json|oc whoami -t/,
  )
}`);
const GENERATES = new RegExp(`^${
  anyOf(
    /openssl rand .*\b(?:1[2-9]|[2-9]\d|\d{3})$|pwgen\b|wg gen(?:key|psk)|(?:\S*\/)?(?:rails|rake) secret$|php artisan key:generate/,
    /python[\d.]* .*\b(?:secrets\.token_|get_random_secret_key|Fernet\.generate_key)/,
  )
}`);
const SILENT = /^(?:cd|source|\.|export|set|unset|test|\[\[?|true|fi|done|sleep|mkdir|chmod|\})$/;
const ECHO = /^(?:echo|printf|write-(?:output|host))$/i;
const READER =
  /^(?:cat|head|tail|sed|awk|grep|less|more|bat|nl|base64|xxd|tr|strings|type|get-content)$/i;
/** What leaves a secret readable on its way through a pipe. */
const FILTER = /^(?:cat|head|tail|sed|awk|grep|rg|cut|tr|base64|jq|yq|tee|xargs|sort|uniq)$/;
const SQL_CLIENT = /^(?:psql|mysql|mariadb|sqlite3|duckdb)$/;
/** A program with one of these words fetches or makes what its other words name. */
const FETCHES =
  /(?:^|[:-])(?:get|show|read|print|output|create|getenv|generate|auth|admin|config)(?:$|[:-])|-(?:token|password)$/;
const MANAGES =
  /^(?:list|ls|describe|view|info|delete|rm|status|log|diff|add|commit|apply|test|install|set|put)(?:$|-)/;
const HARMLESS_KEY =
  /(?:CACHE|FEATURE|PUBLIC|PUBLISHABLE|PRIMARY|PARTITION|SORT|IDEMPOTENCY|S3|OBJECT)_KEY$/;
const VARIABLE = /\$(?:env:)?(\w+)|\$\{(\w+)(?::?-[^}]*)?\}|%(\w\w+)%|\$[({][^)}]*[)}]/;
const PRINT_CALL = /\b(?:print(?:ln)?|console\.log|puts|echo)\b[( ]([^;\n]*)/g;

/** What to look for in a command's output, or nothing if it prints no secret. */
export function printedBy(command: string): Expected | undefined {
  const printed = pipelinesIn(command).map(printedByPipeline);
  const templates = printed.filter((kind) => kind instanceof RegExp);
  const hasFields = printed.includes("fields");
  const hasValues = hasFields || printed.includes("value");
  if (!hasValues && templates.length === 0) return;
  const isAlone = !printed.includes("other");
  return { asked: command, isAlone, hasFields, templates, onlyTemplates: !hasValues };
}

function printedByPipeline(stages: Words[]): Printed {
  if (stages.at(-1)![0] === TO_FILE) return "nothing";
  let printed = printedByProgram(stages[0]);
  for (const words of stages.slice(1)) {
    const selector = selectorOf(words);
    if (!FILTER.test(words[0]) || onlyCounts(words) || namesDetail(selector)) printed = "other";
    else if (isSecretName(selector) || extractsSecret(words)) printed = "value";
    else if (printed === "nothing") printed = "other";
    else if (printed instanceof RegExp) printed = "value";
  }
  // As in `grep PASSWORD .env | cut -d= -f2`.
  const filters = stages.slice(1);
  const cutsValue = filters.some((words) => /^(?:cut .*-f ?2|awk |sed )/.test(words.join(" "))) &&
    stages.some(([program, ...args]) => program === "grep" && namedIn(args)) &&
    filters.every(([program]) => FILTER.test(program)) && !stages.some(onlyCounts);
  return cutsValue ? "value" : printed;
}

function printedByProgram(words: Words): Printed {
  const [path, ...args] = words;
  const program = path.split("/").at(-1)!;
  const line = words.join(" ");
  if (SILENT.test(program)) return "nothing";
  if (ECHO.test(program)) return printedByEcho(program, args);
  if (program === "printenv") return valueIf(args.some(isSecretVariable));
  if (READER.test(program)) {
    const files = /^(?:grep|sed|awk)$/.test(program) ? operandsOf(args).slice(1) : args;
    return valueIf(!onlyCounts(words) && (files.some(isSecretFile) || extractsSecret(words)));
  }
  if (SQL_CLIENT.test(program)) {
    return valueIf(isSecretName(/\bselect ([\w.]+) from\b/i.exec(line)?.[1] ?? ""));
  }
  const selector = selectorOf(words);
  if (namesDetail(selector)) return "other";
  if (REVEALS.test(line)) return "fields";
  if (GENERATES.test(line) || isSecretName(selector) || printsSecretInCode(args)) return "value";
  const operands = operandsOf(args).filter((word) => !word.includes(" "));
  if (operands.some((word) => MANAGES.test(word)) || STORES.test(line)) return "other";
  const asksForSecret = / config (?!.*signingkey)| create token /.test(line);
  if (/^(?:git|kubectl|oc)$/.test(program) && !asksForSecret) return "other";
  const fetches = operands.some((word) => FETCHES.test(word));
  return valueIf(fetches && operands.some(isSecretName));
}

function valueIf(isSecret: boolean): Printed {
  return isSecret ? "value" : "other";
}

function operandsOf(args: Words): Words {
  return args.filter((word) => !word.startsWith("-"));
}

/** In small letters, `key` and `token` are mostly the variables of a loop. */
function isSecretVariable(name: string): boolean {
  if (/^(?:key|token|PWD)$/.test(name) || HARMLESS_KEY.test(name)) return false;
  return isSecretName(name) || /(?:^|_)KEY$/.test(name);
}

/** Gives the line that is printed, as a pattern with a group for each secret in it. */
function printedByEcho(program: string, args: Words): Printed {
  const text = args.filter((word) => !/^-[neE]+$/.test(word)).join(" ");
  const variables = [...text.matchAll(new RegExp(VARIABLE, "g"))];
  const isSecret = variables.map(([, a, b, c]) => isSecretVariable(a ?? b ?? c ?? ""));
  if (!isSecret.includes(true)) return variables.length > 0 ? "other" : "nothing";
  if (program === "printf" || text === variables[0][0]) return "value";
  let pattern = "";
  let copied = 0;
  // Each further variable multiplies the ways in which a line can match.
  for (const [at, { 0: variable, index }] of variables.slice(0, 4).entries()) {
    const literal = text.slice(copied, index).replace(/[^\w ]/g, "\\$&");
    pattern += literal + (isSecret[at] ? String.raw`(\S+)` : String.raw`\S{0,80}`);
    copied = index + variable.length;
  }
  const next = /^[^\w$%]/.exec(text.slice(copied))?.[0];
  return new RegExp(`^${pattern}${next ? `\\${next}` : ""}`);
}

/** The part of a document that a command picks out, as with `--query` or `jq`. */
function selectorOf([program, ...args]: Words): string {
  if (/^[jy]q$/.test(program)) return args.find((word) => /^(?:\.|keys)/.test(word)) ?? "";
  const picked =
    /(?:--query|-field|--fields|--extract|jsonpath|custom-columns)[= ](\S+)|op:\/\/(.*)|-o (name)\b/
      .exec(args.join(" "));
  return picked?.slice(1).find(Boolean) ?? "";
}

function onlyCounts([program, ...args]: Words): boolean {
  return /^(?:grep|rg)$/.test(program) && args.some((word) => /^-[a-zA-Z]*[clLq]/.test(word));
}

/** Whether the pattern or script of a filter names a secret. */
function namedIn(args: Words): boolean {
  return (operandsOf(args)[0]?.match(/\w+/g) ?? []).some(isSecretName);
}

/** A filter that finds a secret by its name, and prints the value alone. */
function extractsSecret([program, ...args]: Words): boolean {
  const dropsName = /^(?:awk .*print|sed -\w*n.*s\/.*p\b|grep .*(?:\\K|\(\?<=))/;
  return dropsName.test([program, ...args].join(" ")) && namedIn(args);
}

/** As in `python -c "print(os.environ['API_KEY'])"`. */
function printsSecretInCode(args: Words): boolean {
  // Node prints the value of the code that follows `-p`.
  if (args[0] === "-p") {
    return isSecretVariable(/^process\.env\W+(\w+)\W*$/.exec(args[1])?.[1] ?? "");
  }
  if (!args.some((word) => /^(?:-[cer]|(?:--)?eval|runner)$/.test(word))) return false;
  return [...args.join(" ").matchAll(PRINT_CALL)].some(([, printed]) =>
    !/\b(?:len|length|typeof|bool)\b/.test(printed) &&
    isSecretVariable(printed.match(/\w+/g)?.at(-1) ?? "")
  );
}

const STORES =
  /\bsecrets? (?:set|create|add|put|versions add)\b|\bcreate secret\b|put-secret-value|SecureString|^(?:vault|bao) kv (?:put|patch)\b/;
const GIVEN_VALUE = /(?:--(?:value|body|secret-string)[= ]|--from-literal[= ][\w.-]+=)(\S+)/g;

/** The values that a command puts into a store of secrets, or into the file of one. */
export function givenIn(command: string): string[] {
  return pipelinesIn(command).flatMap((stages) => {
    const [program, ...args] = stages[0];
    const last = stages.at(-1)!;
    const line = last.join(" ");
    const isToFile = /^(?:>|tee)$/.test(last[0]) && isSecretFile(last.at(-1)!);
    const setsVariable = / env (?:add|set) /.test(line) && last.some(isSecretVariable);
    if (!isToFile && !setsVariable && !STORES.test(line)) return [];
    if (ECHO.test(program)) return stages.length > 1 ? args.slice(-1) : [];
    const pairs = line.matchAll(/ \w+=(\S+)/g);
    return [...line.matchAll(GIVEN_VALUE), ...pairs]
      .filter(([whole, value]) => !namesDetail(whole.slice(0, -value.length)))
      .map(([, value]) => value);
  });
}
