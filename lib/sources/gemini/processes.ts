/** Gemini CLI keeps no record of its process or its dialogs, so its hooks tell of them. */
import { dirname, resolve } from "@std/path";
import { listFolder } from "../../base/disk/folders.ts";
import { linesBackward } from "../../base/disk/lines.ts";
import { modifiedAt, withFile } from "../../base/disk/read.ts";
import { attempt } from "../../base/errors.ts";
import { asEmbeddedJson, asFields, asText, type Fields } from "../../base/json.ts";
import { fromBytes } from "../../base/text.ts";
import { toUtc } from "../../base/time.ts";
import { permissionText } from "../../events/permissions.ts";
import { anyArgument, type HookNews, type Program } from "../program.ts";
import type { SettingsEntry } from "../settings.ts";

const LOG_PATH = /[\\/]chats[\\/]session-[^\\/]+$/;
const SHELL = "run_shell_command";
const HOOK_TIMEOUT_MS = 5000;

export const program: Program = {
  name: "gemini",
  headless: anyArgument(
    "mcp extensions extension skills skill hooks hook gemma models -p --prompt --acp",
    "--experimental-acp -l --list-extensions --list-models --list-sessions",
    "--delete-session",
  ),
  variable: "GEMINI_CLI",
  forEditor: anyArgument("--acp --experimental-acp"),
  readHook,
  mayHaveLeft,
  inputBox: {
    mark: /^ ?[>*] /,
    placeholder: /^(Type your message or @path\/to\/file|Press 'Esc' for NORMAL mode\.)$/,
    pasted: /^\[Pasted Text: \d+ (lines|chars)( #\d+)?\]$/,
    otherUse: /\(esc to cancel|\[NORMAL\]/,
  },
};

export function hooksRunning(command: string): SettingsEntry {
  const hooks = [{ type: "command", name: "logbook", command, timeout: HOOK_TIMEOUT_MS }];
  const value = {
    SessionStart: [{ hooks }],
    // `/resume` fires no event, so the next prompt is the first news of it.
    BeforeAgent: [{ hooks }],
    Notification: [{ hooks }],
    // The agent waits for each hook, so the tools that only read have none.
    AfterTool: [{ matcher: `^(${SHELL}|write_file|replace|mcp_.+)$`, hooks }],
    SessionEnd: [{ hooks }],
  };
  return { kind: "hooks", key: ["hooks"], value };
}

function readHook(payload: Fields): HookNews | undefined {
  const { hook_event_name, timestamp, transcript_path: path } = payload;
  if (!timestamp || !(path === "" || LOG_PATH.test(asText(path)))) return undefined;
  switch (hook_event_name) {
    case "SessionStart":
    case "BeforeAgent":
      return { pid: "caller" };
    case "SessionEnd":
      return { pid: null };
    case "AfterTool":
      return { answered: { dialog: callThatRan(payload), time: toUtc(timestamp) } };
  }
  if (payload.notification_type !== "ToolPermission") return {};
  const details = asFields(payload.details);
  const dialog = callAskedAbout(details);
  const command = asText(details.command);
  return { pid: "caller", waitingFor: permissionText(dialog), command, dialog };
}

/** A dialog has no id, so this and {@linkcode callThatRan} give one call the same words. */
function callAskedAbout(details: Fields): string {
  const { type, command, filePath, serverName, toolName, title, prompt } = details;
  if (type === "exec") return `${SHELL} ${asText(command)}`;
  if (type === "edit") return `edit ${asText(filePath)}`;
  if (type === "mcp") return `${asText(serverName)} ${asText(toolName)}`;
  return `${asText(title)} ${asText(prompt)}`;
}

function callThatRan({ cwd, tool_name, tool_input, mcp_context }: Fields): string {
  const { command, file_path } = asFields(tool_input);
  const server = asFields(mcp_context);
  if (mcp_context) return `${asText(server.server_name)} ${asText(server.tool_name)}`;
  if (tool_name === SHELL) return `${SHELL} ${asText(command)}`;
  return `edit ${resolve(asText(cwd), asText(file_path))}`;
}

/** `/resume` leaves only a mark in the other session's log, which does not say who resumed it. */
function mayHaveLeft(logPath: string): boolean {
  const own = modifiedAt(logPath);
  return listFolder(dirname(logPath), () => {}).some(({ path }) =>
    path.endsWith(".jsonl") && modifiedAt(path) > own && attempt(() => isJustResumed(path))
  );
}

/** Whether no model has replied since. A prompt would have run the hook, which names the process. */
function isJustResumed(path: string): boolean {
  return withFile(path, (file) => {
    for (const bytes of linesBackward(file, file.size())) {
      const record = asFields(asEmbeddedJson(fromBytes(bytes)));
      if (asFields(record.$set).sessionId) return true;
      if (record.model) break;
    }
    return false;
  });
}
