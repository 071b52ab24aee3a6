import config from "../../deno.json" with { type: "json" };

/** The version of this library and program. */
export const VERSION: string = config.version;
