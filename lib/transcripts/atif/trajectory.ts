/**
 * A session as one ATIF document, written a step at a time.
 *
 * - A reply is an `agent` step with `message`, `reasoning_content`, `tool_calls` and `metrics`.
 *   Input that is no object becomes `{ input }`.
 * - A result is in the `observation` of its call's step, or with no call in the last 64 steps is a
 *   `system` step. A failed result, and the `system` step of an error, have `extra.is_error`.
 * - `cached_tokens` is `cache_read`, and `extra.cache_creation_input_tokens` is `cache_write`. A
 *   reply with no price sets `final_metrics.extra.unpriced`, and its estimate is in
 *   `extra.estimated_usd`. Usage on another message is in its step's `extra.metrics`.
 * - A compaction is a `system` step with `extra.context_management` and the summary as its
 *   observation. What it kept follows as copies. Copies and inherited messages have
 *   `is_copied_context`, and no metrics.
 * - A subagent has totals of its own. A result has its `subagent_trajectory_ref` if the call's
 *   input holds its first prompt, or if it shows no prompt and began during that lone call.
 * - The root's `extra` has `source`, `name`, `cwd`, `provider`, `effort`, `plan`, `questions`, and
 *   the `subagents` that have no session.
 * - Masking removes terminal escapes too. Arguments keep their objects and lists, and a masked
 *   number becomes a string.
 */
import { type Fields, toJson } from "../../base/json.ts";
import { agentOf } from "../../progress/select.ts";
import { Bodies } from "../../sessions/bodies.ts";
import type { Handle } from "../../store/handle.ts";
import { type Mask, maskOf, NO_MASK } from "../mask/mask.ts";
import { planOf, questionsOf } from "../page.ts";
import { finalMetricsOf } from "./metrics.ts";
import { stepsOf } from "./steps.ts";
import { type Family, familyOf, SubagentLinks } from "./subagents.ts";
import { timelineOf } from "./timeline.ts";
import { ATIF_VERSION, type Step } from "./types.ts";

// ATIF has no trajectory without a step.
const NO_MESSAGES: Step = { source: "system", message: "", extra: { no_messages: true } };

export async function atifOf(handle: Handle, masks: boolean): Promise<Iterable<string>> {
  const family = await familyOf(handle, new Bodies(handle.store.cache));
  const mask = masks ? await maskOf(handle) : NO_MASK;
  const questions = await questionsOf(handle, mask.text);
  const plan = await planOf(handle, mask.text);
  return trajectory(family, mask, { plan, questions: unlessEmpty(questions) });
}

function* trajectory(family: Family, mask: Mask, extra: Fields = {}): Generator<string> {
  const { branch, children } = family;
  yield `{\n${members(headOf(family, mask, extra))},\n"steps": [`;
  let count = 0;
  const line = (step: Step): string => {
    count++;
    return `${count > 1 ? "," : ""}\n${toJson({ step_id: count, ...step })}`;
  };
  const options = { mask, replies: branch.replies, links: new SubagentLinks(children) };
  for (const step of stepsOf(timelineOf(branch), options)) yield line(step);
  if (count === 0) yield line(NO_MESSAGES);
  yield `\n],\n${members({ final_metrics: finalMetricsOf(branch, count) })}`;
  for (const [at, child] of children.entries()) {
    yield at === 0 ? ',\n"subagent_trajectories": [\n' : ",\n";
    yield* trajectory(child, mask);
  }
  yield children.length > 0 ? "]\n}\n" : "\n}\n";
}

function headOf({ branch: { overview, model }, tasks }: Family, mask: Mask, extra: Fields): Fields {
  const { details, entry } = overview;
  const text = (value = ""): string | undefined => mask.text(value) || undefined;
  return {
    schema_version: ATIF_VERSION,
    session_id: entry.id,
    trajectory_id: entry.id,
    // ATIF requires a version, and events carry none.
    agent: { name: mask.text(agentOf(overview)), version: "unknown", model_name: text(model) },
    extra: {
      source: entry.source,
      // A title is left out: it can be a prompt cut short, with half a secret in it.
      name: text(details.name),
      cwd: text(details.cwd),
      provider: text(details.provider),
      effort: text(details.effort),
      subagents: unlessEmpty(tasks.map(mask.json)),
      ...extra,
    },
  };
}

/** The inside of an object, with a line for each key. */
function members(fields: Fields): string {
  return Object.entries(fields).map(([name, value]) => `"${name}": ${toJson(value)}`).join(",\n");
}

function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
