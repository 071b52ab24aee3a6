import { InputError, NotFoundError } from "../base/errors.ts";

/**
 * The one of `ids` that `given` is, or is the start of. For the errors, `action` is what cannot be
 * done without it, and `place` is where the ids are from.
 */
export function wholeNodeId(
  given: string,
  ids: readonly string[],
  { action, place }: { action: string; place: string },
): string {
  const matches = given ? ids.filter((id) => id.startsWith(given)) : [];
  if (matches.includes(given)) return given;
  if (matches.length === 1) return matches[0];
  if (matches.length === 0) {
    throw new NotFoundError(`${action}: ${place} has no such node`, { code: "node_not_found" });
  }
  throw new InputError(`${action}: it matches ${matches.length} nodes, so give more of the id`, {
    code: "ambiguous_id",
  });
}
