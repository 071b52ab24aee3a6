/**
 * What a release may do, and so what the tests let the program do: no network, and no prompt.
 *
 * Deno 2 keeps `/dev`, `/proc`, `/sys` and UNC paths for programs that have every permission.
 * `--allow-all --deny-net` does not count as that, nor does revoking the network after the start.
 */
export const PERMISSIONS = [
  "--allow-read",
  "--allow-write",
  "--allow-env",
  "--allow-run",
  "--allow-sys",
  "--no-prompt",
];
