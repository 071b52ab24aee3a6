/** The hook that tools run: their permissions, plans and questions go to the inbox, and replies back. */
import { causeOf, InputError } from "../../base/errors.ts";
import { asFields, asText, type Fields, isFields } from "../../base/json.ts";
import { fs } from "../../base/platform/mod.ts";
import { rememberWorktrees } from "../../base/repo.ts";
import type { WaitOptions } from "../../base/wait.ts";
import { claudeCode, sessionAt } from "../../sources/claude_code/mod.ts";
import { codex } from "../../sources/codex/mod.ts";
import { ownEntry } from "../../store/entry.ts";
import { Handle } from "../../store/handle.ts";
import type { Store } from "../../store/store.ts";
import { noteState, readCall } from "./state_hook.ts";

/** What the hook does besides passing replies on, and how long it waits for one. */
export type HookOptions = WaitOptions & {
  /** Saves a transcript when the session ends, if its project has `.agents`. */
  transcripts?: boolean;
  /** Secrets in that transcript are masked, unless this is false. */
  redact?: boolean;
  /** Does nothing but wait for the session's next prompt, and gives it as `prompt`. */
  nextPrompt?: boolean;
  /** Codex does not wait for this hook, which may therefore wait for a reply to its dialog. */
  background?: boolean;
};

/** Gives what the hook should print, or nothing to leave the decision to Claude Code. */
export async function handleHook(
  store: Store,
  payload: unknown,
  options: HookOptions,
): Promise<Fields | undefined> {
  if (!isFields(payload) || !asText(payload.hook_event_name)) {
    throw new InputError(
      "Cannot read the hook's input: it should be a JSON object from Claude Code",
    );
  }
  const call = readCall(payload);
  if (!call) return undefined;
  if (options.nextPrompt) {
    const prompt = await (await import("./waits.ts")).awaitPrompt(store, call, options);
    return prompt === undefined ? undefined : { prompt };
  }
  await noteState(store, call);
  // A failure here must not keep a plan from its review.
  await rememberWorktrees(store, [asText(payload.cwd)]).catch((error) =>
    store.warn({ path: store.dir, message: causeOf(error) })
  );
  if (options.background && call.source === codex.kind) {
    await (await import("../codex/dialogs.ts")).relayDialog(store, call, options);
    return undefined;
  }
  if (call.news.permission) {
    const { awaitDecision } = await import("./waits.ts");
    return outputFor(await awaitDecision(store, call, payload, options));
  }
  const { source, id } = call;
  if (source !== claudeCode.kind) return undefined;
  const path = asText(payload.transcript_path);
  const log = path && fs.exists(path) ? sessionAt(id, path) : undefined;
  const handle = new Handle(store, { ...ownEntry(store, claudeCode.kind, id), log });

  switch (payload.hook_event_name) {
    case "PermissionRequest":
      return await decide(handle, payload, options);
    case "PostToolUse":
      return await noteOutcome(handle, payload);
    case "Stop":
      await closeDialogs(handle);
      return undefined;
    case "SessionEnd":
      await closeDialogs(handle);
      if (options.transcripts && (await handle.refresh()).log) {
        // Loaded only here, since the hook runs at every step of an agent.
        const { saveIfInProject } = await import("../../transcripts/save.ts");
        await saveIfInProject(handle, options.redact);
      }
      return undefined;
  }
}

/** Once a turn is over, no dialog of it can take a reply. */
async function closeDialogs(handle: Handle): Promise<void> {
  if (handle.journal.exists()) await (await import("./dialogs.ts")).closeAll(handle);
}

/** The hook's decision on a dialog, or nothing if the dialog has to decide. */
async function decide(
  handle: Handle,
  payload: Fields,
  options: WaitOptions,
): Promise<Fields | undefined> {
  const { tool_name: tool } = payload;
  if (tool !== "ExitPlanMode" && tool !== "AskUserQuestion") return undefined;
  const cwd = asText(payload.cwd);
  if (!handle.entry.log && cwd) {
    await handle.append([{ type: "details", cwd }]);
  }
  const { answerQuestions, reviewPlan } = await import("./dialogs.ts");
  const takeOver = tool === "ExitPlanMode" ? reviewPlan : answerQuestions;
  return outputFor(await takeOver(handle, asFields(payload.tool_input), options));
}

function outputFor(decision: Fields | undefined): Fields | undefined {
  return decision && { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
}

/** Records how a dialog ended, and passes on an approval's comment: a decision cannot hold one. */
async function noteOutcome(handle: Handle, payload: Fields): Promise<Fields | undefined> {
  if (!handle.journal.exists()) return undefined;
  const { noteAnswers, noteApproval } = await import("./dialogs.ts");
  const response = asFields(payload.tool_response);
  if (payload.tool_name === "AskUserQuestion") await noteAnswers(handle, response);
  if (payload.tool_name !== "ExitPlanMode") return undefined;
  const additionalContext = await noteApproval(handle, response);
  if (!additionalContext) return undefined;
  return { hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext } };
}
