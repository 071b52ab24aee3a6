/**
 * What a release may do, and so what the tests let the program do.
 *
 * Deno 2 opens `/dev`, `/proc` and UNC paths only for a program that has every permission, and
 * `--deny-net` beside this flag would take that away. So a test holds logbook to using no network.
 */
export const PERMISSIONS = ["--allow-all"];
