/** The text that can stand between a name and its value, in code, settings and prose. */

interface Separator {
  pattern: RegExp;
  /**
   * What follows: a `value`, which is most likely a secret; `text`, which is ordinary as often as
   * not; the content of an XML `element`; or the lines of a YAML `block`.
   */
  before: "value" | "text" | "element" | "block";
}

const { raw } = String;

const QUOTE = raw`\\{0,7}["'\x60]`;
// What may close a name: `"]`, `**`, a backtick.
const CLOSE = raw`(?:${QUOTE}\)?|[\]*]){0,4}`;
const SPACE = raw`[ \t]{0,80}`;
// A line break, plain or escaped, and the prefix of a diff, a quote or a listing.
const BREAK = raw`(?:\r?\n|\\n)(?: {0,8}\d{1,6}[→\t])?[ \t>+-]{0,80}`;
const STRING = raw`(?=[bfr@]?${QUOTE})`;
const TYPE = raw`(?:\??: ?[&\w][\w.<>[\]|?&' ]{0,40}?| (?:string|As String)|\[\d{0,4}\])`;
const ASSIGN = raw`${CLOSE}${SPACE}(?:=>|:=|(?:\?{1,2}|\|\|)=|<-|[:=：](?![=:])|={2,3} ?${STRING})`;
const ATTRIBUTES = raw`["']?(?: [\w:]{1,30}="[^"\n]{0,80}"){0,3}`;
const SUBJECT = raw`(?: (?:for|of|on|to|in)(?: [\w.@-]{1,30}){1,3}?| \([\w ]{1,30}\))`;

function separator(before: Separator["before"], source: string): Separator {
  return { before, pattern: new RegExp(source, "y") };
}

/** The first that matches at the end of a name is taken. */
export const SEPARATORS = [
  // const apiKey: string = "…"
  separator("value", raw`${TYPE} {1,40}= {1,8}${STRING}`),
  // `name: PASSWORD` and then `value: …`, in YAML, JSON or XML
  separator("value", raw`${CLOSE},?(?:${BREAK}|${SPACE})[\\"]{0,4}[vV]alue[\\"]{0,4} {0,8}[:=] ?`),
  // A variable of Terraform
  separator("value", raw`" \{(?:\n[^\n}]{0,120}){0,4}?\n {0,8}default {0,20}= `),
  // <password>…</password>, and the <key> and <string> of a property list
  separator("element", raw`${ATTRIBUTES}>\s{0,40}(?=[^<\n]{1,512}(?:\n {0,40})?<\/)`),
  separator("element", raw`${ATTRIBUTES}>\s{0,40}(?:<value>|<!\[CDATA\[)`),
  separator("element", raw`<\/(?:key|name)>\s{0,40}<(?:string|value)>`),
  // <b>Password:</b> …, and the next cell of an HTML table
  separator("text", raw`:?<\/(?:b|strong|em|code|t[dh]|dt)>:?\s{0,40}(?:<\w{1,6}>){0,2}`),
  // A property of C# or Kotlin, an attribute of JSX
  separator("value", raw`(?: \{ get;[\w ;]{0,20}\} = |(?:: \w{1,20})? by lazy \{ |=\{)${STRING}`),
  // A YAML value with an anchor or a tag
  separator("value", raw`: (?:&[\w-]{1,40}|!!\w{1,10}) `),
  // Text that HTML or a URL has escaped
  separator("text", raw`(?:&quot;)? ?[:=] ?&quot;|(?:%22)?%3[AD](?:%22)?`),
  separator("block", raw`(?:: [|>][+-]?| ?= ?<<[-~]?[A-Z]{1,10})${BREAK}`),
  // A string that a formatter moved to the next line, but not a docstring
  separator("value", raw`${CLOSE} ?[:=] ?[([\\]?${BREAK}${STRING}(?!"""|''')`),
  // A word that has the next line to itself
  separator(
    "text",
    raw`${CLOSE}:\*{0,2}(?:${BREAK}){1,2}(?:\x60{3}\w{0,10}\n)?(?=\S{1,512}(?:\n|$))`,
  ),
  // A default, as in ${PASSWORD:-…} and env.PASSWORD ?? "…"
  separator("value", raw`:-|${CLOSE} (?:\|\||\?\?|\?:|or) ${STRING}`),
  // token = SecretStr("…"), though most calls only look a secret up
  separator("text", raw`${ASSIGN} {0,8}(?:new )?[\w:.]{1,30}\(${STRING}`),
  // password = …, "password": …, **Password:** …
  separator("value", raw`${ASSIGN}(?:[*_]{1,2}(?= ))?${SPACE}(?:\[(?=${QUOTE}))?`),
  // gh secret set TOKEN --body …
  separator("value", raw` (?:--body|--value|-b)[ =]`),
  // setPassword("…"), define("PASSWORD", "…")
  separator("text", raw`(?:\(|${QUOTE}, ?(?:default=)?)${STRING}`),
  // password …, the password for staging is …
  separator(
    "text",
    raw`${CLOSE}(?:${SUBJECT}?(?: (?:is|was)(?: now| (?:set|reset|changed) to)?:?|:)|'s| to| [-–—→])?[ \t]{1,80}`,
  ),
];
