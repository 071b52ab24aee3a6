/** What logbook needs of a runtime. Calls are synchronous where that costs several times less. */

/** A signal's name, such as `SIGTERM`. */
export type Signal = `SIG${string}`;

/** The failures of a system call that logbook tells apart. */
export type SystemCode = "ENOENT" | "ENOTDIR" | "EEXIST" | "EACCES" | "EBUSY" | "EPIPE" | "EAGAIN";

export interface FileKind {
  isFile: boolean;
  isDirectory: boolean;
  isSymlink: boolean;
}

export interface FolderEntry extends FileKind {
  name: string;
}

/** Times are in whole milliseconds, and 0 where the system does not keep them. */
export interface FileInfo extends FileKind {
  size: number;
  modified: number;
  /** The time of the last change of any kind, which unlike `modified` cannot be set back. */
  changed: number;
  inode: number;
  /** The permission bits. */
  mode: number;
}

export interface ReadableFile {
  /** Reads from `offset`, else from where the last read ended. Gives 0 at the end. */
  read(buffer: Uint8Array, offset?: number): number;
  size(): number;
  close(): void;
}

export interface WritableFile {
  /** May take fewer bytes than it is given. */
  writeSync(bytes: Uint8Array): number;
  syncDataSync(): void;
  /** The same on another thread, so that a server goes on with its other requests. */
  syncData(): Promise<void>;
  close(): void;
}

/** An open lock file. Closing it frees the lock, and so does the death of the process. */
export interface LockFile {
  /** Waits for an exclusive `flock`, which is the lock that every release and runtime takes. */
  lock(): Promise<void>;
  inode(): number;
  close(): void;
}

/** Every step by which logbook changes a disk. Tests pass one that fails or loses power. */
export interface Disk {
  /** Opens a file that must not exist yet. */
  create(path: string): WritableFile;
  /** Opens a file that must exist, to write at its end. */
  append(path: string): WritableFile;
  makeFolder(path: string): void;
  syncFolder(path: string): void;
  rename(from: string, to: string): void;
  /** Gives a file a second name, and fails if that name is taken. */
  link(from: string, to: string): void;
  /** Removes a file, a symlink or a folder with all in it. Follows no symlink. */
  remove(path: string): void;
  setModified(path: string, time: Date): void;
  setMode(path: string, mode: number): void;
}

export interface FileSystem {
  readonly disk: Disk;
  exists(path: string, options?: { isDirectory?: boolean }): boolean;
  stat(path: string): FileInfo;
  lstat(path: string): FileInfo;
  list(folder: string): FolderEntry[];
  realPath(path: string): string;
  open(path: string): ReadableFile;
  /** Creates the file if need be. */
  openLock(path: string): LockFile;
  /** Reports changes under a folder, and gives a function that stops it. A failure ends it too. */
  watch(folder: string, onChange: (path: string) => void, onFailure: () => void): () => void;
}

export interface SpawnOptions {
  cwd?: string;
  /** The whole environment. By default, that of this process. */
  env?: Record<string, string>;
  stdin?: "inherit" | "piped" | "null";
  stdout?: "inherit" | "piped" | "null";
  stderr?: "inherit" | "piped" | "null";
  /** On Windows, passes the arguments on without quoting them. */
  rawArguments?: boolean;
}

export interface ChildProcess {
  readonly pid: number;
  readonly stdin: WritableStream<Uint8Array>;
  readonly stdout: ReadableStream<Uint8Array>;
  readonly stderr: ReadableStream<Uint8Array>;
  /** As in a shell, `code` is 128 plus the number of a signal that ended it. */
  readonly status: Promise<{ code: number; signal: Signal | null }>;
  /** Does nothing once the process has ended. */
  kill(signal: Signal): void;
}

/** A function that can be stopped in the middle of its work. */
export interface TimeLimited<Input, Output> {
  /** Gives nothing once `ms` have passed. After that it can only be closed. */
  call(input: Input, ms: number): Promise<Output | undefined>;
  close(): void;
}

export interface OperatingSystem {
  /** `linux`, `darwin`, `windows` or another. */
  readonly name: string;
  readonly pid: number;
  readonly args: readonly string[];
  parentPid(): number;
  hostname(): string;
  uptimeSeconds(): number;
  cwd(): string;
  env(): Record<string, string>;
  variable(name: string): string | undefined;
  /** The words that start this program again, by absolute paths, which may be links. */
  ownCommand(): string[];
  spawn(program: string, args: readonly string[], options?: SpawnOptions): Promise<ChildProcess>;
  /** What a quick program prints. */
  outputSync(program: string, args: string[]): string;
  hasProcess(pid: number): Promise<boolean>;
  kill(pid: number, signal: Signal): void;
  /** `work` may be sent to a worker as text, so it must use nothing from outside itself. */
  timeLimited<Input, Output>(work: (input: Input) => Output): Promise<TimeLimited<Input, Output>>;
  onSignal(signal: Signal, listener: () => void): void;
  /** Calls the listener before an error that nothing caught ends the process. */
  onCrash(listener: () => void): void;
  exit(code: number): never;
  codeOf(error: unknown): SystemCode | undefined;
}

export interface Output extends Pick<WritableFile, "writeSync"> {
  isTerminal(): boolean;
}

export interface Terminal {
  readonly stdin: {
    /** Gives 0 at the end. */
    read(buffer: Uint8Array): Promise<number>;
    isTerminal(): boolean;
    /** In raw mode a terminal passes each key on at once, Ctrl-C too, and shows none. */
    setRaw(isRaw: boolean): void;
    /** What is typed next, or nothing at the end. Between calls, keys are left to other programs. */
    readKeys(): Promise<Uint8Array | undefined>;
  };
  readonly stdout: Output;
  readonly stderr: Output;
  size(): { columns: number; rows: number };
  onResize(listener: () => void): void;
}

export type Row = Record<string, unknown>;

/** An SQLite database that is open for reading only. */
export interface Database {
  query(sql: string, ...values: string[]): Row[];
  close(): void;
}

export interface Sqlite {
  /** With `immutable`, and where the runtime allows it, no lock is taken and no file is made. */
  open(path: string, options: { immutable: boolean }): Database;
}

export interface RunningProcess {
  pid: number;
  parent: number;
  /** When it began, in milliseconds since 1970. This may be up to a second off. */
  started: number;
  /** The same in Linux's ticks since boot, which no change of the clock moves. */
  ticks?: number;
  /** Its program and arguments. None on Windows. */
  words: string[];
}

export interface OpenFiles {
  cwd?: string;
  /** The path of its stdin. */
  input?: string;
  /** Only those that it has open for writing. */
  paths: string[];
}
