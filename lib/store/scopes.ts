/**
 * A scope holds one user's sessions. It is a store of its own, in a folder of the outer store. The
 * outer store's prices hold in it, and saved transcripts go in its `transcripts`.
 */
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { attempt, InputError } from "../base/errors.ts";
import { quote, toBytes } from "../base/text.ts";

/** The outer store's folder for its scopes. */
export const SCOPES = "scopes";

const MAX_FOLDER_NAME = 120;
/** How the origin of a scope ends if its text cannot be spelled out. */
const DIGEST = /~[0-9a-f]{32}$/;
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}]/u;

/** Whether an origin is a scope's. No name in `config.json` and no absolute path begins so. */
export function isScope(origin: string | undefined): origin is `@${string}` {
  return !!origin?.startsWith("@");
}

/** An id, or a key, as it is told from the same one in other scopes. */
export function inScopeOf({ origin }: { origin: string }, id: string): string {
  return isScope(origin) ? `${origin}/${id}` : id;
}

/**
 * `@SCOPE`. Users may choose their own names, so no two texts may be made to give the same. One
 * that is unprintable, too long for a folder or ends as a shortened one does becomes its first 20
 * characters, with `_` for any but `A-Z a-z 0-9 @ . _ -`, a `~`, and 32 digits of the SHA-256 of
 * its JSON.
 */
export function originOfScope(scope: unknown): string {
  if (typeof scope !== "string" || scope === "") {
    throw new InputError(
      `Cannot open the scope ${quote(scope)}: give a text that is not empty, ` +
        "or leave the option out to open the whole store",
    );
  }
  const origin = `@${scope}`;
  const isPlain = !UNPRINTABLE.test(scope) && !DIGEST.test(scope) &&
    folderOfScope(origin).length <= MAX_FOLDER_NAME;
  if (isPlain) return origin;
  // JSON keeps half of a surrogate pair, which UTF-8 would lose.
  const digest = bytesToHex(sha256(toBytes(JSON.stringify(scope)))).slice(0, 32);
  return `@${scope.slice(0, 20).replace(/[^\w.@-]/g, "_")}~${digest}`;
}

/** The origin that a person means by `@TEXT`, where the text is a scope or its shortened form. */
export function originMeant(word: string): string {
  if (!isScope(word) || word === "@") return word;
  return DIGEST.test(word) && !UNPRINTABLE.test(word) && word.length < MAX_FOLDER_NAME / 2
    ? word
    : originOfScope(word.slice(1));
}

/** It has no capital, accent or last dot, so that no disk takes two such names for one. */
export function folderOfScope(origin: string): string {
  return origin.replace(
    /[^a-z0-9@._-]|\.$/gu,
    (character) => bytesToHex(toBytes(character)).replace(/../g, "%$&"),
  );
}

/** Undoes {@linkcode folderOfScope}. Gives nothing for a folder that logbook did not name. */
export function scopeInFolder(name: string): string | undefined {
  const origin = attempt(() => decodeURIComponent(name));
  return isScope(origin) && folderOfScope(origin) === name ? origin : undefined;
}
