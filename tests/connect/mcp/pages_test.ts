import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { reply, user } from "../../support/builders.ts";
import { test } from "../../support/scratch.ts";
import { bytesReadOf } from "../../support/wrapped_fs.ts";

const MORE = /\n\nThere is more: call again with offset (\d+)\.$/;

test("later pages of read_session fold no log, and the pages join up to the whole", async (s) => {
  const session = await s.logbook.create({ id: "long" });
  const turn = (at: number) => [user(`${at} ${"🙂".repeat(9000)}`), reply("ok ".repeat(at) + at)];
  await session.record(Array.from({ length: 12 }, (_, at) => turn(at)).flat());
  const tool = (await s.logbook.toolset({ recall: true })).tools.find(({ name }) =>
    name === "read_session"
  );
  const page = async (offset: number) =>
    (await tool.call({ session: "long", offset }, { session: "caller" })).text;

  const pages = [await page(0)];
  const offsets = [0];
  const bytes = await bytesReadOf(session.path, async () => {
    for (let more; (more = MORE.exec(pages.at(-1)));) {
      offsets.push(Number(more[1]));
      pages.push(await page(offsets.at(-1)));
    }
  });
  const whole = [...await session.export()].join("");
  const joined = pages.map((text) => text.replace(MORE, "")).join("");
  assert(pages.length > 10 && pages.every((text) => text.isWellFormed()));
  assert(joined === whole.slice(whole.indexOf("## User")), "the pages differ from the export");
  assertEquals(bytes, 0);

  assertEquals(await page(offsets[3]), pages[3]);
  await session.append(user("added since"));
  assertStringIncludes(await page(joined.length), "added since");
});
