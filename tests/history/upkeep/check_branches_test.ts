/** A text leaves the path only if a person rewound, or a compaction replaced it. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { user } from "../../support/builders.ts";
import { FIXTURES, SAMPLES, test } from "../../support/scratch.ts";

async function unexplained(logbook) {
  const { sessions, problems } = await logbook.check();
  return { sessions, found: problems.filter(({ message }) => message.includes("off the path")) };
}

for (const kind of Object.keys(SAMPLES) as (keyof typeof SAMPLES)[]) {
  test(`check: every branch in the samples of ${kind} is explained`, async (s) => {
    s.sample(kind);
    const { sessions, found } = await unexplained(s.logbook);
    assert(sessions > 0);
    assertEquals(found, []);
  });
}

test("check: every branch in the logs that are easy to misread is explained", async (s) => {
  let checked = 0;
  for (const { name, isDirectory } of Deno.readDirSync(join(FIXTURES, "misread"))) {
    if (!isDirectory) continue;
    s.copy(join(FIXTURES, "misread", name), name);
    const home = join(s.home, name);
    const { sessions, found } = await unexplained(
      s.open({ env: { ...s.env, HOME: home, USERPROFILE: home } }),
    );
    assertEquals(found, [], name);
    checked += sessions;
  }
  assert(checked > 30, `only ${checked} sessions were found`);
});

test("check: a fork in logbook's own log explains its branch", async (s) => {
  const session = await s.logbook.create();
  await session.append(user("one"));
  const [{ id }] = await session.nodes();
  await session.append({ role: "assistant", content: "first try" });
  await session.fork(id);
  await session.append({ role: "assistant", content: "second try" });
  assertEquals([(await session.tree()).length, (await s.logbook.check()).problems], [3, []]);
});
