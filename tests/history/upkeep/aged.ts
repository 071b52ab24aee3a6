/** Sessions and logs of a given age, and ways to see what a store still has. */
import { gunzipSync } from "node:zlib";
import { ClaudeLog, reply } from "../../support/builders.ts";
import { backdate, DAY, decode, filesIn, type Scratch } from "../../support/scratch.ts";

export const idsIn = async (s: Scratch) => (await s.open().list()).map(({ id }) => id).sort();

/** The store's files that hold a text, compressed or not. */
export const holding = (s: Scratch, text: string) =>
  filesIn(s.dir).filter((path) => {
    const bytes = Deno.readFileSync(path);
    return decode(path.endsWith(".gz") ? gunzipSync(bytes) : bytes).includes(text);
  });

/** Creating a subagent writes to its parent's log, so the times of the files are set at the end. */
export async function ownSessions(s: Scratch, days: number, sessions: Record<string, object>) {
  const made = {};
  for (const [id, details] of Object.entries(sessions)) {
    made[id] = await s.daysAgo(days).create({ id, ...details });
    await made[id].append(reply(`said by ${id}`));
  }
  for (const id in made) backdate(made[id].path, days);
  return made;
}

export function claudeLog(s: Scratch, id: string, days: number, fields = {}, name?: string) {
  const log = new ClaudeLog(id, s.cwd, Date.now() - days * DAY)
    .user(`said by ${id}`, fields).reply("done", { stop_reason: "end_turn" }, fields);
  const path = s.write(name ?? log.path, log.text);
  backdate(path, days);
  return path;
}
