/** Reads Protocol Buffers by the numbers of their fields, since Antigravity publishes no schema. */
import { fromBytes } from "../../base/text.ts";

const [VARINT, FIXED_64, BYTES, FIXED_32] = [0, 1, 2, 5];
const DAMAGED = "a row is not in the form that logbook knows";

/** A field that is absent or of another type gives 0, "" or an empty message. */
export class Protobuf {
  readonly #fields: [field: number, value: number | Uint8Array][] = [];

  constructor(blob: unknown) {
    if (!(blob instanceof Uint8Array)) return;
    let at = 0;
    const varint = (): number => {
      for (let value = 0, scale = 1; at < blob.length; scale *= 128) {
        value += (blob[at] & 127) * scale;
        if (blob[at++] < 128) return value;
      }
      throw new Error(DAMAGED);
    };
    while (at < blob.length) {
      const tag = varint();
      const [field, type] = [tag >>> 3, tag & 7];
      if (type === VARINT) this.#fields.push([field, varint()]);
      else if (type === BYTES) {
        const length = varint();
        this.#fields.push([field, blob.subarray(at, at += length)]);
      } else if (type === FIXED_64) at += 8;
      else if (type === FIXED_32) at += 4;
      else throw new Error(DAMAGED);
    }
    if (at > blob.length) throw new Error(DAMAGED);
  }

  number(field: number): number {
    const value = this.#first(field);
    return typeof value === "number" ? value : 0;
  }

  text(field: number): string {
    const value = this.#first(field);
    return value instanceof Uint8Array ? fromBytes(value) : "";
  }

  message(field: number): Protobuf {
    return new Protobuf(this.#first(field));
  }

  messages(field: number): Protobuf[] {
    return this.#fields.flatMap(([other, value]) => other === field ? new Protobuf(value) : []);
  }

  #first(field: number): number | Uint8Array | undefined {
    return this.#fields.find(([other]) => other === field)?.[1];
  }
}
