/** The daemon's requests for approval: what a person is shown of each, and the two responses. */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { gistOf } from "../../events/content.ts";
import type { Permission } from "../../sources/program.ts";

export interface Approval extends Permission {
  /** The call in a few words. */
  gist: string;
  allow: Fields;
  deny: Fields;
}

const DECISIONS = { allow: { decision: "accept" }, deny: { decision: "decline" } };
const IN_SHELL = /^\S+ -l?c '([^']*)'$/;

/**
 * All that is shown comes from the request, or from its entry in `items`, and none from the hook's
 * input, which does not name its call. What cannot be shown whole is left to the terminal.
 */
export function approvalIn(
  { method, params }: Fields,
  items: ReadonlyMap<unknown, Fields>,
): Approval | undefined {
  const request = asFields(params);
  switch (method) {
    case "item/commandExecution/requestApproval":
      return commandIn(request);
    case "item/fileChange/requestApproval":
      return request.grantRoot ? undefined : editIn(asList(items.get(request.itemId)?.changes));
    case "mcpServer/elicitation/request":
      return mcpCallIn(request);
  }
}

function commandIn(request: Fields): Approval | undefined {
  const { kind = "command", cwd, reason, environmentId } = request;
  const command = asText(request.command);
  const canAccept = asList(request.availableDecisions ?? ["accept"]).includes("accept");
  if (kind !== "command" || !command || !canAccept) return undefined;
  const input = Object.entries({
    command,
    cwd,
    reason,
    environment: environmentId === "local" ? null : environmentId,
    network: request.networkApprovalContext,
    permissions: request.additionalPermissions,
  }).filter(([, value]) => value);
  const gist = IN_SHELL.exec(command)?.[1] ?? command;
  return { tool: "Bash", input: Object.fromEntries(input), gist, ...DECISIONS };
}

function editIn(changes: unknown[]): Approval | undefined {
  const files = changes.map(asFields);
  const patches = files.map(patchOf);
  if (patches.length === 0 || patches.includes(undefined)) return undefined;
  const patch = ["*** Begin Patch", ...patches.flat(), "*** End Patch"].join("\n");
  const gist = files.map(({ path }) => path).join(", ");
  return { tool: "apply_patch", input: { patch }, gist, ...DECISIONS };
}

/** One file's change as the lines of a patch, which has no way to write a path of several lines. */
function patchOf({ path, kind, diff }: Fields): string[] | undefined {
  const { type, move_path: movedTo } = asFields(kind);
  if (`${path}${movedTo}`.includes("\n")) return undefined;
  const linesOf = (text: string): string[] => text ? text.replace(/\n$/, "").split("\n") : [];
  const text = asText(diff);
  if (type === "add") return [`*** Add File: ${path}`, ...linesOf(text).map((line) => `+${line}`)];
  if (type === "delete") return [`*** Delete File: ${path}`];
  if (type !== "update") return undefined;
  const move = movedTo ? [`*** Move to: ${movedTo}`] : [];
  const note = `\n\nMoved to: ${movedTo}`;
  const hunks = movedTo && text.endsWith(note) ? text.slice(0, -note.length) : text;
  return [`*** Update File: ${path}`, ...move, ...linesOf(hunks)];
}

/** Codex asks before a call to an MCP tool with a form that has no fields. */
function mcpCallIn({ serverName, requestedSchema, _meta }: Fields): Approval | undefined {
  const { codex_approval_kind: kind, tool_name: name, tool_params: input } = asFields(_meta);
  const hasFields = Object.keys(asFields(asFields(requestedSchema).properties)).length > 0;
  if (kind !== "mcp_tool_call" || !asText(name) || hasFields) return undefined;
  return {
    tool: `mcp__${serverName}__${name}`,
    input: input ?? {},
    gist: gistOf(input ?? {}),
    allow: { action: "accept", content: null },
    deny: { action: "decline", content: null },
  };
}
