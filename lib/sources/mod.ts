import { commandLine } from "../base/command_line.ts";
import { InputError } from "../base/errors.ts";
import { isId } from "../base/ids.ts";
import { quote } from "../base/text.ts";
import { antigravity } from "./antigravity/mod.ts";
import { claudeCode } from "./claude_code/mod.ts";
import { cline } from "./cline/mod.ts";
import { codex } from "./codex/mod.ts";
import { copilot } from "./copilot/mod.ts";
import { csf } from "./csf.ts";
import { cursor } from "./cursor/mod.ts";
import { gemini } from "./gemini/mod.ts";
import { logbook } from "./logbook.ts";
import { opencode } from "./opencode/mod.ts";
import { pi } from "./pi/mod.ts";
import { qwen } from "./qwen/mod.ts";
import { ralph } from "./ralph.ts";
import { rune } from "./rune.ts";
import type { Log, Source } from "./source.ts";

/** Every source that logbook reads. A new one is added here. */
export const SOURCES: readonly Source[] = [
  logbook,
  claudeCode,
  codex,
  pi,
  gemini,
  qwen,
  copilot,
  opencode,
  cline,
  antigravity,
  cursor,
  csf,
  rune,
  ralph,
];

/** A program that logbook can be connected to. */
export type SetupTool =
  | "claude-code"
  | "codex"
  | "pi"
  | "gemini"
  | "qwen"
  | "copilot"
  | "opencode"
  | "cron";

/** The tools that a person works in, and that work can be handed to. */
export const TOOLS: readonly string[] = SOURCES
  .filter((source) => source.start)
  .map((source) => source.kind);

/** Whether its sessions can be taken up again in their tool. Those of logbook have no tool. */
export function canResume(kind: string): boolean {
  return SOURCES.some((source) => source.kind === kind && source !== logbook && source.resume);
}

export const TOOLS_WITH_SETTINGS: readonly SetupTool[] = SOURCES
  .filter((source) => source.settings)
  .map((source) => source.kind as SetupTool);

export function sourceNamed(kind: string): Source {
  const source = SOURCES.find((source) => source.kind === kind.trim().toLowerCase());
  if (source) return source;
  const kinds = SOURCES.map((source) => source.kind).join(", ");
  throw new InputError(`Cannot read the source ${quote(kind)}: choose one of ${kinds}`);
}

type Resumable = { source: string; id: string; log?: Log; scope?: string };

/** The command and arguments that resume a session in its own tool, or none if it cannot. */
export function resumeWords({ source, id, log, scope }: Resumable): string[] {
  // The command knows of no scope, and would take another session with that id.
  if (scope) return [];
  // A tool could take any other id for a flag or a file.
  if (log?.within || !isId(id)) return [];
  return SOURCES.find(({ kind }) => kind === source)?.resume?.(id, log) ?? [];
}

/** That command as one line for a shell. */
export function resumeCommand(session: Resumable): string | null {
  return commandLine(resumeWords(session)) || null;
}
