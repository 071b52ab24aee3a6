/** `read` in the middle of, and `session info` on, one long Claude Code log, against a short one. */
import { assertStringIncludes } from "@std/assert";
import { walkSync } from "@std/fs";
import { basename, join } from "@std/path";
import { openLogbook } from "../../lib/mod.ts";
import { type Contender, race } from "./measure.ts";
import { logbook, row, scratch, wipe } from "./program.ts";
import { corpus, run } from "./setup.ts";

const SESSION_LOG = /\/projects\/[^/]+\/[0-9a-f-]{36}\.jsonl$/;

/** Reads at the middle turn of a made session of about that size. */
async function readingOf(megabytes: number) {
  const home = join(scratch, `${megabytes}`);
  await run(["cp", "--recursive", (await corpus(1, megabytes)).home, home]);
  const [{ path }] = walkSync(home, { match: [SESSION_LOG] });
  const id = basename(path, ".jsonl");
  const session = await openLogbook({ env: { HOME: home }, cwd: home, cache: false }).session(id);
  const { turns } = await session.read();
  const { node, number } = turns[Math.floor(turns.length / 2)];
  const piped: Contender = {
    command: [...logbook, "read", id, "--at", node],
    home,
    check: (stdout) => assertStringIncludes(stdout, `turn ${number} of`),
  };
  const info: Contender = {
    command: [...logbook, "session", "info", id, "--json"],
    home,
    check: (stdout) => assertStringIncludes(stdout, id),
  };
  const grow = () => {
    const message = { role: "user", content: "Carry on" };
    const line = JSON.stringify({ type: "user", uuid: crypto.randomUUID(), message });
    Deno.writeTextFileSync(path, `${line}\n`, { append: true });
  };
  return {
    size: `${Math.round(Deno.statSync(path).size / 1e6)} MB`,
    "First `read --at`": { ...piped, before: () => wipe(join(home, ".local")) },
    "Next `read --at`": { ...piped, before: grow },
    "First `session info`": { ...info, before: () => wipe(join(home, ".local")) },
    "Next `session info`": { ...info, before: grow },
    "Next opening of the reader": {
      ...piped,
      before: grow,
      until: new RegExp(`turn ${number} of`),
    },
  };
}

export const benches: Record<string, () => Promise<void>> = {
  async read() {
    const [{ size, ...long }, short] = [await readingOf(120), await readingOf(1)];
    for (const [work, contender] of Object.entries(long)) {
      const [onLong, onShort] = await race(7, contender, short[work]);
      row(`${work}, ${size}`, onLong, `at ${short.size}`, onShort, { cpu: 1.5 });
    }
  },
};
