/** Reads what logbook's plugin passes on of opencode's dialogs. */
import { asFields, asList, asText, type Fields, isFields } from "../../base/json.ts";
import { gistOf } from "../../events/content.ts";
import { permissionText } from "../../events/permissions.ts";
import { questionsIn } from "../dialogs.ts";
import { readPluginCall } from "../plugin.ts";
import type { HookNews, Permission } from "../program.ts";

/** The tools that ask for the permission `edit`. Any other asks under its own name. */
const EDITING = ["edit", "multiedit", "write", "patch", "apply_patch"];

export function readHook(payload: Fields): HookNews | undefined {
  const news = readPluginCall("opencode", payload);
  const { request, call } = payload;
  if (!news || !isFields(request)) return news;
  if (request.questions) return { ...news, waitingFor: questionsIn(request, " ") || "question" };
  const { text, permission } = permissionIn(request, asFields(call));
  const waits = payload.hook_event_name === "PermissionAsked";
  return { ...news, waitingFor: permissionText(text), permission: waits ? permission : undefined };
}

/** A request of which too little is known to show it whole is left to opencode's own dialog. */
function permissionIn(request: Fields, known: Fields): { text: string; permission?: Permission } {
  const name = asText(request.permission);
  const metadata = asFields(request.metadata);
  const patterns = asList(request.patterns).map(asText).join(", ");
  const call = name === "doom_loop" ? metadata : known;
  const tool = asText(call.tool);
  if (!tool) {
    const isShown = typeof (metadata.command ?? metadata.diff) === "string";
    const permission = isShown ? { tool: name, input: metadata } : undefined;
    return { text: `${name} ${patterns}`, permission };
  }
  const input = asFields(call.input);
  const gist = `${tool} ${asText(input.command ?? input.filePath) || gistOf(input) || patterns}`;
  if (name === (EDITING.includes(tool) ? "edit" : tool)) {
    return { text: gist, permission: { tool, input } };
  }
  // The call may be allowed in itself, so what is asked beyond it comes first.
  const asks = beyondCall(name, patterns);
  return {
    text: `${asks}: ${gist}`,
    permission: { tool, input: { ...input, opencode_asks: asks } },
  };
}

function beyondCall(name: string, patterns: string): string {
  if (name === "external_directory") return `access outside the project (${patterns})`;
  return name === "doom_loop" ? "to repeat the same call again" : `${name} (${patterns})`;
}
