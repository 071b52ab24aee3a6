/** The one place that chooses a runtime. Nothing outside this folder names one. */
export { fs, os, terminal } from "./deno.ts";
export { loadSqlite } from "./sqlite.ts";
