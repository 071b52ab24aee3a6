/** The platform on Deno. */
import { existsSync } from "@std/fs";
import { basename, fromFileUrl, resolve } from "@std/path";
import { currentFolder } from "./current_folder.ts";
import type {
  Disk,
  FileInfo,
  FileSystem,
  FolderEntry,
  OperatingSystem,
  SystemCode,
  Terminal,
} from "./types.ts";

const IS_DENO_1 = Deno.version.deno.startsWith("1.");

const disk: Disk = {
  create: (path) => Deno.openSync(path, { write: true, createNew: true, mode: 0o600 }),
  append: (path) => Deno.openSync(path, { append: true }),
  makeFolder: (path) => Deno.mkdirSync(path, { mode: 0o700 }),
  syncFolder(path) {
    if (Deno.build.os === "windows") return; // It cannot open a folder.
    const folder = Deno.openSync(path);
    try {
      folder.syncSync();
    } finally {
      folder.close();
    }
  },
  rename: (from, to) => Deno.renameSync(from, to),
  link: (from, to) => Deno.linkSync(from, to),
  remove: (path) => Deno.removeSync(path, { recursive: true }),
  setModified: (path, time) => Deno.utimeSync(path, time, time),
  setMode(path, mode) {
    if (Deno.build.os !== "windows") Deno.chmodSync(path, mode);
  },
};

export const fs: FileSystem = {
  disk,
  exists: existsSync,
  stat: (path) => infoOf(Deno.statSync(path)),
  lstat: (path) => infoOf(Deno.lstatSync(path)),
  list: IS_DENO_1 && Deno.build.os === "linux" ? listWithUnnamed : list,
  realPath: (path) => Deno.realPathSync(path),
  open(path) {
    const file = Deno.openSync(path);
    return {
      read(buffer, offset) {
        if (offset !== undefined) file.seekSync(offset, Deno.SeekMode.Start);
        return file.readSync(buffer) ?? 0;
      },
      size: () => file.statSync().size,
      close: () => file.close(),
    };
  },
  openLock(path) {
    const file = Deno.openSync(path, { read: true, write: true, create: true, mode: 0o600 });
    return {
      lock: () => file.lock(true),
      inode: () => file.statSync().ino ?? 0,
      close: () => file.close(),
    };
  },
  watch(folder, onChange, onFailure) {
    const watcher = Deno.watchFs(folder);
    const listen = async (): Promise<void> => {
      for await (const { kind, paths } of watcher) {
        if (kind === "access") continue;
        // An event with no path says that others were lost.
        if (paths.length === 0) onChange(folder);
        for (const path of paths) onChange(path);
      }
    };
    listen().catch(onFailure);
    return () => watcher.close();
  },
};

function list(folder: string): FolderEntry[] {
  return [...Deno.readDirSync(folder)];
}

/**
 * Deno 1 hides a name that is not UTF-8, where others put U+FFFD in it. A folder has two links and
 * one for each subfolder, so a hidden subfolder still shows in that count.
 */
function listWithUnnamed(folder: string): FolderEntry[] {
  const links = (): number => (Deno.statSync(folder).nlink ?? 0) - 2;
  const entries = list(folder);
  const count = links();
  // Some file systems count files too.
  const explains = (listed: FolderEntry[]): boolean =>
    count <= listed.filter(({ isDirectory }) => isDirectory).length || count === listed.length;
  // A second look rules out a subfolder that came or went meanwhile.
  if (explains(entries) || explains(list(folder)) || links() !== count) return entries;
  return [...entries, { name: "\ufffd", isDirectory: true, isFile: false, isSymlink: false }];
}

function infoOf(info: Deno.FileInfo): FileInfo {
  return {
    isFile: info.isFile,
    isDirectory: info.isDirectory,
    isSymlink: info.isSymlink,
    size: info.size,
    modified: info.mtime?.getTime() ?? 0,
    changed: info.ctime?.getTime() ?? 0,
    inode: info.ino ?? 0,
    mode: (info.mode ?? 0) & 0o777,
  };
}

