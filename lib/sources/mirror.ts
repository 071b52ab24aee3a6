/**
 * A mirror is the store's own copy of a tool's session, in that tool's layout. The adapter for the
 * Claude Agent SDK writes them, under `sessions/<id>@<source>/mirror`.
 */
import { dirname, join } from "@std/path";

/** The root of a session's mirror. `companion` is the path of the store's log about it. */
export function mirrorBeside(companion: string): string {
  return join(dirname(companion), "mirror");
}

export function isInMirror(path: string): boolean {
  return /[\\/]sessions[\\/][^\\/]+@[^\\/]+[\\/]mirror[\\/]/.test(path);
}
