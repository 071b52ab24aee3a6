/**
 * Namesakes are logs with the same source and id. Those that have the same first record too are
 * copies of one session, whichever folders or machines they are on.
 */
import { basename } from "@std/path";
import {
  gzipTrailerOf,
  isCompressed,
  modifiedAt,
  type Stamp,
  stampIfReadable,
  unpackedName,
} from "../base/disk/read.ts";
import { attempt } from "../base/errors.ts";
import type { Log, Opening } from "../sources/source.ts";
import type { Sighting } from "./entry.ts";
import { isOtherMachine, isReplaced, LOCAL, type Place } from "./places.ts";

/** For each file, its other versions that may hold more, oldest first. */
export type Copies = Map<string, readonly string[]>;

/** A sighting, with what is needed to compare it. */
interface Candidate extends Sighting {
  modified: number;
  opening(): Promise<Opening | undefined>;
}

/** Which copy to read. The store's own comes first, since it is the one that is written to. */
const READ_ORDER = ["this_store", "original", "archive", "replaced"] as const;

function kindOf(place: Place, storeDir: string): typeof READ_ORDER[number] {
  if (place.archived) return isReplaced(place) ? "replaced" : "archive";
  return place.root === storeDir ? "this_store" : "original";
}

/** Nothing if the log is empty or cannot be read, which is reported when it is folded. */
export function openingOf(log: Log): Promise<Opening | undefined> {
  return log.opening().catch(() => undefined);
}

/**
 * Groups the sightings by session, the local one first. The first of a group is the one to read.
 * The files of the others that may add to it are entered in `copies`.
 */
export async function groupBySession(
  storeDir: string,
  sightings: readonly Sighting[],
  copies: Copies,
): Promise<Sighting[][]> {
  const rank = ({ place }: Sighting): number => READ_ORDER.indexOf(kindOf(place, storeDir));
  // Copying can give a file any time, so between machines the size decides.
  const spansMachines = sightings.some(({ place }) => isOtherMachine(place.origin));
  const weight = (one: Sighting): number => spansMachines ? weightOf(one) : 0;
  const candidates = sightings.map(candidateOf)
    .sort((a, b) => rank(a) - rank(b) || weight(b) - weight(a) || b.modified - a.modified);

  const groups: Candidate[][] = [];
  for (const candidate of candidates.filter(({ place }) => !place.mirror)) {
    const group = await groupFor(candidate, groups);
    if (group) group.push(candidate);
    else groups.push([candidate]);
  }
  for (const mirror of candidates.filter(({ place }) => place.mirror)) {
    const group = await groupForMirror(mirror, groups);
    if (!group) groups.push([mirror]);
    else if (isBetterToRead(mirror, group[0])) group.unshift(mirror);
    else group.push(mirror);
  }
  for (const group of groups) noteCopies(group, copies);
  const isHere = (group: Sighting[]): boolean =>
    originOfGroup(group) === LOCAL && !group[0].place.archived;
  return [...groups.filter(isHere), ...groups.filter((group) => !isHere(group))];
}

/**
 * The heaviest log is the one to read. That is the largest, except that this machine's wins a tie,
 * and wins outright if it only grows, since the lines of larger copies can then be added to it.
 */
function weightOf({ log, place }: Sighting): number {
  const isHere = !isOtherMachine(place.origin);
  if (place.archived) return Number(isHere);
  if (isHere && !log.source.changesInPlace) return Number.MAX_SAFE_INTEGER;
  // If it has no size, reading it says what is wrong.
  return attempt(() => log.size() + Number(isHere)) ?? 0;
}

/** A session that is here as well as elsewhere is local. */
export function originOfGroup(group: readonly Sighting[]): string {
  const { origin, archived } = group[0].place;
  if (origin === LOCAL) return origin;
  const isHereToo = group.some(({ place }) =>
    place.origin === LOCAL && place.archived === archived
  );
  return isHereToo ? LOCAL : origin;
}

