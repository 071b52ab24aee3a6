import { assert, assertEquals } from "@std/assert";
import { readTranscript } from "../../../lib/mod.ts";
import { ClaudeLog } from "../../support/builders.ts";
import { test } from "../../support/scratch.ts";

const hourOfCache = {
  input_tokens: 10,
  output_tokens: 1000,
  cache_creation_input_tokens: 100_000,
  cache_creation: { ephemeral_1h_input_tokens: 100_000, ephemeral_5m_input_tokens: 0 },
};
const saying = (id: string, output_tokens: number) => ({ id, usage: { output_tokens } });
const LOGS = {
  "one-hour cache writes": (log) => log.reply("a", { usage: hourOfCache }),
  "a reply over several lines": (log) =>
    log.reply("a", saying("m1", 10_000)).reply("b", saying("m1", 50_000)),
  "a reply that comes again later": (log) =>
    log.reply("a", saying("m1", 50_000)).user("more").reply("b", saying("m2", 20_000))
      .user("again").reply("a", saying("m1", 50_000)),
};

for (const [name, fill] of Object.entries(LOGS)) {
  test(`an export and a transcript cost what usage says, with ${name}`, async (s) => {
    const log = fill(new ClaudeLog("one").user("go"));
    s.write(log.path, log.text);
    const { total } = await s.logbook.usage();
    assert(total.cost_usd > 0.5);
    const session = await s.logbook.session("one");
    const { usage } = await readTranscript(await session.saveTranscript({ agentsDir: "agents" }));
    assertEquals([usage.cost_usd, usage.output_tokens], [total.cost_usd, total.output]);
    const [, shown] = /Cost:\*\* \$([\d.]+)/.exec([...await session.export()].join(""));
    assertEquals(Number(shown).toFixed(4), total.cost_usd.toFixed(4));
  });
}
