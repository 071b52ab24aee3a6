import { toBytes } from "./text.ts";

/** A quick 53-bit fingerprint. It notices accidents; it is no defence against an attacker. */
export function hashBytes(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let low = bytes.length;
  let high = 0x6a09e667;
  for (let at = 0; at < bytes.length;) {
    const whole = at + 4 <= bytes.length;
    const word = whole ? view.getInt32(at, true) : bytes[at];
    at += whole ? 4 : 1;
    low = Math.imul(low ^ word, 0x2c1b3c6d);
    low ^= low >>> 15;
    high = Math.imul(high + word, 0x297a2d39);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

export function hashText(text: string): number {
  return hashBytes(toBytes(text));
}