function candidateOf({ log, place }: Sighting): Candidate {
  let opening: Promise<Opening | undefined> | undefined;
  return { log, place, modified: modifiedAt(log.path), opening: () => opening ??= openingOf(log) };
}

/** The group that a log is a copy of, if there is one. */
async function groupFor(
  candidate: Candidate,
  groups: readonly Candidate[][],
): Promise<Candidate[] | undefined> {
  const related = groups.filter(([first]) => mayBeCopyOf(candidate, first));
  // The archive gives a copy the time of its original, which saves opening either.
  const twin = related.find(([first]) => first.modified === candidate.modified);
  if (twin && !isReplaced(candidate.place)) return twin;

  const opening = await candidate.opening();
  if (!opening && related.length > 0) return related[0];
  for (const group of groups) {
    const records = (await openingsIn(group)).map(({ record }) => record);
    if (opening ? records.includes(opening.record) : records.length === 0) return group;
  }
  // A log that was emptied, and perhaps written to since, has its start in the copy before it.
  for (const group of related) {
    if (!(await openingsIn(group)).some(({ isStart }) => isStart)) return group;
  }
}

/** A mirror may begin otherwise than the tool's own file, as when it was turned on later. */
async function groupForMirror(
  mirror: Candidate,
  groups: readonly Candidate[][],
): Promise<Candidate[] | undefined> {
  return await groupFor(mirror, groups) ??
    groups.find((group) =>
      originOfGroup(group) === mirror.place.origin && !group.some(({ place }) => place.mirror)
    );
}

/** The newer file is read, so that its records come last, unless a process claims the tool's own. */
function isBetterToRead(mirror: Candidate, { log, place, modified }: Candidate): boolean {
  return place.archived || (!log.facts?.claims && mirror.modified > modified);
}

/** Earlier releases kept the copies of every origin in the local archive. */
function mayBeCopyOf({ place }: Sighting, original: Sighting): boolean {
  return place.archived && (place.origin === original.place.origin || place.origin === LOCAL);
}

async function openingsIn(group: readonly Candidate[]): Promise<Opening[]> {
  const openings = await Promise.all(group.map(({ opening }) => opening()));
  return openings.filter((opening) => opening !== undefined);
}

/** One version of a file, in its original place or in an archive. */
interface FileVersion {
  path: string;
  stamp: Stamp | undefined;
  replaced: boolean;
}

/** For each file of a session, enters its other versions that may hold more in `copies`. */
function noteCopies(group: readonly Sighting[], copies: Copies): void {
  if (group.length === 1 && group[0].log.files.length === 1) return;
  const files = new Map<string, FileVersion>();
  for (const { log, place } of group) {
    for (const path of log.files) {
      if (files.has(path)) continue;
      const replaced = isReplaced(place) && path.startsWith(place.root);
      files.set(path, { path, stamp: stampIfReadable(path), replaced });
    }
  }
  const nameOf = ({ path }: FileVersion): string => unpackedName(basename(path));
  for (const versions of Map.groupBy(files.values(), nameOf).values()) {
    versions.sort((a, b) => (a.stamp?.modified ?? 0) - (b.stamp?.modified ?? 0));
    for (const file of versions) {
      const others = versions.filter((other) => other !== file && mayHoldMore(other, file));
      if (others.length > 0) copies.set(file.path, others.map(({ path }) => path));
    }
  }
}

/** Goes by times and sizes. An archive has a copy of every log, so reading both would be slow. */
function mayHoldMore(copy: FileVersion, file: FileVersion): boolean {
  if (!copy.stamp || !file.stamp) return false;
  if (copy.replaced || copy.stamp.modified !== file.stamp.modified) return true;
  if (isCompressed(file.path)) return false;
  if (!isCompressed(copy.path)) return copy.stamp.size > file.stamp.size;
  if (!copy.path.endsWith(".gz")) return false;
  // A file can be cut and have its time set back, but not the time of its last change.
  if (file.stamp.changed < copy.stamp.changed) return false;
  // A gzip file ends with the size of its content, modulo 2³².
  return gzipTrailerOf(copy.path)?.size !== file.stamp.size % 2 ** 32;
}
