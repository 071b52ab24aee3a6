/** Places in a file of lines from which it can be decoded again, without what comes before. */
import { type LineOffset, rereadRecords } from "../base/disk/records.ts";
import { MIB } from "../base/limits.ts";
import type { Event } from "../events/types.ts";
import type { Decode } from "./decoder.ts";
import { withoutFingerprints } from "./repeats.ts";
import type { Bookmark, Sink } from "./source.ts";

// Decoding this much takes about two milliseconds.
const MIN_DISTANCE = MIB / 4;
// So that the bookmarks of a decoder with a large state stay a small part of the log.
const BYTES_PER_STATE_BYTE = 64;

/** Gives a function to call between lines, which hands the sink a bookmark when one is due. */
export function bookmarker(
  path: string,
  file: number,
  decoder: unknown,
  sink: Sink,
): (offset: number) => void {
  let due = 0;
  return (offset) => {
    if (offset < due) return;
    const state = JSON.stringify(withoutFingerprints(decoder));
    due = offset + Math.max(MIN_DISTANCE, BYTES_PER_STATE_BYTE * state.length);
    sink.bookmark?.({ path, file, offset, state });
  };
}

/**
 * Decodes from a bookmark to at least the line that begins at `last`. A record that repeats one
 * before the bookmark is taken for new, so check the events against those of the first reading.
 */
export function decodeFrom(
  decode: Decode<unknown>,
  { path, file, offset, state }: Bookmark,
  last: number,
  take: (event: Event, offsetOf: LineOffset) => void,
): void {
  const decoder: unknown = JSON.parse(state);
  rereadRecords(path, offset, last, (record, offsetOf) => {
    decode(record, decoder, (event) => take(event, offsetOf), file);
  });
}
