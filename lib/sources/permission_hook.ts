/** The `PermissionRequest` hook, which Codex takes over from Claude Code. */
import { asFields, asText, type Fields } from "../base/json.ts";
import { firstLine } from "../base/text.ts";
import { gistOf } from "../events/content.ts";
import { permissionText } from "../events/permissions.ts";
import { questionsIn } from "./dialogs.ts";
import { editsInPatch } from "./edits/patch.ts";
import type { HookNews } from "./program.ts";

export function dialogIn({ hook_event_name, tool_name, tool_input }: Fields): HookNews {
  if (hook_event_name !== "PermissionRequest") return {};
  const tool = asText(tool_name);
  const input = asFields(tool_input);
  const command = tool === "apply_patch" ? undefined : asText(input.command);
  return { waitingFor: questionOf(tool, input), command };
}

function questionOf(tool: string, input: Fields): string {
  const command = asText(input.command);
  switch (tool) {
    case "ExitPlanMode":
      return `plan: ${firstLine(asText(input.plan)).replace(/^#+\s*/, "")}`;
    case "AskUserQuestion":
      return questionsIn(input, " ");
    case "apply_patch":
      return permissionText(`${tool} ${editsInPatch(command).map(({ path }) => path).join(", ")}`);
    default:
      return permissionText(`${tool} ${command || gistOf(input)}`);
  }
}
