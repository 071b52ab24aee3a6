import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join, relative } from "@std/path";
import MarkdownIt from "markdown-it";
import { readPage } from "../support/examples.ts";
import { ROOT } from "../support/program.ts";
import { filesIn } from "../support/scratch.ts";

/** A page's links, and the anchors that GitHub gives its headings. */
function parse(page: string) {
  const links: string[] = [];
  const anchors = new Set<string>();
  const tokens = new MarkdownIt().parse(readPage(page), {});
  for (const [index, { type, children }] of tokens.entries()) {
    for (const child of children ?? []) {
      if (child.type === "link_open") links.push(child.attrGet("href"));
    }
    if (type !== "heading_open") continue;
    const title = tokens[index + 1].children.map(({ content }) => content).join("");
    anchors.add(title.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-"));
  }
  return { links, anchors };
}

Deno.test("every relative link in the manual leads to a file and a heading that exist", () => {
  const docs = filesIn(join(ROOT, "docs")).map((path) => relative(ROOT, path));
  const names = [
    "README.md",
    "CONTRIBUTING.md",
    "CHANGELOG.md",
    ...docs.filter((name) => name.endsWith(".md")),
  ];
  const pages = new Map(names.map((name) => [name, parse(name)]));
  assert(pages.get("README.md").links.length > 0);

  const broken = [];
  for (const [name, { links }] of pages) {
    for (const link of links.filter((link) => !URL.canParse(link))) {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(name), file) : name;
      const found = anchor
        ? pages.get(target)?.anchors.has(anchor)
        : existsSync(join(ROOT, target));
      if (!found) broken.push(`${name}: ${link}`);
    }
  }
  assertEquals(broken, []);
});
