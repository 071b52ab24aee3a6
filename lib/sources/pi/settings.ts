import { join } from "@std/path";
import type { SettingsFile, SetupContext } from "../settings.ts";

const HEADER = "// Written by `logbook setup pi`.";
/** The list of words, also as a formatter spreads it over lines. */
const COMMAND = /(?<=^const \[program, \.\.\.args\] = )\[.*?\](?=;?\r?$)/ms;

export function settings({ folder, server, words }: SetupContext): SettingsFile[] {
  const home = folder("PI_CODING_AGENT_DIR", ".pi", "agent");
  return [{
    path: join(home, "mcp.json"),
    entries: [server({ exposure: "direct" })],
  }, {
    firstEntries: ["extension"],
    path: join(home, "extensions", "logbook.js"),
    text: extension(words("hook")),
    header: HEADER,
    command: COMMAND,
  }];
}

/** pi has no hooks, and keeps no record of its process. This extension tells `logbook hook`. */
function extension(hook: readonly string[]): string {
  return `${HEADER} Tells logbook which process has a session, and what it asks.
import { spawn } from "child_process";

const [program, ...args] = ${JSON.stringify(hook)};

export default function (pi) {
  // Reports go out in order, and pi waits for none of them.
  let queue = Promise.resolve();
  const report = (hook_event_name, context, question) => {
    const session_id = context.sessionManager.getSessionId();
    const payload = { agent: "pi", hook_event_name, session_id, pid: process.pid, question };
    queue = queue.then(() =>
      new Promise((done) => {
        const child = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"], timeout: 5000 });
        child.on("error", done).on("close", done);
        child.stdin.on("error", () => {}).end(JSON.stringify(payload));
      })
    ).catch(() => {});
  };
  pi.on("session_start", (_, context) => report("SessionStart", context));
  pi.on("ui_prompt_start", ({ title }, context) => report("DialogStart", context, title || "input needed"));
  pi.on("ui_prompt_end", (_, context) => report("DialogEnd", context));
  pi.on("session_shutdown", ({ reason }, context) => {
    // After a quit, the end of the process says it all, unless there is no log to say it of.
    const hasLog = context.sessionManager.getEntries().some(({ type }) => type === "message");
    if (reason !== "quit" || !hasLog) report("SessionEnd", context);
    if (!hasLog) return queue;
  });
}
`;
}
