import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { toFileUrl } from "@std/path";
import { call, reply, result, user } from "../support/builders.ts";
import { Scratch, test } from "../support/scratch.ts";

const exported = async (session, options = {}) => [...await session.export(options)].join("");

// Made of pieces, so that no scanner takes this file for a leak.
const SECRET = "Zx9".repeat(12);
const LEAKS = [
  `sk-ant-api03-${SECRET}`,
  `ghp_${SECRET}`,
  `xoxb-${SECRET}`,
  `eyJhbGciOiJIUzI1NiJ9.${SECRET}.${SECRET}`,
  `postgres://app:${SECRET}@db.example/shop`,
  `export DB_PASSWORD=${SECRET}`,
  `{"apiKey": "${SECRET}"}`,
  `client_secret: '${SECRET} and more'`,
  `Authorization: Basic ${SECRET}`,
  `mysql --password ${SECRET}`,
  `-----BEGIN RSA ${"PRIVATE"} KEY-----\n${SECRET}\n-----END RSA PRIVATE KEY-----`,
  `-----BEGIN OPENSSH ${"PRIVATE"} KEY-----\n${SECRET}`,
  `ghp_\x1b[0m${SECRET}`,
];

test("secrets are masked wherever they stand, unless that is turned off", async (s) => {
  for (const leak of LEAKS) {
    const session = await s.logbook.create();
    await session.record([
      user(leak),
      call("t", "Bash", { command: leak }),
      result("t", leak),
      reply(leak),
    ]);
    await session.plan.write(leak);
    await session.plan.ready();
    await session.plan.reject({ comment: leak });
    await session.ask(leak);
    await session.answer(leak);
    for (const format of ["md", "html", "atif"]) {
      assert(!(await exported(session, { format })).includes("Zx9Zx9"), `${format}: ${leak}`);
      assert((await exported(session, { format, redact: false })).includes(SECRET));
    }
  }
});

test("Markdown shows the plan, verdicts, tools and usage, and no fence swallows the rest", async (s) => {
  const session = await s.logbook.create({ name: "Cart total" });
  const usage = { input: 1200, output: 80, cost_usd: 0.25 };
  await session.record([
    user("The token count is wrong"),
    call("t"),
    result("t", "```\nx"),
    reply("```js\ncut", { usage }),
  ]);
  await session.plan.write("# Round once");
  await session.plan.ready();
  await session.plan.approve({ comment: "Go on" });
  const text = await exported(session);
  for (
    const part of [
      "# Cart total",
      "> ### Round once",
      "approved: Go on",
      "1,200 in",
      "$0.25",
      "The token count is wrong",
      "````\n```\nx\n````",
      "```js\ncut\n```",
    ]
  ) {
    assert(text.includes(part), part);
  }
});

test("a title is cut from its prompt only once that is masked", async (s) => {
  const titleOf = async (prompt: string) => {
    const session = await s.logbook.create();
    await session.append(user(prompt));
    return (await exported(session)).split("\n")[0];
  };
  const secret = 'DB_PASSWORD="Tr0ub4dor horse battery staple 99 and some more"';
  const title = await titleOf(`Please log in to the database with ${secret}`);
  assert(title.includes("Please log in") && !title.includes("Tr0ub4dor"), title);
  assert((await titleOf("合計".repeat(50))).startsWith("# 合計合計"));
});

const CHROMIUM = ["/usr/bin/chromium", "/usr/bin/chromium-browser"].find((path) =>
  existsSync(path)
);

const MARKUP = [
  "<script>window.ran = 1</script>",
  '<img src="https://example.invalid/a.png" onerror="window.ran = 1">',
  "![picture](https://example.invalid/b.png)",
  "[link](javascript:window.ran=1)",
  "<javascript:window.ran=1>",
  '</pre></title></style><iframe src="https://example.invalid/c"></iframe>',
];

Deno.test({
  name: `in a browser, stored markup is text: nothing runs and nothing is fetched${
    CHROMIUM ? "" : " (skipped: no chromium in /usr/bin)"
  }`,
  ignore: !CHROMIUM,
  // The browser's driver keeps timers and pipes of its own.
  sanitizeOps: false,
  sanitizeResources: false,
}, async () => {
  await using s = new Scratch();
  const text = MARKUP.join("\n\n");
  const session = await s.logbook.create({ name: text, model: text });
  const image = { type: "image", mime_type: "image/png", data: '"onerror="window.ran=1' };
  await session.record([
    user(text),
    call("t", text, { command: text }),
    result("t", text),
    reply([image, { type: "thinking", text }]),
  ]);
  await session.plan.write(text);
  const url = toFileUrl(s.write("page.html", await exported(session, { format: "html" }))).href;

  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: CHROMIUM, env: s.env });
  try {
    // With the page's own policy set aside, the escaping has to hold by itself.
    for (const bypassCSP of [false, true]) {
      const page = await browser.newPage({ bypassCSP, viewport: { width: 360, height: 700 } });
      const requests = [];
      await page.route("**", (route) => {
        requests.push(route.request().url());
        return route.request().url() === url ? route.continue() : route.abort();
      });
      await page.goto(url);
      assertEquals(requests, [url]);
      assertEquals(await page.evaluate("window.ran"), undefined);
      assertEquals(
        await page.locator("script, iframe, img, [onerror], a:not([href^='https:'])").count(),
        0,
      );
      const shown = await page.locator("article.user").innerText();
      for (const at of [0, 1, 3, 4, 5]) assert(shown.includes(MARKUP[at]), MARKUP[at]);
      assertEquals(await page.evaluate("document.documentElement.scrollWidth"), 360);
    }
  } finally {
    await browser.close();
  }
});

test("a page has an outline of its prompts, with each turn's context and cost", async (s) => {
  const session = await s.logbook.create({ cwd: "/shop" });
  const used = (input, cost_usd) => ({ usage: { input, output: 1, cache_read: 50, cost_usd } });
  await session.record([
    user(`Fix <b>the cart</b> with ${LEAKS[1]}`),
    {
      ...call("t", "Write", { file_path: "/shop/src/cart.js", content: "/shop/x" }),
      ...used(50, 1),
    },
    result("t", "ok"),
    { ...reply("Fixed."), ...used(150, 0.5) },
    user("Now the tax"),
    call("u", "Bash", { command: "diff /shop/a /shopping/a /old/shop/a" }),
    result("u", "ok"),
    { ...reply("Done."), ...used(350, 0.75) },
  ]);
  const page = await exported(session, { format: "html" });
  const all = (pattern) => Array.from(page.matchAll(pattern), ([, ...found]) => found.join(" "));
  assertEquals(all(/<article class="user" id="(.*?)"/g), ["turn-1", "turn-2"]);
  assertEquals(all(/<li value="\d"><a href="(.*?)" dir="auto">(.{11})/g), [
    "#turn-1 Fix &lt;b&g",
    "#turn-2 Now the tax",
  ]);
  assertEquals(all(/title="(Turn.*?)".*?--size:(.*?)"/g), [
    "Turn 1: 200 tokens 50.0%",
    "Turn 2: 400 tokens 100.0%",
    "Turn 1: $1.50 100.0%",
    "Turn 2: $0.75 50.0%",
  ]);
  assertEquals(all(/<p class="file">\w+ (.*?)</g), ["src/cart.js"]);
  assertEquals(all(/<b>Bash<\/b> (.*?)</g), ["diff a /shopping/a /old/shop/a"]);
  assert(page.includes("+/shop/x") && !page.includes(SECRET.slice(0, 9)));
});
