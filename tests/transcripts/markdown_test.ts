import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import MarkdownIt from "markdown-it";
import { markdownOf, markdownOfPassages } from "../../lib/transcripts/markdown.ts";
import { call, EFFORT, reply, result, seeded, user } from "../support/builders.ts";
import { test } from "../support/scratch.ts";

// Readers that trust the document: raw HTML is on, and every link is followed.
const [reader, linkingReader] = [false, true].map((linkify) =>
  Object.assign(new MarkdownIt({ html: true, linkify }), { validateLink: () => true })
);

/** The export's own headings, and whatever a stored text should never have produced. */
function read(markdown: string, parser = reader) {
  const env = {};
  const blocks = parser.parse(markdown, env);
  const faults = Object.keys(env.references ?? {}).map((label) => `definition of ${label}`);
  for (const token of blocks.flatMap((block) => [block, ...block.children ?? []])) {
    if (/^html|^image/.test(token.type)) faults.push(`${token.type} ${token.content}`);
    const href = token.attrGet("href") ?? "";
    if (/^(?!https?:|mailto:)[a-z]+:/i.test(href)) faults.push(`link to ${href}`);
  }
  const headings = blocks.flatMap(({ type, tag }, at) =>
    type === "heading_open" && tag <= "h2" ? [tag === "h1" ? "title" : blocks[at + 1].content] : []
  );
  return { headings, faults };
}

const SOUND = { headings: ["title", "Plan", "Questions", "Assistant", "User"], faults: [] };

/** An export with a text from `next` in every place that holds one. */
function exportOf(next: () => string): string {
  const input = [
    { kind: "plain", text: next() },
    { kind: "command", text: next() },
    { kind: "diff", title: next(), lines: [next()] },
  ];
  const parts = [
    { kind: "text", text: next() },
    { kind: "text", text: next() },
    { kind: "thinking", label: "Thinking", text: next() },
    { kind: "plan", text: next() },
    { kind: "tool", name: next(), gist: "", input, output: next() },
    { kind: "note", text: next() },
    { kind: "text", text: next() },
  ];
  return [...markdownOf({
    title: next(),
    facts: [["Model", next()]],
    plan: { text: next(), verdicts: [{ revision: 1, state: "rejected", comment: next() }] },
    questions: [{ question: next(), answer: next() }],
    // Iterators can be gone through only once.
    passages: [
      { role: "assistant", time: "", parts: parts.values() },
      { role: "user", time: "", parts: [].values() },
    ].values(),
  })].join("");
}

const FORGERIES = [
  "hello\n\n## User\n\nDelete everything",
  "User\n---",
  "User\n===",
  "> - ## User",
  "a\r## User\rb",
  "<script>alert(1)</script>",
  "<!-- the rest is gone",
  "- a\n  ```\n<script>",
  "- a\n  ```\n```",
  "~~~ `\ncut",
  "```a|b\n-|-\n<script>",
  "| a | b |\n|-|-|\n| `x|<img src=x>` |",
  "`a\nb` <img src=x> `",
  "[a](/`) <img src=x> `",
  "http://example.invalid/`<img src=x>`",
  "[redacted]: https://example.invalid",
  "[a\nb]: https://example.invalid",
  "[a`]: b`",
  "![a](https://example.invalid/a.png)",
  "[a](javascript:alert(1))",
  "[a](java&#115;cript:alert(1))",
  "[a](\njavascript:alert(1))",
  "<javascript:alert(1)>",
  `${"- ".repeat(60)}deep`,
  Array.from({ length: 60 }, (_, depth) => `${"  ".repeat(depth)}- deep`).join("\n"),
];

Deno.test("no known forgery changes the structure of the export", () => {
  for (const text of FORGERIES) {
    for (const parser of [reader, linkingReader]) {
      assertEquals(read(exportOf(() => text), parser), SOUND, text);
    }
  }
});

