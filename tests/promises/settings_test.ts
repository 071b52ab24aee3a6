/** Shell profiles and `config.json` outlive a release, so each name in them keeps its meaning. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { SETUP_COMMAND } from "../../lib/cli/commands/setup.ts";
import type { Env, Logbook } from "../../lib/mod.ts";
import { ClaudeLog } from "../support/builders.ts";
import { configure } from "../support/homes.ts";
import { posixTest, type Scratch, test } from "../support/scratch.ts";
import { assertKept } from "./pinned.ts";

/** Where logbook stores, reads and sets up. */
async function placesOf(logbook: Logbook): Promise<string[]> {
  const places = [`stores in ${logbook.dir}`];
  for (const { kind, root } of logbook.sources()) places.push(`reads ${kind} in ${root}`);
  for (const tool of SETUP_COMMAND.choices) {
    const steps = await logbook.setupSteps(tool, { command: ["logbook"] });
    // The words before the path are for people, and may change.
    for (const { where } of steps) places.push(`sets up ${tool} in ${where.match(/\/.*/)}`);
  }
  return places;
}

/** The variables that `use` looks at. */
async function variablesReadBy(s: Scratch, use: (logbook: Logbook) => Promise<unknown>) {
  const names = new Set<string>();
  const env: Env = new Proxy({ HOME: s.home }, {
    get(values, name: string) {
      if (name) names.add(name);
      return values[name];
    },
  });
  await use(s.open({ env }));
  return names;
}

posixTest("the variables that name a folder or the calling session are kept", async (s) => {
  // In a fact, `$` stands for the variable's value.
  const facts = [];
  const folder = join(s.root, "chosen");
  for (const name of await variablesReadBy(s, placesOf)) {
    const places = await placesOf(s.open({ env: { HOME: s.home, [name]: folder } }));
    for (const place of places.filter((place) => place.includes(folder))) {
      facts.push(`${name}: ${place.replaceAll(folder, "$")}`);
    }
  }

  await s.open({ env: { HOME: s.home } }).create({ id: "caller" });
  for (const name of await variablesReadBy(s, (logbook) => logbook.plan(".").catch(() => {}))) {
    const logbook = s.open({ env: { HOME: s.home, [name]: "caller" } });
    const session = await logbook.session(".", "write").catch(() => undefined);
    if (session) facts.push(`${name}: names a session of ${session.source}`);
  }
  assertKept("environment", (isListed) => facts.filter((fact) => isListed(fact.split(":")[0])));
});

// An unknown key is refused, so to be read at all is to be known.
test("every key of config.json is still read", async (s) => {
  const log = new ClaudeLog("nightly").user("Run the tests");
  s.write(join("ci", log.path), log.text);
  configure(s, {
    origins: {
      ci: { home: "~/ci" },
      devbox: { ssh: "me@devbox.invalid", command: "/opt/logbook", timeout: "20s" },
    },
  });
  const sessions = await s.open({ origins: ["ci"] }).list();
  assertEquals(sessions.map(({ origin, id }) => [origin, id]), [["ci", "nightly"]]);
});
