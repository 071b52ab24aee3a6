import { assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join } from "@std/path";
import { readPage } from "../support/examples.ts";
import { ROOT } from "../support/program.ts";

const proseOf = (page: string) => readPage(page).replace(/^```[^]*?^```/gm, "");

/** The names that GitHub gives to a page's headings. */
function anchorsIn(page: string): string[] {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((text) => text.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

Deno.test("every link within the manual leads to a file and a heading", () => {
  const guides = [...Deno.readDirSync(join(ROOT, "docs"))].map(({ name }) => join("docs", name))
    .filter((path) => path.endsWith(".md"));
  const broken = [];
  for (const page of ["README.md", ...guides]) {
    for (const [link, file, anchor] of proseOf(page).matchAll(/\]\(([\w./-]*)(?:#([^)]+))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      const exists = existsSync(join(ROOT, target));
      if (!exists || (anchor && !anchorsIn(target).includes(anchor))) broken.push(page + link);
    }
  }
  assertEquals(broken, []);
});
