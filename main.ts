#!/usr/bin/env -S deno run -A
/**
 * The `logbook` command.
 *
 * @module
 */
import { main } from "./lib/cli/main.ts";
import { os } from "./lib/base/platform/mod.ts";

// No `await`: in a build, the files that load later import from this one, and would wait for it.
if (import.meta.main) main(os.args).then(os.exit);
