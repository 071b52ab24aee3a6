/** Reads Protocol Buffers by the numbers of their fields, since Antigravity publishes no schema. */
import { fromBytes } from "../../base/text.ts";

const [VARINT, FIXED_64, BYTES, FIXED_32] = [0, 1, 2, 5];
const DAMAGED = "a row is not in the form that logbook knows";
const NO_BYTES = new Uint8Array(0);

/** A field that is absent or of another type gives 0, "" or an empty message. */
export class Protobuf {
  readonly #bytes: Uint8Array;
  /** Three numbers for each field: its tag, its value or length, and where that ends. */
  readonly #fields: number[] = [];
  #at: number;

  constructor(blob: unknown, start = 0, end?: number) {
    this.#bytes = blob instanceof Uint8Array ? blob : NO_BYTES;
    end ??= this.#bytes.length;
    for (this.#at = start; this.#at < end;) {
      const tag = this.#varint();
      const type = tag & 7;
      if (type === VARINT || type === BYTES) {
        const value = this.#varint();
        this.#fields.push(tag, value, this.#at);
        if (type === BYTES) this.#at += value;
      } else if (type === FIXED_64) this.#at += 8;
      else if (type === FIXED_32) this.#at += 4;
      else throw new Error(DAMAGED);
    }
    if (this.#at !== end) throw new Error(DAMAGED);
  }

  number(field: number): number {
    return this.#fields[this.#find(field, VARINT) + 1] ?? 0;
  }

  text(field: number): string {
    return fromBytes(this.#bytes.subarray(...this.#span(this.#find(field, BYTES))));
  }

  message(field: number): Protobuf {
    return new Protobuf(this.#bytes, ...this.#span(this.#find(field, BYTES)));
  }

  messages(field: number): Protobuf[] {
    const found: Protobuf[] = [];
    for (let at = 0; (at = this.#find(field, BYTES, at)) < this.#fields.length; at += 3) {
      found.push(new Protobuf(this.#bytes, ...this.#span(at)));
    }
    return found;
  }

  /** Its place in `#fields`, or their end. */
  #find(field: number, type: number, at = 0): number {
    while (at < this.#fields.length && this.#fields[at] !== field * 8 + type) at += 3;
    return at;
  }

  #span(at: number): [start: number, end: number] {
    const start = this.#fields[at + 2] ?? 0;
    return [start, start + (this.#fields[at + 1] ?? 0)];
  }

  #varint(): number {
    for (let value = 0, scale = 1; this.#at < this.#bytes.length; scale *= 128) {
      const byte = this.#bytes[this.#at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error(DAMAGED);
  }
}
