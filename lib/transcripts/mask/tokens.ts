/** Secrets that are known by the form their issuer gives them. */
import { anyOf, isPlaceholder, type Span } from "./values.ts";

const PREFIX = anyOf(
  /[spr]k-|[spr]k_(?:live|test)_|whsec_|sk_/, // OpenAI, Anthropic, Stripe and many more
  /gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt|cbt)-|ATATT|ATBB/, // code hosts
  /xox[a-z]-|xapp-|lin_api_|ntn_|figd_|PMAK-|SG\./, // work tools
  /AIza|ya29\.|GOCSPX-|1\/\/0/, // Google
  /npm_|pypi-|rubygems_|dckr_pat_/, // registries
  /hf_|gsk_|xai-|pplx-|r8_|tvly-|nvapi-|lsv2_|pcsk_/, // models
  /do[opr]_v1_|vc[piark]_|nfp_|sbp_|sb_secret_|pscale_(?:pw|tkn)_|dapi(?=[\da-f]{32})|tskey-/,
  /hv[sbr]\.|dp\.(?:pt|st|sa)\.|ops_(?=ey)|AGE-SECRET-KEY-/, // stores of secrets
  /shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-|xkeysib-|gl(?:c|sa)_|sntry[su]_|NRAK-/,
);

// A token starts a word, or follows an escape such as `\n` or `%3D`, or the `-` of a diff.
// It is slow, so a pattern looks ahead for its first letters before it tries this.
const START = String.raw`(?:(?<![A-Za-z\d])(?<![A-Za-z\d][_-])|(?<=\\[nrt]|%[\dA-F]{2}))`;

const PREFIXED = new RegExp(
  String.raw`(?=${PREFIX})${START}${PREFIX}([\w-]{16}[\w-]*(?:\.[\w-]{16}[\w-]*)?)`,
  "g",
);

// It matches without the dots too, so that a long run is read only once.
const WEB_TOKEN = new RegExp(
  String.raw`(?=eyJ)${START}eyJ[\w-]*((?:\.{1,2}[\w-]{8}[\w-]*){1,4})?`,
  "g",
);

// The secret is the group that ends a pattern, or the whole match where there is none.
const SHAPED = [
  new RegExp(String.raw`(?=A[KS]IA)${START}(?:AKIA|ASIA)[A-Z\d]{16}`, "g"),
  /(?<!\d)\d{8,10}:AA[\w-]{30}[\w-]*/g, // Telegram
  /(?<!\w)[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27}[\w-]*/g, // Discord
  /\bkey-[\da-f]{32}\b/g, // Mailgun
  /hooks\.slack\.com\/(?:services|workflows|triggers)\/([\w/]+)/g,
  /discord(?:app)?\.com\/api\/webhooks\/\d{1,24}\/([\w-]+)/g,
  /webhook\.office\.com\/webhookb2\/([\w@/-]+)/g,
];

const WORD = /^(?:[a-z]{0,15}|[A-Z]{1,15})\d?$/;

export function* findTokens(text: string): Generator<Span> {
  for (const { 0: token, 1: body, index } of text.matchAll(PREFIXED)) {
    // Names such as `npm_config_registry_url` begin as tokens do.
    const isName = body.length < 80 && body.split(/[-_.]/).every((word) => WORD.test(word));
    if (!isName && !isPlaceholder(body)) yield { start: index, end: index + token.length };
  }
  for (const { 0: token, 1: parts, index } of text.matchAll(WEB_TOKEN)) {
    if (parts) yield { start: index, end: index + token.length };
  }
  for (const pattern of SHAPED) {
    for (const match of text.matchAll(pattern)) {
      const end = match.index + match[0].length;
      yield { start: end - match.at(-1)!.length, end };
    }
  }
}
