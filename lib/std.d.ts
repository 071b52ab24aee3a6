// The npm build of the standard library has no types. Drop this file when switching to JSR.

declare module "@std/assert" {
  export function assert(condition: unknown, message?: string): asserts condition;
  export function assertEquals<T>(actual: T, expected: T, message?: string): void;
  export function assertMatch(actual: string, expected: RegExp, message?: string): void;
  export function assertObjectMatch(actual: object, expected: object, message?: string): void;
  export function assertStringIncludes(actual: string, expected: string, message?: string): void;
  export function assertRejects(
    work: () => Promise<unknown>,
    kind?: unknown,
    includes?: string,
  ): Promise<Error>;
  export function assertThrows(work: () => unknown, kind?: unknown, includes?: string): Error;
}

declare module "@std/async" {
  export function delay(ms: number, options: { signal?: AbortSignal }): Promise<void>;
}

declare module "@std/bytes" {
  export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer>;
}

declare module "@std/data-structures" {
  export class BinaryHeap<T> {
    constructor(compare: (a: T, b: T) => number);
    peek(): T | undefined;
    pop(): T | undefined;
    push(...values: T[]): number;
  }
}

declare module "@std/fs" {
  export function copySync(from: string, to: string): void;
  export function existsSync(path: string, options?: { isDirectory?: boolean }): boolean;
  export function walkSync(
    root: string,
    options?: { maxDepth?: number; includeDirs?: boolean; includeSymlinks?: boolean },
  ): IterableIterator<Deno.DirEntry & { path: string }>;
}

declare module "@std/jsonc" {
  export function parse(text: string): unknown;
}

declare module "@std/path" {
  export const SEPARATOR: string;
  export function basename(path: string, suffix?: string): string;
  export function dirname(path: string): string;
  export function fromFileUrl(url: string | URL): string;
  export function isAbsolute(path: string): boolean;
  export function join(...paths: string[]): string;
  export function relative(from: string, to: string): string;
  export function resolve(...paths: string[]): string;
  export function toFileUrl(path: string): URL;
}

declare module "@std/text" {
  export function levenshteinDistance(a: string, b: string): number;
}

declare module "@std/yaml" {
  export function parse(text: string, options: { schema: "failsafe" }): unknown;
}
