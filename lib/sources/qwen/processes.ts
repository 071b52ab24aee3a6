/** An interactive Qwen Code names its process in `chats/<id>.runtime.json`, which outlives it. */
import { join } from "@std/path";
import { readDocumentSync } from "../../base/disk/documents.ts";
import { filesUnder, type Item, listFolder } from "../../base/disk/folders.ts";
import { asAmount, asText, type Fields } from "../../base/json.ts";
import { os } from "../../base/platform/mod.ts";
import { formatUtc, toUtc } from "../../base/time.ts";
import { dialogIn } from "../permission_hook.ts";
import { anyArgument, type Claims, type HookNews, type Program } from "../program.ts";
import type { SettingsEntry } from "../settings.ts";

/** Gemini CLI's logs are in a `chats` folder too. */
const LOG_PATH = /[\\/]chats[\\/](?!session-)[^\\/]+$/;

export const program: Program = {
  name: "qwen",
  headless: anyArgument(
    "auth board channel extensions hooks mcp review sandbox serve sessions update -p",
    "--prompt --acp --experimental-acp",
  ),
  innerScript: /qwen-code\/cli\.js$/,
  claimsIn(root) {
    const projects = listFolder(join(root, "projects"), () => {});
    const files = projects.flatMap(({ path }) => filesUnder(join(path, "chats"), 0, () => {}));
    return Promise.resolve(claimsAmong(files));
  },
  readHook,
  inputBox: {
    mark: /^[>*] /,
    placeholder: /^Type your message or @path\/to\/file$/,
    colouredAsHint: /\? for shortcuts|\((shift \+ )?tab to cycle\)/,
    pasted: /^\[Pasted Content \d+ chars\]( #\d+)?$/,
    otherUse: /esc to cancel\)|Enter to steer|-- NORMAL --|message to this agent/,
  },
};

/** `PreToolUse` comes once a call has been allowed. It comes for every call, so none waits for it. */
export function hooksRunning(command: string): SettingsEntry {
  const hook = { type: "command", name: "logbook", command };
  const value = {
    PermissionRequest: [{ hooks: [hook] }],
    PreToolUse: [{ hooks: [{ ...hook, async: true }] }],
  };
  return { kind: "hooks", key: ["hooks"], value };
}

/** Its dialog opens only when the hook has ended, so the hook cannot wait for a decision. */
function readHook(payload: Fields): HookNews | undefined {
  const { hook_event_name, timestamp, transcript_path, agent_id } = payload;
  // The payload is Claude Code's, with a time.
  if (!timestamp || !LOG_PATH.test(asText(transcript_path))) return undefined;
  // An agent asks about all the calls of a reply before it runs any.
  const dialog = asText(agent_id) || "main";
  if (hook_event_name === "PreToolUse") return { answered: { dialog, time: toUtc(timestamp) } };
  return { ...dialogIn(payload), dialog };
}

export function claimsAmong(files: readonly Item[]): Claims {
  const claims: Claims = new Map();
  for (const { path } of files.filter(({ name }) => name.endsWith(".runtime.json"))) {
    try {
      const { pid, session_id, hostname, started_at } = readDocumentSync(path);
      if (hostname !== os.hostname()) continue;
      const process = { pid: asAmount(pid), seen: formatUtc(1000 * asAmount(started_at)) };
      claims.set(asText(session_id), [{ process }]);
    } catch {
      // Without it, the processes in the session's directory decide.
    }
  }
  return claims;
}
