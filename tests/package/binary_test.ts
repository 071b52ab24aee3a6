/** The compiled binary that `$LOGBOOK_BINARY` names. `.ci/run` builds one and sets that. */
import { join } from "@std/path";
import { test } from "../support/scratch.ts";
import { doMainJob } from "./main_job.ts";

const binary = Deno.env.get("LOGBOOK_BINARY");

test("the compiled binary does the main job, with no other program to call on", async (s) => {
  const copy = join(s.home, "logbook");
  Deno.copyFileSync(binary, copy);
  s.env.PATH = s.home;
  delete s.env.DENO_DIR;
  await doMainJob(s, copy);
}, binary === undefined);
