/** An application with many users: how its calls grow with the store, and its event loop. */
import { join } from "@std/path";
import { openLogbook } from "../../lib/mod.ts";
import { runToEnd } from "./measure.ts";
import { built, limitRow, scratch } from "./program.ts";

const SIZES = [100, 100_000];
const PER_USER = 10;

/** Writes the files itself, as a restored backup would, since 100,000 synced writes take long. */
async function filled(sessions: number, isScoped: boolean): Promise<string> {
  const model = await openLogbook({ dir: join(scratch, "model"), from: ["logbook"] }).create();
  await model.append({ role: "user", content: "Fix the cart total" });
  const log = Deno.readTextFileSync((await model.info()).path);
  const dir = join(scratch, `${isScoped ? "scoped" : "flat"}-${sessions}`);
  for (let at = 0; at < sessions; at++) {
    const id = `Chat-${isScoped ? at % PER_USER : at}`;
    const home = isScoped ? join(dir, "scopes", `@user-${Math.floor(at / PER_USER)}`) : dir;
    Deno.mkdirSync(join(home, "sessions", id), { recursive: true });
    Deno.writeTextFileSync(join(home, "sessions", id, "events.jsonl"), log.replace(model.id, id));
  }
  await new Deno.Command("sync", { args: ["--file-system", dir] }).output();
  return dir;
}

async function timed(...args: string[]) {
  const command = [...await built("many_users.ts"), ...args];
  return JSON.parse((await runToEnd({ command, home: scratch })).stdout);
}

export const benches = {
  async users() {
    for (const layout of ["scoped", "flat"]) {
      const stores = [];
      for (const size of SIZES) stores.push(await filled(size, layout === "scoped"));
      for (const [call, [few, many]] of Object.entries(await timed(layout, ...stores))) {
        const figures = `${many.toFixed(2)} ms at 100,000, ${few.toFixed(2)} ms at 100`;
        limitRow(`${call}, ${layout}`, figures, "1.5", many <= 1.5 * few);
      }
    }
  },
  async stalls() {
    for (let round = 0; round < 5; round++) {
      const times = Object.entries(await timed("stalls", join(scratch, `chats-${round}`)));
      console.log(
        `50 chats: ${times.map(([name, ms]) => `${name} ${ms.toFixed(1)} ms`).join(", ")}`,
      );
    }
  },
};
