/** The lock that Deno takes. Node and Bun have no call for it, so it goes through koffi. */
// Renamed, since Next's file tracing crashes on `fs.constants` in a chunk that binds that name.
import { constants as osConstants } from "node:os";
import { type Koffi, loadKoffi } from "./koffi.ts";

/** Takes the lock of an open file if it is free, and tells whether it was. */
type TryLock = (file: number) => boolean;

const { process } = globalThis;
const MAX_PAUSE_MS = 20;

let tryLock: TryLock | undefined;

/**
 * Polls, because a call that waits would hold one of the four threads that the whole process has
 * for its file work, and would keep it from exiting.
 */
export async function lock(file: number): Promise<void> {
  if (!tryLock) {
    const koffi = await loadKoffi();
    tryLock = process.platform === "win32" ? lockFileEx(koffi) : flock(koffi);
  }
  for (let attempt = 0; !tryLock(file); attempt++) {
    // Among busy writers the lock is free only for moments, so the pause grows slowly.
    const pause = Math.min(1 + attempt / 50, MAX_PAUSE_MS);
    // The caller's deadline keeps the process alive. A wait that it has given up must not.
    await new Promise((resolve) => setTimeout(resolve, pause).unref());
  }
}

const LOCK_EX = 2;
const LOCK_NB = 4;

function flock(koffi: Koffi): TryLock {
  const call = koffi.load(null).func("int flock(int, int)");
  return (file) => {
    if (call(file, LOCK_EX | LOCK_NB) === 0) return true;
    const errno = koffi.errno();
    if (errno === osConstants.errno.EWOULDBLOCK || errno === osConstants.errno.EINTR) return false;
    const name = Object.entries(osConstants.errno).find(([, number]) => number === errno)?.[0];
    throw new Error(`flock failed with ${name ?? errno}`);
  };
}

const FAIL_IMMEDIATELY = 1;
const EXCLUSIVE_LOCK = 2;
const LOCK_VIOLATION = 33;
/** Both halves of the length to lock, which is the whole file. */
const ALL = 0xffff_ffff;

function lockFileEx(koffi: Koffi): TryLock {
  const kernel = koffi.load("kernel32.dll");
  const handleOf = koffi.load(null).func("intptr_t uv_get_osfhandle(int)");
  const lastError = kernel.func("uint32_t __stdcall GetLastError()");
  const call = kernel.func(
    "int __stdcall LockFileEx(intptr_t, uint32_t, uint32_t, uint32_t, uint32_t, void *)",
  );
  return (file) => {
    const fromStart = new Uint8Array(32); // An OVERLAPPED, all zeros.
    if (call(handleOf(file), EXCLUSIVE_LOCK | FAIL_IMMEDIATELY, 0, ALL, ALL, fromStart)) {
      return true;
    }
    const error = lastError();
    if (error === LOCK_VIOLATION) return false;
    throw new Error(`LockFileEx failed with error ${error}`);
  };
}
