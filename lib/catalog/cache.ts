import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { hashBytes } from "../base/hash.ts";
import { fromBytes, toBytes } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import type { Disk } from "../disk/disk.ts";
import { entriesOf } from "../disk/folders.ts";
import { LF } from "../disk/lines.ts";
import { replaceFile } from "../disk/write.ts";
import type { Found } from "../sources/source.ts";
import type { Reading } from "./reading.ts";

/** Raise this whenever a decoder or a cached view would make something else of the same log. */
const FOLDS = 1;
const SHARDS = 32;
const SHARD_NAME = /^[a-z]+-\d+\.json$/;

interface Shard {
  name: string;
  readings: Map<string, Reading<unknown>>;
  changed: boolean;
}

/** The place of one reading in the cache. */
export interface Slot<State> {
  readonly reading: Reading<State> | undefined;
  put(reading: Reading<State> | undefined): void;
}

/**
 * Keeps readings between calls and, given a folder, between processes. They are split over
 * files so that one session's growth rewrites little. Any fault here only costs time.
 */
export class Cache {
  readonly #disk: Disk;
  readonly #folder: string | undefined;
  readonly #shards = new Map<string, Shard>();

  constructor(disk: Disk, folder: string | undefined) {
    this.#disk = disk;
    this.#folder = folder;
  }

  slot<State>(view: string | undefined, found: Found): Slot<State> {
    if (!view || !this.#folder) return { reading: undefined, put() {} };
    const key = found.files.at(-1)!;
    const shard = this.#shard(`${view}-${shardOf(found.id)}.json`);
    return {
      reading: shard.readings.get(key) as Reading<State> | undefined,
      put(reading): void {
        if (reading) shard.readings.set(key, reading);
        else shard.readings.delete(key);
        shard.changed = true;
      },
    };
  }

  async save(): Promise<void> {
    for (const shard of this.#shards.values()) {
      // If it cannot be written, the next reader folds these logs again.
      if (shard.changed) await this.#write(shard).catch(() => {});
    }
  }

  /** For each file that holds readings of logs that are gone, how many and how to drop them. */
  deadEntries(): { path: string; count: number; drop(): Promise<void> }[] {
    const names = this.#folder ? entriesOf(this.#folder).map(({ name }) => name) : [];
    return names.filter((name) => SHARD_NAME.test(name)).flatMap((name) => {
      const shard = this.#shard(name);
      const dead = [...shard.readings.keys()].filter((path) => !existsSync(path));
      const drop = (): Promise<void> => {
        for (const path of dead) shard.readings.delete(path);
        return this.#write(shard);
      };
      return dead.length > 0 ? { path: join(this.#folder!, name), count: dead.length, drop } : [];
    });
  }

  async #write(shard: Shard): Promise<void> {
    shard.changed = false;
    const body = toBytes(JSON.stringify([...shard.readings.values()]));
    await replaceFile(this.#disk, join(this.#folder!, shard.name), [
      toBytes(`${sealOf(body)}\n`),
      body,
    ]);
  }

  #shard(name: string): Shard {
    let shard = this.#shards.get(name);
    if (!shard) {
      this.#shards.set(name, shard = { name, readings: this.#load(name), changed: false });
    }
    return shard;
  }

  #load(name: string): Shard["readings"] {
    try {
      const bytes = Deno.readFileSync(join(this.#folder!, name));
      const end = bytes.indexOf(LF);
      const body = bytes.subarray(end + 1);
      if (fromBytes(bytes.subarray(0, end)) !== sealOf(body)) return new Map();
      const readings: Reading<unknown>[] = JSON.parse(fromBytes(body));
      return new Map(readings.map((reading) => [reading.files.at(-1)!.path, reading]));
    } catch {
      return new Map();
    }
  }
}

function sealOf(body: Uint8Array): string {
  return `"${VERSION} ${FOLDS} ${hashBytes(body)}"`;
}

function shardOf(id: string): number {
  let sum = 0;
  for (let at = 0; at < id.length; at++) sum += id.charCodeAt(at);
  return sum % SHARDS;
}
