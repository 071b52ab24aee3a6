/** What logbook's own plugins share. A tool that has no hooks gets one, to run `logbook hook`. */
import { asCount, asText, type Fields } from "../base/json.ts";
import type { HookNews } from "./program.ts";

/** What a call from the plugin for `tool` tells, or nothing if it came from elsewhere. */
export function readPluginCall(tool: string, payload: Fields): HookNews | undefined {
  if (payload.agent !== tool) return undefined;
  return {
    pid: payload.hook_event_name === "SessionEnd" ? null : asCount(payload.pid),
    shared: payload.shared === true,
    waitingFor: asText(payload.question),
  };
}
