/** `config.json` in the store, which names the other places that every reading command adds. */
import { join } from "@std/path";
import { readSettings } from "../base/disk/documents.ts";
import type { Warning } from "../base/disk/folders.ts";
import { causeOf, InputError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { isFields } from "../base/json.ts";
import { fs } from "../base/platform/mod.ts";
import { isBlank, quote } from "../base/text.ts";
import { parseAge } from "../base/time.ts";
import { folderNamed, LOCAL } from "./places.ts";

/** A folder that is laid out as a home directory. */
export type HomeOrigin = {
  name: string;
  home: string;
  /** What is wrong with its entry. It then has no folder, and costs what a missing one does. */
  fault?: Warning;
};

/** A machine that the user's `ssh` reaches. `command` starts logbook there. */
export type SshOrigin = { name: string; ssh: string; command: string; timeoutMs: number };

export type Origin = HomeOrigin | SshOrigin;

const NAME = /^\w[\w.@-]*$/;
const EXAMPLE = '{"origins": {"devbox": {"ssh": "me@devbox"}, "ci": {"home": "/mnt/ci-logs"}}}';

/** Throws only if the file as a whole cannot be understood. */
export function readOrigins(store: Host & { dir: string }): Origin[] {
  const path = join(store.dir, "config.json");
  if (!fs.exists(path)) return [];
  try {
    const config = readSettings(path) ?? {};
    if (!isFields(config)) throw new Error("it is not a JSON object");
    const { origins = {}, ...others } = config;
    refuseKeys(others, "");
    if (!isFields(origins)) throw new Error("origins is not an object");
    const host = { env: store.env, cwd: store.dir };
    return Object.entries(origins).map(([name, value]) => {
      try {
        return parseOrigin(host, name, value);
      } catch (error) {
        return faultyOrigin(path, name, error);
      }
    });
  } catch (cause) {
    const message = `Cannot read ${path}: ${causeOf(cause)}; it should look like ${EXAMPLE}`;
    throw new InputError(message, { cause });
  }
}

function faultyOrigin(path: string, given: string, error: unknown): HomeOrigin {
  const name = given !== LOCAL && NAME.test(given) ? given : quote(given);
  const message = `the origin ${name} is skipped: ${
    causeOf(error)
  }; it should look like ${EXAMPLE}`;
  return { name, home: `${path}#${encodeURIComponent(given)}`, fault: { path, message } };
}

function parseOrigin(host: Host, name: string, value: unknown): Origin {
  const key = `origins.${name}`;
  if (name === LOCAL) throw new Error(`${key} has the name of this machine's own sessions`);
  if (!NAME.test(name)) throw new Error(`${key} needs a name of letters, digits and . _ @ -`);
  if (!isFields(value)) throw new Error(`${key} is not an object`);
  const isHome = "home" in value;
  const isSsh = "ssh" in value;
  if (isHome === isSsh) throw new Error(`${key} needs either ssh or home`);
  if (isHome) {
    const { home, ...others } = value;
    refuseKeys(others, `${key}.`);
    return { name, home: folderNamed(host, textAt(`${key}.home`, home)) };
  }
  const { ssh, command = "logbook", timeout = "4s", ...others } = value;
  refuseKeys(others, `${key}.`);
  const destination = textAt(`${key}.ssh`, ssh);
  if (/^-|\s/.test(destination)) {
    throw new Error(`${key}.ssh is ${quote(ssh)}, but options belong in ssh's own configuration`);
  }
  return {
    name,
    ssh: destination,
    command: textAt(`${key}.command`, command),
    timeoutMs: timeoutAt(`${key}.timeout`, timeout),
  };
}

function timeoutAt(key: string, value: unknown): number {
  if (typeof value === "string" && /^[1-9]\d{0,3}[sm]$/.test(value)) return parseAge(value);
  throw new Error(`${key} is ${quote(value)}, where a time such as "20s" or "2m" belongs`);
}

function textAt(key: string, value: unknown): string {
  if (typeof value === "string" && !isBlank(value)) return value;
  throw new Error(`${key} is ${quote(value)}, where a text belongs`);
}

function refuseKeys(unknown: object, prefix: string): void {
  const [key] = Object.keys(unknown);
  if (key !== undefined) throw new Error(`${prefix}${key} is no known key`);
}
