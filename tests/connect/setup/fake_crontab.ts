import { dirname } from "@std/path";
import type { Scratch } from "../../support/scratch.ts";

/** An environment whose `crontab` keeps its table in `~/table`. `list` is what `-l` runs. */
export function fakeCrontab(s: Scratch, list = 'cat "$HOME/table"') {
  const script = `#!/bin/sh\nif [ "$1" = -l ]; then ${list}; else cat > "$HOME/table"; fi\n`;
  const bin = dirname(s.write("bin/crontab", script, { mode: 0o755 }));
  return { env: { ...s.env, PATH: `${bin}:${s.env.PATH}` } };
}

/** Runs a line of a crontab as cron does: in `sh`, at home, with a short PATH. */
export function runJob(s: Scratch, line: string) {
  const command = line.replace(/^(\S+ ){5}/, "").replaceAll("\\%", "%");
  const env = { LOGBOOK_DIR: "", PATH: "/usr/bin:/bin" };
  return s.run(["-c", command], { env, cwd: s.home }, ["/bin/sh"]);
}
