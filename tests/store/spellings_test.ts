import { assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { fs } from "../../lib/base/platform/mod.ts";
import { ConflictError } from "../../lib/mod.ts";
import { filesIn, jsonLines, sleep, test } from "../support/scratch.ts";
import { wrapping } from "../support/wrapped_fs.ts";

test("a large store is not listed to create or find, and ids still conflict by case", async (s) => {
  // As a release without the index does it.
  const addByHand = (id: string) => {
    const header = { seq: 1, time: "2026-03-01T09:00:00.000Z", type: "session", active: null };
    s.write(join(s.dir, "sessions", id, "events.jsonl"), jsonLines({ ...header, format: 1, id }));
  };
  for (let at = 0; at < 210; at++) addByHand(at % 2 ? `Old-${at}` : `old-${at}`);
  const logbook = s.open({ sync: false });
  const refused = async (...ids: string[]) => {
    for (const id of ids) await assertRejects(() => logbook.create({ id }), ConflictError);
  };
  await logbook.create({ id: "First" });
  const ignoresCase = fs.exists(join(s.dir, "SESSIONS"));

  let listings = 0;
  {
    using _ = wrapping(fs, ["list"], (list) => (folder) => {
      if (folder === join(s.dir, "sessions")) listings++;
      return list(folder);
    });
    for (const id of [undefined, "Mixed", "plain", "12345", "Gone"]) await logbook.create({ id });
    for (const id of ["Mixed", "12345"]) await logbook.session(id, "read");
  }
  if (!ignoresCase) assertEquals(listings, 0);
  await (await logbook.session("Gone")).remove();
  await logbook.create({ id: "gone" });
  await refused("old-1", "OLD-1", "OLD-2", "first", "mixed", "MIXED", "Plain", "Gone");

  await sleep(20);
  addByHand("Later");
  await refused("later");
  await logbook.create({ id: "Last" });
  // Lost power may leave any of the index's files empty.
  for (const path of filesIn(join(s.dir, "locks"))) if (/\d$/.test(path)) s.write(path, "");
  await refused("last", "later", "old-1");
});