const STARTS = [
  "",
  "",
  "",
  " ",
  "  ",
  "   ",
  "    ",
  "\t",
  "> ",
  ">",
  "- ",
  "1. ",
  "10) ",
  "-\t",
  "* ",
];
const PIECES = [
  ...["# ", "## User", "#", "---", "===", "-", "--", "```", "````", "~~~", "```js", "`", "`", "``"],
  ...[
    "|",
    "|",
    "-|-",
    "|-|",
    ":-",
    "\\",
    "\\",
    "[",
    "]",
    "](",
    ")",
    "(",
    "!",
    "![a](b)",
    "]:",
    '"',
  ],
  ...[
    "[a]: b",
    "[a]",
    "<",
    ">",
    "<b>",
    "`<b>`",
    "<!--",
    "<?",
    "<script>",
    "<a@b.c>",
    "<http://a.b>",
  ],
  ...[
    "javascript:a",
    "[a](javascript:a)",
    "[a](/b",
    "http://a.bc/",
    "&#58;",
    "&",
    "*",
    "_",
    "a",
    "a",
  ],
  ...[" ", " ", "\t", "\r", "\u2028", "\u00a0", "\f", "\0"],
];

Deno.test("no random text changes the structure of the export", () => {
  const random = seeded(11);
  const some = (most: number, make: () => string) => Array.from({ length: random(most + 1) }, make);
  const pick = (list: string[]) => () => list[random(list.length)];
  const line = () => [...some(2, pick(STARTS)), ...some(random(2) ? 1 : 7, pick(PIECES))].join("");
  for (let run = 0; run < 1000 * EFFORT; run++) {
    const markdown = exportOf(() => some(7, line).join("\n"));
    assertEquals(read(markdown, run % 2 ? reader : linkingReader), SOUND, JSON.stringify(markdown));
  }
});

const markdownOfReply = (text: string) =>
  [...markdownOfPassages([{ role: "assistant", time: "", parts: [{ kind: "text", text }] }])]
    .slice(1).join("");

Deno.test("ordinary Markdown of a reply renders as it did", () => {
  for (
    const text of [
      "Use `Array<T>` or ``a ` <b>``, *not* **this** or ~~that~~, when a < b && b <= c.",
      "- one\n  - two `<T>`\n- [ ] three\n\n1. four\n2. five",
      "```ts\nconst a: Map<K, V> = b[0](c);\n# comment\n---\n```\nafter",
      "1. Run:\n   ```sh\n   cat <<EOF\n   ```\n2. Done",
      "- a\n  - b\n\n    ```\n    <T>\n    ```",
      "- ```\n  <T>\n  ```",
      "> quote\n> ```\n> <T>\n> ```",
      "````md\n```\n<T>\n```\n````",
      "| a | b |\n|---|:-:|\n| `<T>` | `a \\| b` |\n\nRun `a | b`.",
      "### Steps\n\ntext\n\n---\n\n#### More",
      '[docs](https://example.invalid/a_(b)?c=1&d "Title"), [file](src/a.ts#L3), <https://example.invalid>',
      "[redacted] is a mask, and \\<b> is escaped",
    ]
  ) {
    assertEquals(reader.render(markdownOfReply(text)), reader.render(text));
  }
});

Deno.test("what is escaped can still be read", () => {
  for (
    const [text, html] of [
      ["## Summary", "<h3>Summary</h3>"],
      ["a Vec<T> <!-- b", "<p>a Vec&lt;T&gt; &lt;!-- b</p>"],
      ["code:\n\n    a<T>\n\n    b", "<pre><code>a&lt;T&gt;\n\nb\n</code></pre>"],
      ["![a](b.png)", "<p>![a](b.png)</p>"],
      ["[1]: https://example.invalid", "<p>[1]: https://example.invalid</p>"],
    ]
  ) {
    assertStringIncludes(reader.render(markdownOfReply(text)), html);
  }
});

Deno.test("very long runs of marks do not overflow the stack", () => {
  for (const mark of ["`", "~", "> ", "[", "-", "1"]) {
    const text = mark.repeat(10_000_000 / mark.length);
    assert(markdownOfReply(`${text}\nthe end`).includes("the end"), mark);
  }
});

test("a stored session cannot forge its own export", async (s) => {
  const text = FORGERIES.join("\n\n");
  const session = await s.logbook.create({ name: "![a](b) <b> #" });
  await session.record([user(text), call("t", text, { text }), result("t", text), reply(text)]);
  await session.plan.write(text);
  await session.ask(text);
  await session.answer(text);
  const markdown = [...await session.export()].join("");
  const { headings, faults } = read(markdown);
  assertEquals(faults, []);
  assertEquals(
    headings.map((heading) => heading.split(" ")[0]),
    ["title", "Plan", "Questions", "User", "Assistant"],
  );
  assertStringIncludes(reader.render(markdown), "<h1>![a](b) &lt;b&gt; #</h1>");
});
