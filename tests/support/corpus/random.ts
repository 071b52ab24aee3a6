export const HEX = "0123456789abcdef";
export const BASE62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/** A seeded source of numbers: a Weyl sequence passed through an integer hash. */
export class Random {
  constructor(private state: number) {}

  /** Uniform in [0, 1). */
  next(): number {
    let x = this.state = (this.state + 0x9e3779b9) | 0;
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return ((x ^ (x >>> 16)) >>> 0) / 2 ** 32;
  }

  /** Uniform in [min, max]. */
  int(min: number, max: number): number {
    return min + Math.floor(this.next() * (max - min + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(items: ArrayLike<T>): T {
    return items[this.int(0, items.length - 1)];
  }

  /** A roughly log-normal whole number in [1, max]. */
  skewed(median: number, sigma: number, max: number): number {
    let normal = -6;
    for (let i = 0; i < 12; i++) normal += this.next();
    return Math.max(1, Math.min(max, Math.round(median * Math.exp(sigma * normal))));
  }

  chars(alphabet: string, length: number): string {
    return times(length, () => this.pick(alphabet)).join("");
  }

  uuid(): string {
    const hex = (length: number) => this.chars(HEX, length);
    return `${hex(8)}-${hex(4)}-4${hex(3)}-${this.pick("89ab")}${hex(3)}-${hex(12)}`;
  }
}

export function times<T>(count: number, make: () => T): T[] {
  const items: T[] = [];
  while (items.length < count) items.push(make());
  return items;
}
