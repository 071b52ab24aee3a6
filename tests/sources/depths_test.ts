import { assertEquals } from "@std/assert";
import { backdate, filesIn, test } from "../support/scratch.ts";

async function answers(logbook) {
  return [
    await logbook.status({ all: true }),
    (await logbook.list()).map(({ path: _, ...summary }) => summary),
    await logbook.tail({ count: Infinity }),
    await logbook.usage({ by: "session" }),
    await logbook.usage({ by: "model" }),
    await logbook.usage({ by: "project" }),
    await logbook.check(),
  ];
}

for (const kind of ["claude-code", "codex", "pi"] as const) {
  test(`${kind}: rows, lines and usage are the same with bodies parsed or left out`, async (s) => {
    const logs = filesIn(s.sample(kind)).filter((path) => path.endsWith(".jsonl")).map((
      path,
    ) => [path, Deno.readTextFileSync(path)]);
    // The kernel reads only long files, and hands back any line that begins with a space.
    const results = [];
    for (const indent of ["", " "]) {
      for (const [path, text] of logs) {
        backdate(s.write(path, `${" ".repeat(20_000)}\n${text.replace(/^\{/gm, `${indent}{`)}`), 1);
      }
      results.push(await answers(s.open({ cache: false })));
    }
    assertEquals(results[0], results[1]);
  });
}
