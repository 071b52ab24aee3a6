/** Masks common secrets. It is best effort: a secret that looks like prose gets through. */

const MASK = "[redacted]";

const TOKENS = [
  /(?:sk|pk|rk)-[\w-]{16,}/, // OpenAI, Anthropic and many more
  /[spr]k_(?:live|test)_\w{12,}|whsec_\w{16,}/, // Stripe
  /gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}/,
  /xox[a-z]-[\w-]{10,}|xapp-[\w-]{10,}/, // Slack
  /(?:AKIA|ASIA)[A-Z0-9]{16}/,
  /AIza[\w-]{30,}|ya29\.[\w-]{20,}/, // Google
  /(?:npm|hf|gsk|dop_v1)_[A-Za-z0-9]{24,}|(?:pypi|xai)-[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/, // JSON Web Tokens
];

const NAME = String.raw`(?:password|passwd|passphrase|pwd|secret|token|credentials?|` +
  String.raw`(?:api|access|private|secret|auth|account|signing|encryption)[_-]?key|[_-]pass)`;
const VALUE = String.raw`(?:\\?"[^"\n]{1,4096}?\\?"|'[^'\n]{1,4096}'|[^\s"'\\,;&)}\]]+)`;

// What a pattern's first group matches stays, and the rest of the match is masked.
const PATTERNS = [
  // A key that was cut off is masked to the end of its text.
  /()-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z0-9 ]{0,50}-----|$)/g,
  new RegExp(String.raw`(^|[^\w-]|\\n)(?:${TOKENS.map(({ source }) => source).join("|")})`, "g"),
  /(:\/\/[^\s/:@]{0,256}:)[^\s/]{1,256}(?=@)/g,
  /(hooks\.slack\.com\/services\/)[\w/]+/g,
  /(authorization\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?(?:basic|bearer|token) +)[\w.~+/=-]+/gi,
  /(\bBearer +)[\w.~+/=-]{16,}/g,
  new RegExp(
    String
      .raw`(${NAME}(?:[_-](?:key|base|id|value|\d+)){0,2}\\?["']?[ \t]{0,8}(?:=>|:=|[:=](?!=))[ \t]{0,8})(?!\[redacted\])${VALUE}`,
    "gi",
  ),
  new RegExp(String.raw`(--[a-z-]{0,20}${NAME} +)(?!-)${VALUE}`, "gi"),
];

export function redact(text: string): string {
  return PATTERNS.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), text);
}
