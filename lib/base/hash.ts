/**
 * Quick 53-bit fingerprints. They notice accidents, and are no defence against an attacker.
 *
 * The results of `hashText` must never change: the names of archive folders, stored keys and the
 * ids of `usage --rows` are made with it, and two machines compare it.
 */

const LOW_FACTOR = 0x2c1b3c6d;
const HIGH_FACTOR = 0x297a2d39;

export function hashBytes(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let low = bytes.length;
  let high = 0;
  for (let at = 0; at < bytes.length;) {
    const isWholeWord = at + 4 <= bytes.length;
    const word = isWholeWord ? view.getInt32(at, true) : bytes[at];
    at += isWholeWord ? 4 : 1;
    low = mix(low ^ word, LOW_FACTOR);
    high = mix(high + word, HIGH_FACTOR);
  }
  return to53Bits(high, low);
}

export function hashText(text: string): number {
  let low = text.length;
  let high = 0;
  for (let at = 0; at < text.length; at += 2) {
    const word = text.charCodeAt(at) | (at + 1 < text.length ? text.charCodeAt(at + 1) << 16 : 0);
    low = mix(low ^ word, LOW_FACTOR);
    high = mix(high + word, HIGH_FACTOR);
  }
  return to53Bits(high, low);
}

/** Mixes a whole number of up to 53 bits into `hash`. */
export function hashMore(hash: number, number: number): number {
  const low = mix(mix(hash ^ number, LOW_FACTOR) ^ (number / 2 ** 32), LOW_FACTOR);
  return to53Bits(mix((hash / 2 ** 21) ^ mix(number, HIGH_FACTOR), HIGH_FACTOR), low);
}

function mix(word: number, factor: number): number {
  const product = Math.imul(word, factor);
  return product ^ (product >>> 15);
}

function to53Bits(high: number, low: number): number {
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
