/** A disk that fails at a chosen step, and that knows what lost power would leave of it. */
import { join } from "@std/path";
import { fs } from "../../lib/base/platform/mod.ts";
import type { Disk, WritableFile } from "../../lib/base/platform/types.ts";

/** `error` fails one step. `short` takes half of each write. `full` and `dead` go on failing. */
export type Fault = "error" | "short" | "full" | "dead";

interface Inode {
  synced?: Uint8Array;
  /** For a folder, the names in it when it was last synced. */
  names?: Map<string, Inode>;
}

export class FaultyDisk implements Disk {
  steps = 0;
  readonly #inodes = new Map<number, Inode>();

  /** All that is under `root` now counts as synced. */
  constructor(readonly root: string, readonly fault?: Fault, readonly at = Infinity) {
    const settle = (path: string): void => {
      if (Deno.statSync(path).isFile) {
        return void (this.#inodeOf(path).synced = Deno.readFileSync(path));
      }
      this.#inodeOf(path).names = this.#namesIn(path);
      for (const { name } of Deno.readDirSync(path)) settle(join(path, name));
    };
    settle(root);
  }

  create = (path: string): WritableFile => {
    this.#step(true);
    const file = fs.disk.create(path);
    this.#inodes.set(Deno.statSync(path).ino!, {});
    return this.#watched(path, file);
  };

  append = (path: string): WritableFile => {
    this.#step();
    return this.#watched(path, fs.disk.append(path));
  };

  makeFolder = (path: string): void => {
    this.#step(true);
    fs.disk.makeFolder(path);
    this.#inodes.set(Deno.statSync(path).ino!, { names: new Map() });
  };

  syncFolder = (path: string): void => {
    this.#step();
    this.#inodeOf(path).names = this.#namesIn(path);
  };

  rename = (from: string, to: string) => (this.#step(), fs.disk.rename(from, to));
  link = (from: string, to: string) => (this.#step(true), fs.disk.link(from, to));
  remove = (path: string) => (this.#step(), fs.disk.remove(path));
  setModified = (path: string, time: Date) => (this.#step(), fs.disk.setModified(path, time));
  setMode = (path: string, mode: number) => (this.#step(), fs.disk.setMode(path, mode));

  /** Puts in place of `root` only the synced bytes, under the synced names or under the latest. */
  losePower(names: "synced" | "latest"): void {
    const rebuild = (inode: Inode, from: string, to: string): void => {
      if (!inode.names) return Deno.writeFileSync(to, inode.synced ?? new Uint8Array());
      Deno.mkdirSync(to);
      for (const [name, inner] of names === "synced" ? inode.names : this.#namesIn(from)) {
        rebuild(inner, join(from, name), join(to, name));
      }
    };
    rebuild(this.#inodeOf(this.root), this.root, `${this.root}.after`);
    Deno.removeSync(this.root, { recursive: true });
    Deno.renameSync(`${this.root}.after`, this.root);
  }

  #watched(path: string, file: WritableFile): WritableFile {
    const sync = (): void => {
      this.#step();
      this.#inodeOf(path).synced = Deno.readFileSync(path);
    };
    return {
      writeSync: (bytes) => {
        const half = bytes.subarray(0, Math.ceil(bytes.length / 2));
        // A disk that fills or dies in the middle of a write has taken a part of it.
        const isCut = this.fault === "short"
          ? this.steps >= this.at
          : this.fault !== "error" && this.steps === this.at;
        if (isCut) return this.steps++, file.writeSync(half);
        this.#step(true);
        return file.writeSync(bytes);
      },
      syncDataSync: sync,
      syncData: () => Promise.resolve().then(sync),
      close: () => file.close(),
    };
  }

  #step(needsSpace = false): void {
    const past = this.steps++ - this.at;
    if (past < 0 || this.fault === "short") return;
    if (this.fault === "full" && (needsSpace || past === 0)) {
      throw Object.assign(new Error("No space left on device (os error 28)"), { code: "ENOSPC" });
    }
    if (past === 0 || this.fault === "dead") throw new Error("Input/output error (os error 5)");
  }

  #inodeOf(path: string): Inode {
    const { ino } = Deno.statSync(path);
    if (!this.#inodes.has(ino!)) this.#inodes.set(ino!, {});
    return this.#inodes.get(ino!)!;
  }

  #namesIn(path: string): Map<string, Inode> {
    return new Map(
      [...Deno.readDirSync(path)].map(({ name }) => [name, this.#inodeOf(join(path, name))]),
    );
  }
}
