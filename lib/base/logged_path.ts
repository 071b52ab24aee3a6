/** Paths as logs give them, which may be from another system than this one. */

const WINDOWS_ROOT = /^(?:[A-Za-z]:[\\/]|\\\\)/;
const ROOT = /^(?:\/|~(?:\/|$))/;

/** Where `path` leads from `folder`, without `.` and `..`. It stays relative if both are. */
export function pathFrom(folder: string, path: string): string {
  const isAbsolute = ROOT.test(path) || isWindowsPath(path);
  const whole = isAbsolute || !folder ? path : `${folder}/${path}`;
  const isWindows = isWindowsPath(whole);
  const [root] = /^(?:\/|~\/|[A-Za-z]:[\\/]|\\\\)?/.exec(whole)!;
  const names: string[] = [];
  for (const name of whole.slice(root.length).split(isWindows ? /[\\/]/ : "/")) {
    if (name === ".." && names.length > 0 && names.at(-1) !== "..") names.pop();
    else if (name !== "" && name !== ".") names.push(name);
  }
  const normal = root + names.join("/");
  return isWindows ? normal.replaceAll("/", "\\") : normal;
}

/** Whether `path` is `folder` or lies in it. Both are results of {@linkcode pathFrom}. */
export function liesIn(folder: string, path: string): boolean {
  // Windows ignores case, and editors there spell the drive either way.
  return isWindowsPath(folder)
    ? beginsWith(folder.toLowerCase(), path.toLowerCase(), "\\")
    : beginsWith(folder, path, "/");
}

/** Whether a path begins with a drive or a server. */
export function isWindowsPath(path: string): boolean {
  return WINDOWS_ROOT.test(path);
}

function beginsWith(folder: string, path: string, separator: string): boolean {
  return path === folder ||
    path.startsWith(folder.endsWith(separator) ? folder : folder + separator);
}