const CODES: Record<string, SystemCode> = {
  NotFound: "ENOENT",
  NotADirectory: "ENOTDIR",
  AlreadyExists: "EEXIST",
  PermissionDenied: "EACCES",
  BrokenPipe: "EPIPE",
  WouldBlock: "EAGAIN",
};

export const os: OperatingSystem = {
  name: Deno.build.os,
  pid: Deno.pid,
  args: Deno.args,
  parentPid: () => Deno.ppid,
  hostname: () => Deno.hostname(),
  uptimeSeconds: () => Deno.osUptime(),
  cwd: () => currentFolder(Deno.cwd),
  env: () => Deno.env.toObject(),
  variable: (name) => Deno.env.get(name),
  ownCommand() {
    const executable = Deno.execPath();
    if (!/^deno(\.exe)?$/.test(basename(executable))) return [executable];
    const run = [executable, "run", "-A", "--quiet"];
    if (!Deno.mainModule.startsWith("file:")) return [...run, Deno.mainModule];
    const main = fromFileUrl(Deno.mainModule);
    return [...run, "--config", resolve(main, "../deno.json"), main];
  },
  // deno-lint-ignore require-await -- A failure to start has to reject, as on other runtimes.
  async spawn(program, args, { rawArguments = false, ...options } = {}) {
    const child = new Deno.Command(program, {
      ...options,
      args: [...args],
      clearEnv: options.env !== undefined,
      windowsRawArguments: rawArguments,
    }).spawn();
    return {
      pid: child.pid,
      status: child.status,
      // These two throw unless they are piped.
      get stdin() {
        return child.stdin;
      },
      get stdout() {
        return child.stdout;
      },
      get stderr() {
        return child.stderr;
      },
      kill(signal) {
        try {
          child.kill(signal as Deno.Signal);
        } catch {
          // It has ended.
        }
      },
    };
  },
  outputSync: (program, args) =>
    new TextDecoder().decode(new Deno.Command(program, { args }).outputSync().stdout),
  async hasProcess(pid) {
    const { default: process } = await import("node:process");
    try {
      return process.kill(pid, 0);
    } catch (error) {
      return (error as { code?: string }).code !== "ESRCH";
    }
  },
  kill: (pid, signal) => Deno.kill(pid, signal as Deno.Signal),
  async timeLimited(work) {
    const { limitedByVm, limitedByWorker } = await import("./time_limit.ts");
    // Deno 1 ignores a timeout in `node:vm`, and Deno 2 does not stop a worker that is busy.
    return IS_DENO_1 ? limitedByWorker(work) : limitedByVm(work);
  },
  onSignal: (signal, listener) => Deno.addSignalListener(signal as Deno.Signal, listener),
  onCrash(listener) {
    addEventListener("error", listener);
    addEventListener("unhandledrejection", listener);
  },
  exit: (code) => Deno.exit(code),
  codeOf(error) {
    if (!(error instanceof Error)) return undefined;
    return CODES[error.name] ?? (error as { code?: SystemCode }).code;
  },
};

export const terminal: Terminal = {
  stdin: {
    read: async (buffer) => await Deno.stdin.read(buffer) ?? 0,
    isTerminal: () => Deno.stdin.isTerminal(),
    setRaw: (isRaw) => Deno.stdin.setRaw(isRaw),
    async readKeys() {
      const buffer = new Uint8Array(4096);
      const count = await Deno.stdin.read(buffer);
      return count ? buffer.subarray(0, count) : undefined;
    },
  },
  stdout: Deno.stdout,
  stderr: Deno.stderr,
  size: () => Deno.consoleSize(),
  onResize(listener) {
    // Windows has no such signal, so there the next frame finds the new size.
    if (Deno.build.os !== "windows") Deno.addSignalListener("SIGWINCH", listener);
  },
};
