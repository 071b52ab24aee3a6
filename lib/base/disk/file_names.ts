/**
 * Names that Windows cannot store as they are: it drops a last dot, forbids `*`, and takes `con` or
 * `nul.md` for a device. There the character at fault is percent-encoded. Elsewhere names stay as
 * they are, so that every release finds the same files and takes the same locks.
 */
import { join } from "@std/path";
import { os } from "../platform/mod.ts";
import { entriesOf } from "./folders.ts";

/** The first letter of a device's name, any `*`, and a last dot. */
const AT_FAULT = /^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).|\*|\.$/gi;

function windowsName(name: string): string {
  return name.replace(AT_FAULT, (fault) => `%${fault.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** The name under which this system stores a new file. */
export function storableName(name: string): string {
  return os.name === "windows" ? windowsName(name) : name;
}

/** The name that a stored one stands for, whichever system stored it. */
export function plainName(stored: string): string {
  if (!stored.includes("%")) return stored;
  const name = stored.replace(
    /^%[4-7][0-9A-F]|%2A|%2E$/g,
    (escaped) => decodeURIComponent(escaped),
  );
  return windowsName(name) === stored ? name : stored;
}

/** On Windows, `v1.` would open `v1`. Only another system can have made such a name. */
export function isOpenableName(stored: string): boolean {
  return os.name !== "windows" || !stored.endsWith(".");
}

/** The path of `name` in a folder that may have been filled on another system. */
export function storedPath(folder: string, name: string): string {
  if (windowsName(name) === name) return join(folder, name);
  // Only a listing tells: to Windows, a device exists in every folder.
  const listed = entriesOf(folder).map((entry) => entry.name).filter(isOpenableName);
  const found = [name, windowsName(name)].find((spelling) => listed.includes(spelling));
  return join(folder, found ?? storableName(name));
}
