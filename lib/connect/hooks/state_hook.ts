/** Records what hooks and pi's extension know and the log lacks: the process, and open dialogs. */
import { causeOf } from "../../base/errors.ts";
import { checkId } from "../../base/ids.ts";
import { asCount, asFields, asList, asText, type Fields } from "../../base/json.ts";
import { clip, collapseSpaces, firstLine } from "../../base/text.ts";
import { gistOf } from "../../events/content.ts";
import { processRecord } from "../../progress/presence/liveness.ts";
import { type Report, writeReport } from "../../progress/presence/reports.ts";
import { editsInPatch } from "../../sources/edits/patch.ts";
import type { Store } from "../../store/store.ts";

const MAX_LENGTH = 500;

/** Records what a payload tells, and gives the source that it came from. */
export async function noteState(store: Store, payload: Fields): Promise<string> {
  const source = sourceOf(payload);
  const id = checkId(asText(payload.session_id));
  if (source === "pi") await writeReport(store, { source, id }, fromPi(payload));
  else if (payload.hook_event_name === "PermissionRequest") {
    // Only Codex gives a subagent a dialog of its own.
    const asker = (source === "codex" && asText(payload.agent_id)) || id;
    // The report only improves `status`, so its failure must not keep a plan from its review.
    await writeReport(store, { source, id: asker }, permissionIn(payload)).catch((error) =>
      store.warn({ path: store.dir, message: causeOf(error) })
    );
  }
  return source;
}

function sourceOf({ agent, transcript_path, turn_id }: Fields): string {
  if (agent === "pi") return "pi";
  const isCodex = /(^|[\\/])rollout-[^\\/]+$/.test(asText(transcript_path)) ||
    (transcript_path === null && turn_id !== undefined);
  return isCodex ? "codex" : "claude-code";
}

function permissionIn({ tool_name, tool_input }: Fields): Report {
  const tool = asText(tool_name);
  const input = asFields(tool_input);
  const waitingFor = clip(collapseSpaces(questionOf(tool, input)), MAX_LENGTH);
  const command = tool === "apply_patch" ? undefined : asText(input.command);
  return { since: new Date().toISOString(), waitingFor, command };
}

function questionOf(tool: string, input: Fields): string {
  const command = asText(input.command);
  switch (tool) {
    case "ExitPlanMode":
      return `plan: ${firstLine(asText(input.plan)).replace(/^#+\s*/, "")}`;
    case "AskUserQuestion":
      return asList(input.questions).map((item) => asText(asFields(item).question)).join(" ");
    case "apply_patch":
      return `permission: ${tool} ${editsInPatch(command).map(({ path }) => path).join(", ")}`;
    default:
      return `permission: ${tool} ${command || gistOf(input)}`;
  }
}

function fromPi({ hook_event_name, pid, question }: Fields): Report | undefined {
  if (hook_event_name === "SessionEnd") return undefined;
  const process = processRecord(asCount(pid));
  return { since: process.seen, process, waitingFor: clip(asText(question), MAX_LENGTH) };
}
