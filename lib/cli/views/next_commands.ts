/** The commands that the output suggests for reading and opening a session. */
import { commandWord } from "../../base/command_line.ts";
import { os } from "../../base/platform/mod.ts";
import type { Logbook } from "../../logbook.ts";
import { canResume } from "../../sources/mod.ts";
import { readOrigins } from "../../store/config.ts";
import type { Reference } from "../../store/entry.ts";
import { isOtherMachine, LOCAL } from "../../store/places.ts";

/** There is none for a source that logbook cannot start, or for a copy from another machine. */
export function openCommand(logbook: Logbook, session: Reference): string | undefined {
  const { origin, source } = session;
  if (!canResume(source)) return undefined;
  if (isOtherMachine(origin) && !isReachedBySsh(logbook, origin)) return undefined;
  return `logbook open ${nameOf(session)}`;
}

function isReachedBySsh({ dir }: Logbook, name: string): boolean {
  const origins = readOrigins({ dir, cwd: dir, env: os.env() });
  return origins.some((origin) => origin.name === name && "ssh" in origin);
}

export function nameOf({ origin, id }: Reference): string {
  return commandWord(origin === LOCAL ? id : `${origin}/${id}`);
}
