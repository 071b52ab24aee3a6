/** A permission that your own agent asks for. It is a question in the log, so it outlives a kill. */
import { ConflictError } from "../base/errors.ts";
import { isSameJson } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { quote, requireText } from "../base/text.ts";
import type { WaitOptions } from "../base/wait.ts";
import { checkEvent } from "../events/input.ts";
import {
  type Decision,
  decisionIn,
  permissionEvent,
  type PermissionRequest,
} from "../events/permissions.ts";
import type { Handle } from "../store/handle.ts";
import { waitForAnswer } from "./questions.ts";
import { EXCHANGE } from "./questions_fold.ts";

export async function askPermission(
  handle: Handle,
  request: PermissionRequest,
  options: WaitOptions,
): Promise<Decision> {
  checkOptions("askPermission", request, ["id", "tool", "input"]);
  const id = requireText(request.id, "ask for a permission without an id");
  const tool = requireText(request.tool, "ask for a permission without a tool");
  const { input = {} } = request;
  // What a custom event could not give back equal, this one could not either.
  checkEvent({ type: "custom", name: tool, data: input }, () => "the input");
  await handle.writeJournal(async ({ write, look }) => {
    const earlier = (await look(EXCHANGE)).questions.get(id);
    if (!earlier) return write([permissionEvent({ id, tool, input })]);
    // A decision on one call must not be taken for another.
    if (earlier.tool === tool && isSameJson(earlier.input, input)) return write([]);
    const cause = `that id belongs to ${quote(earlier.text)}, so choose another`;
    throw new ConflictError(`Cannot ask for ${quote(id)}: ${cause}`, { code: "id_in_use" });
  }, { views: [EXCHANGE] });
  return decisionIn(await waitForAnswer(handle, id, options));
}
