import { join } from "@std/path";
import { pluginFile } from "../plugin_file.ts";
import type { SettingsFile, SetupContext } from "../settings.ts";

export function settings({ folder, server, words }: SetupContext): SettingsFile[] {
  const home = folder("PI_CODING_AGENT_DIR", ".pi", "agent");
  return [{
    path: join(home, "mcp.json"),
    entries: [server({ exposure: "direct" })],
  }, {
    firstEntries: ["extension"],
    path: join(home, "extensions", "logbook.js"),
    ...pluginFile("pi", words("hook"), EXTENSION),
  }];
}

/** pi has no hooks, and keeps no record of its process. */
const EXTENSION = `
export default function (pi) {
  const idIn = (context) => context.sessionManager.getSessionId();
  const tell = (hook_event_name, context, question) =>
    report({ hook_event_name, session_id: idIn(context), question });

  let isInTurn = false;
  const listen = (context) => {
    // pi -p exits after its turn, so a prompt would be lost.
    if (!context.hasUI) return;
    takePrompts(idIn(context), async (text) => {
      // pi refuses a prompt while it makes a summary.
      while (!isInTurn && !context.isIdle()) await new Promise((go) => setTimeout(go, 100));
      pi.sendUserMessage(text, { deliverAs: "followUp" });
    });
  };

  pi.on("session_start", (_, context) => {
    tell("SessionStart", context);
    listen(context);
  });
  pi.on("agent_start", (_, context) => {
    isInTurn = true;
    listen(context);
  });
  pi.on("agent_end", () => void (isInTurn = false));
  pi.on("ui_prompt_start", ({ title }, context) => tell("DialogStart", context, title || "input needed"));
  pi.on("ui_prompt_end", (_, context) => tell("DialogEnd", context));
  pi.on("session_shutdown", ({ reason }, context) => {
    stopTakingPrompts(idIn(context));
    if (reason === "reload") return;
    // After a quit, the end of the process says it all, unless there is no log to say it of.
    const hasLog = context.sessionManager.getEntries().some(({ type }) => type === "message");
    if (reason !== "quit" || !hasLog) tell("SessionEnd", context);
    if (!hasLog) return reports;
  });
}
`;
