#!/usr/bin/env -S deno run -A
/**
 * The `logbook` command.
 *
 * @module
 */
import { main } from "./lib/cli/main.ts";
import { os } from "./lib/base/platform/mod.ts";

if (import.meta.main) os.exit(await main(os.args));
