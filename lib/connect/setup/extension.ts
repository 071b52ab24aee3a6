import { parse } from "jsonc-parser";
import type { Extension } from "../../sources/settings.ts";
import { type OwnCall, ownCall, renewed } from "./own_command.ts";
import type { Target } from "./types.ts";

export function callInExtension(
  file: Extension,
  text: string,
  target: Target,
): OwnCall | undefined {
  const call = ownCall(parse(file.command.exec(text)?.[0] ?? ""), target);
  return call?.name === "hook" ? call : undefined;
}

/** Whether a file is logbook's extension, and not another of the same name. */
export function isOwnExtension(file: Extension, text: string, target: Target): boolean {
  return text.includes(file.header) || callInExtension(file, text, target) !== undefined;
}

/** The extension with today's program and store, and with whatever the person has changed in it. */
export function renewedExtension(
  file: Extension,
  text: string,
  target: Target,
): string | undefined {
  const call = callInExtension(file, text, target);
  return call && text.replace(file.command, () => JSON.stringify(renewed(call, target)));
}
