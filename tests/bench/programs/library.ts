import { openLogbook } from "../../../lib/mod.ts";
import { COUNT, textOf, timed } from "./workload.mjs";

const BATCH = 1000;
const [task, dir] = Deno.args;
const logbook = openLogbook({ dir });

async function append() {
  const session = await logbook.create({ id: "long" });
  for (let first = 0; first < COUNT; first += BATCH) {
    await session.record(Array.from({ length: BATCH }, (_, at) => {
      const content = [{ type: "text", text: textOf(first + at) }];
      const usage = { input: 100, output: 20, cache_read: 0, cache_write: 0 };
      return at % 2
        ? { type: "message", role: "assistant", content, usage }
        : { type: "message", role: "user", content };
    }));
  }
  return COUNT;
}

async function open() {
  return (await (await logbook.session("long")).nodes()).length;
}

await timed(task === "append" ? append : open);
