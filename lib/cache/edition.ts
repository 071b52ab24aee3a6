// A hash of the code that fills the cache, made by `deno task edition`. Do not edit.
export const EDITION = 5795214614028388;
