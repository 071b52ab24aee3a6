/** Cuts a page out of a list of sessions. */
import { InputError, NotFoundError } from "../base/errors.ts";
import { isChosenId, SHORT_ID } from "../base/ids.ts";
import { checkCount, quote } from "../base/text.ts";
import { type Dated, newestFirst } from "../progress/overview.ts";
import { formatName } from "../store/names.ts";

/** Which part of a list to give. */
export type PageOptions = {
  limit?: number;
  /**
   * The id of the last row that you have, or that row. Only the row keeps its place if its session
   * has since been written to or removed.
   */
  after?: string | { id: string; source: string; origin: string; updated: string | null };
};

/** `all` has the sessions that the filters left out too, since the last row may now be one. */
export function pageOf<T extends Dated>(
  matches: T[],
  { limit, after }: PageOptions,
  all: readonly T[] = [],
): T[] {
  const count = checkCount(limit ?? Infinity, "limit");
  const last = after === undefined ? undefined : placeOf(after, matches, all);
  const rest = last ? matches.filter((one) => newestFirst(last, one) < 0) : matches;
  return rest.sort(newestFirst).slice(0, count);
}

function placeOf(
  after: NonNullable<PageOptions["after"]>,
  matches: readonly Dated[],
  all: readonly Dated[],
): Dated {
  const action = `Cannot list the sessions after ${quote(after)}`;
  if (typeof after !== "string") {
    const isRow = [
      after?.id,
      after?.source,
      after?.origin,
      after?.updated === null ? "" : after?.updated,
    ]
      .every((value) => typeof value === "string");
    if (isRow) return { entry: after, updated: after.updated ?? "" };
    throw new InputError(`${action}: give the id of the last row, or that row`);
  }
  const [last, ...others] = [matches, all].map((some) => some.filter(isNamed(after)))
    .find((found) => found.length > 0) ?? [];
  if (!last) {
    const cause = "there is no such session now, so give the row before it, or start again";
    throw new NotFoundError(`${action}: ${cause}`, { code: "session_not_found" });
  }
  if (others.length === 0) return last;
  const names = [last, ...others.slice(0, 3)].map(({ entry }) => formatName(entry)).join(", ");
  throw new InputError(`${action}: several have that id, so name one as in ${names}`, {
    code: "ambiguous_id",
  });
}

/** A random id may be cut short, as a table shows it. `chat-1` is never short for `chat-10`. */
function isNamed(name: string): (session: Dated) => boolean {
  const [, origin, source, id] = /^(?:(.*)\/)?(?:([a-z-]+):)?(.*)$/s.exec(name)!;
  return ({ entry }) =>
    (origin ?? entry.origin) === entry.origin && (source ?? entry.source) === entry.source &&
    (entry.id === id ||
      (id.length >= SHORT_ID && entry.id.startsWith(id) && !isChosenId(entry.id)));
}
