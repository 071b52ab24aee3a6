/**
 * deno task bench [--source | --npm] [--logs HOME] [--rounds N] [NAME…]
 *
 * Races logbook against its peers, checks every answer, and prints Markdown rows. Linux only.
 * It builds and runs the offline binary, unless `$LOGBOOK_BINARY` names another.
 *
 *   --source     Run the source instead.
 *   --npm        Run the npm package on Node instead.
 *   --logs HOME  Run the benches of `logs.ts` on a copy of the real logs in HOME/.claude/projects.
 *   --rounds N   Take N samples for each figure, in place of the usual number.
 *   NAME…        Run only these benches. `growth` runs only when it is named.
 */
import { assert } from "@std/assert";
import { benches as blame } from "./blame.ts";
import { benches as blameQuality } from "./blame_quality.ts";
import { benches as langgraph } from "./langgraph.ts";
import { benches as logs } from "./logs.ts";
import { benches as longSession } from "./long_session.ts";
import { benches as manySessions } from "./many_sessions.ts";
import { benches as manyUsers } from "./many_users.ts";
import { options } from "./options.ts";
import { scratch, wipe } from "./program.ts";
import { benches as read } from "./read.ts";
import { benches as recall } from "./recall.ts";

const benches = {
  ...logs,
  ...recall,
  ...blame,
  ...blameQuality,
  ...!options.logs && { ...manySessions, ...manyUsers, ...longSession, ...read, ...langgraph },
};
const known = Object.keys(benches);
const names = options._.length > 0 ? options._ : known.filter((name) => name !== "growth");
for (const name of names) {
  assert(known.includes(name), `Cannot run "${name}": choose from ${known.join(", ")}`);
}

console.log("Each figure is CPU ms / wall ms / peak MiB.");
for (const name of names) {
  wipe(scratch);
  Deno.mkdirSync(scratch);
  await benches[name]();
}
wipe(scratch);
