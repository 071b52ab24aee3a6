/**
 * How often `blame` names a session, and how often the right one. `$ENTIRE_CLONES` is a folder of
 * clones of repositories that use Entire. Its records are the truth, and `blame` gets only the logs.
 */
import { join } from "@std/path";
import { InputError, openLogbook } from "../../lib/mod.ts";
import { layOut } from "./entire.ts";
import { limitRow, scratch } from "./program.ts";

type Counts = { commits: number; named: number; right: number };

const clones = Deno.env.get("ENTIRE_CLONES");

export const benches: Record<string, () => Promise<void>> = !clones ? {} : {
  async blame_quality() {
    const total: Counts = { commits: 0, named: 0, right: 0 };
    for (const name of [...Deno.readDirSync(clones)].map(({ name }) => name).sort()) {
      const [cwd, home] = [join(clones, name), join(scratch, name)];
      const truth = layOut(cwd, home);
      const logbook = openLogbook({ env: { HOME: home, PATH: Deno.env.get("PATH") }, cwd });
      const counts: Counts = { commits: truth.size, named: 0, right: 0 };
      for (const [commit, sessions] of truth) {
        // A commit that is refused as too large counts as a miss.
        const [first] = await logbook.blame(commit).catch((error) => {
          if (error instanceof InputError) return [];
          throw error;
        });
        if (first) counts.named++;
        if (sessions.includes(first?.session)) counts.right++;
      }
      report(name, counts);
      for (const key in total) total[key] += counts[key];
    }
    report("all of them", total);
  },
};

function report(name: string, { commits, named, right }: Counts): void {
  const percent = (part: number, whole: number) => `${(100 * part / whole || 0).toFixed(1)}%`;
  limitRow(
    `\`blame\` of ${commits} commits in ${name}`,
    `${percent(named, commits)} named, ${percent(right, named)} of those right`,
    "70%, 93%",
    commits > 0 && named >= 0.7 * commits && right >= 0.93 * named,
  );
}
