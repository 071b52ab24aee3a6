/** Tells this machine from others that share its store. A host name can change with the network. */
import { smallText } from "../../base/disk/documents.ts";
import { attempt } from "../../base/errors.ts";
import { hashText } from "../../base/hash.ts";
import { fs, os } from "../../base/platform/mod.ts";
import type { Process } from "../../events/types.ts";

const CONTAINER_MARKS = ["/.dockerenv", "/run/.containerenv"];

let known: string | undefined;

/** A hash of the system's own id, which is not meant to leave it. Nothing if it has none. */
export function machineId(): string | undefined {
  known ??= attempt(systemId) ?? "";
  return known ? hashText(`logbook ${known}`).toString(16) : undefined;
}

export function isOnThisMachine({ host, machine }: Process): boolean {
  const own = machine && machineId();
  return own ? machine === own : host === undefined || host === os.hostname();
}

function systemId(): string {
  if (os.name === "darwin") {
    const hardware = os.outputSync("/usr/sbin/ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"]);
    return /"IOPlatformUUID" = "(.+)"/.exec(hardware)?.[1] ?? "";
  }
  // All the containers of an image have its id. The file that marks one is made along with it.
  const mark = CONTAINER_MARKS.find((path) => fs.exists(path));
  if (mark) return `${fs.stat(mark).modified || ""}`;
  if (fs.exists("/var/run/secrets/kubernetes.io")) return "";
  return /^[0-9a-f]{32}/.exec(smallText("/etc/machine-id"))?.[0] ?? "";
}
