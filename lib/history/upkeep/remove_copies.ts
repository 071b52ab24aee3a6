/** Which files of the archive go when sessions are removed on request. */
import { ConflictError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Entry } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";
import { copiesOf, readersOf, sharedCopies, type Survey, type Surveyor } from "./copies.ts";

/**
 * For each of a session and its subagents, the archive's files that go with it.
 * Throws if a session that stays reads one of them.
 */
export async function copiesGoingWith(
  store: Store,
  family: readonly Entry[],
  surveyOf: Surveyor,
): Promise<string[][]> {
  const copies = new Map<Entry, string[]>();
  const archivable = family.filter(({ sightings }) =>
    sightings?.some(({ place }) => place.archive)
  );
  for (const [source, members] of Map.groupBy(archivable, ({ source }) => source)) {
    const survey = await surveyOf(source);
    const namesakes = Map.groupBy(survey.entries, ({ id }) => id);
    const meant = members.map((member) => sessionsMeantBy(member, namesakes.get(member.id) ?? []));
    const going = new Set(meant.flat());
    const staying = survey.entries.filter((other) => !going.has(other));
    // Namesakes in one archive share their folders.
    const ids = new Set(members.map(({ id }) => id));
    const kept = new Set(
      staying.filter(({ id }) => ids.has(id)).flatMap((other) => copiesOf(other, survey)),
    );
    const own = meant.map((sessions) =>
      sessions.flatMap((one) => copiesOf(one, survey)).filter((path) => !kept.has(path))
    );
    if (own.every((paths) => paths.length === 0)) continue;
    await refuseNeeded(family[0], own.flat(), staying);
    own[0].push(...await sharedOnlyBy(store, going, survey));
    members.forEach((member, at) => copies.set(member, own[at]));
  }
  return family.map((entry) => copies.get(entry) ?? []);
}

/** The latest session with an id takes along those that were archived from the same file before. */
function sessionsMeantBy({ log, shadowed }: Entry, namesakes: readonly Entry[]): Entry[] {
  const named = namesakes.find(({ sightings }) =>
    sightings?.some((sighting) => sighting.log.path === log!.path)
  );
  if (!named) return [];
  if (shadowed) return [named];
  const archives = new Set(named.sightings!.map(({ place }) => place.archive));
  return namesakes.filter((other) =>
    other === named || (other.archived && archives.has(other.sightings![0].place.archive))
  );
}

async function refuseNeeded(
  { id }: Entry,
  copies: readonly string[],
  staying: readonly Entry[],
): Promise<void> {
  const readers = await readersOf(staying);
  const reader = copies.map((path) => readers.get(path)).find(Boolean);
  if (!reader) return;
  throw new ConflictError(
    `Cannot remove session ${quote(id)}: its archived copy holds the start of ` +
      `${quote(reader.id)}, which was forked from it, so remove that one first`,
    { code: "still_needed", subject: reader.id },
  );
}

async function sharedOnlyBy(
  store: Store,
  going: ReadonlySet<Entry>,
  { places, entries }: Survey,
): Promise<string[]> {
  // Most sessions use none, and then the others need not be read.
  const used = await sharedCopies(store, places, [...going]);
  if (used.every(({ users }) => users.length === 0)) return [];
  return (await sharedCopies(store, places, entries))
    .filter(({ users }) => users.length > 0 && users.every((user) => going.has(user)))
    .map(({ path }) => path);
}
